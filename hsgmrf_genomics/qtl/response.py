"""One trait as the model takes it: its family, weights, kinship and covariates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.covariates import Levels, covariate_levels, encode_covariates, labels
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.qtl.design import Design, Genotyped
from hsgmrf_genomics.qtl.kinship import MARKERS, NONE, Kinship, kinship_among
from hsgmrf_genomics.qtl.options import Options
from hsgmrf_genomics.qtl.phenotypes import phenotype_column

_FEWEST_INDIVIDUALS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Response:
    """One trait, for the individuals that can be used.

    Attributes
    ----------
    y : for a binary trait, 1 where it has the higher of its two values.
    covariates : those that `levels` codes, then any that the X chromosome needs.
    """

    y: pd.Series
    covariates: pd.DataFrame
    levels: Levels
    family: str
    weights: pd.Series | None
    kinship: Kinship
    dropped: dict[str, list[str]]
    notes: list[str]

    def fit_arguments(self) -> dict[str, Any]:
        """All that `HSGMRFRegressor.fit` takes but X."""
        return {name: getattr(self, name) for name in ("y", "covariates", "weights", "kinship")}

    @property
    def kinship_source(self) -> str:
        if isinstance(self.kinship, pd.DataFrame):
            return "given"
        return self.kinship or NONE


def build_response(
    cross: Genotyped, design: Design, trait: str, kinship: Kinship, options: Options
) -> Response:
    names = covariate_names(cross.as_table(), options.covariates)
    needed = [] if options.weights is None else [options.weights]
    y, covariates, dropped = trait_and_covariates(cross, trait, names, also_needed=needed)
    if y.nunique() < 2:
        raise InputError(f"The trait {y.name!r} has the same value for every individual.")
    for name, column in design.covariates.loc[y.index].items():
        # The user's covariates may already hold sex, or the trait be known for one sex only.
        if _rank(covariates.assign(**{name: column})) > _rank(covariates):
            covariates[name] = column
    used = cross.as_table().part(list(design.dosage.index.get_indexer(y.index)))
    weights = None if options.weights is None else _weights(used, options.weights, y)
    family, notes = _family(y, options.family, weights is not None or kinship is not None)
    return Response(
        y=(y == y.max()).astype(float) if family == "binary" else y,
        covariates=covariates,
        levels=covariate_levels(used.part(columns=list(used.cells.columns.get_indexer(names)))),
        family=family,
        weights=weights,
        kinship=kinship_among(kinship, y.index),
        dropped=dropped,
        notes=notes + _model_notes(options.weights, kinship),
    )


def trait_and_covariates(
    cross: Genotyped, trait: str, covariates: Sequence[str] = (), also_needed: Sequence[str] = ()
) -> tuple[pd.Series, pd.DataFrame, dict[str, list[str]]]:
    """The trait and covariates of the individuals that can be used, and the others by reason."""
    table, ids = cross.as_table(), pd.Index(cross.individuals, name="id")
    trait = phenotype_column(table, trait, "trait")
    names = covariate_names(table, covariates)
    if trait in names:
        raise InputError(f"{trait!r} cannot be both the trait and a covariate.")
    y = pd.Series(table.numbers(trait), index=ids, name=trait)
    needed = [*names, *(phenotype_column(table, name, "column") for name in also_needed)]
    values = pd.DataFrame({name: labels(table, name).to_numpy() for name in needed}, index=ids)
    lacking = {"no genotypes": ~cross.is_genotyped}
    for name, column in [(trait, y), *values.items()]:
        lacking[f"no value for {name}"] = column.isna().to_numpy()
    kept, dropped = np.ones(len(ids), dtype=bool), {}
    for reason, lacks in lacking.items():
        if (kept & lacks).any():
            dropped[reason] = list(ids[kept & lacks])
        kept &= ~lacks
    if kept.sum() < _FEWEST_INDIVIDUALS:
        reasons = "".join(f"; {len(who)} have {reason}" for reason, who in dropped.items())
        raise InputError(f"Only {kept.sum()} individuals can be used for {trait!r}{reasons}.")
    used = table.part(list(np.flatnonzero(kept)), list(table.cells.columns.get_indexer(names)))
    return y[kept], encode_covariates(used, covariate_levels(used)).set_axis(ids[kept]), dropped


def covariate_names(table: Table, asked: str | Sequence[str]) -> list[str]:
    wanted = [asked] if isinstance(asked, str) else asked
    return list(dict.fromkeys(phenotype_column(table, name, "covariate") for name in wanted))


def unphenotyped_covariates(cross: Genotyped, design: Design, response: Response) -> pd.DataFrame:
    """The covariates of those who lack only the trait."""
    table, ids = cross.as_table(), design.dosage.index
    wanted = ids.isin(response.dropped.get(f"no value for {response.y.name}", []))
    for name, known in response.levels.items():
        values = labels(table, name)
        wanted &= (values.notna() if known is None else values.isin(known)).to_numpy()
    coded = encode_covariates(table.part(list(np.flatnonzero(wanted))), response.levels)
    return with_indicators(coded.set_axis(ids[wanted]), design.covariates, response.covariates)


def with_indicators(
    coded: pd.DataFrame, indicators: pd.DataFrame, fitted: Iterable[str]
) -> pd.DataFrame:
    """The `fitted` covariates: the user's, and the `indicators` of sex and cross direction."""
    return coded.join(indicators.drop(columns=coded.columns, errors="ignore"))[list(fitted)]


def _weights(table: Table, name: str, y: pd.Series) -> pd.Series:
    column = phenotype_column(table, name, "column of weights")
    if column == y.name:
        raise InputError(f"{column!r} cannot be both the trait and its weights.")
    values = table.numbers(column)
    if (wrong := values <= 0).any():
        raise InputError(
            f"{table.place(table.cells.index[wrong][0], column)}: a weight must be above 0, not "
            f"{values[wrong][0]:g}. Write NA to leave the individual out."
        )
    return pd.Series(values, y.index, name=column)


def _family(y: pd.Series, asked: str | None, must_be_gaussian: bool) -> tuple[str, list[str]]:
    from hsgmrf_genomics.model.settings import check_family

    if asked is not None:
        check_family(asked)
    if asked == "binary" and y.nunique() != 2:
        raise InputError(f"A binary trait has two values, but {y.name!r} has {y.nunique()}.")
    if asked == "binary" and must_be_gaussian:
        raise InputError(
            "A binary trait cannot be fitted with weights or kinship. Leave out --weights and "
            "give --kinship none, or use --family gaussian."
        )
    if asked == "gaussian" or y.nunique() != 2:
        return "gaussian", []
    if must_be_gaussian:
        return "gaussian", [
            f"{y.name} has two values, but was fitted as Gaussian, since the binary model takes "
            "neither weights nor kinship."
        ]
    return "binary", [
        f"{y.name} has two values, so it was fitted as binary: effects are on the probit of "
        f"{y.max():g} against {y.min():g}."
    ]


def _model_notes(weights: str | None, kinship: Kinship) -> list[str]:
    notes = [] if weights is None else [f"Individuals were weighted by {weights}."]
    if kinship is None:
        return notes
    source = f"the {MARKERS}" if isinstance(kinship, str) else "the given matrix"
    return [*notes, f"Relatedness was allowed for, with kinship from {source}."]


def _rank(covariates: pd.DataFrame) -> int:
    varying = covariates.loc[:, covariates.nunique() > 1]
    return int(np.linalg.matrix_rank(varying.corr())) if varying.size else 0
