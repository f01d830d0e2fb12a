"""From a cross to the predictors, response and covariates of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.covariates import covariate_levels, encode_covariates, labels
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.crosstypes import is_sex_linked
from hsgmrf_genomics.qtl.genoprob import genotype_probabilities
from hsgmrf_genomics.qtl.sex import GROUP_NAMES, x_state_values

_FEWEST_INDIVIDUALS = 3


@dataclass(frozen=True, eq=False)
class Design:
    dosage: pd.DataFrame
    """Individuals × loci: the expected additive coding, which rises with the B allele."""
    loci: pd.DataFrame
    """name, chrom, cM, bp, is_marker; a row for each column of ``dosage``."""
    covariates: pd.DataFrame
    """Indicators of sex and cross direction, where an X chromosome needs them."""


def build_design(
    cross: Cross, *, step: float | None = 0, error_prob: float = 1e-4, map_function: str = "haldane"
) -> Design:
    """Code each locus so that its coefficient is R/qtl's additive effect.

    That is half of BB minus AA, and in a backcross AB minus AA.
    """
    chromosomes = genotype_probabilities(
        cross, step=step, error_prob=error_prob, map_function=map_function
    )
    loci = pd.concat([each.loci for each in chromosomes.values()], ignore_index=True)
    if (clash := loci["name"].duplicated()).any():
        raise InputError(
            f"These markers have the names of pseudomarkers: {name_a_few(loci['name'][clash])}. "
            "Rename them, or use a step of 0."
        )
    blocks = [_dosage(cross, name, each.probabilities) for name, each in chromosomes.items()]
    dosage = pd.DataFrame(np.hstack(blocks), cross.phenotypes.index, list(loci["name"]))
    return Design(dosage, loci, _x_covariates(cross))


def trait_and_covariates(
    cross: Cross, trait: str, covariates: Sequence[str] = ()
) -> tuple[pd.Series, pd.DataFrame, dict[str, list[str]]]:
    """The trait and covariates of the individuals that can be used, and the others by reason."""
    table, ids = cross.as_table(), cross.phenotypes.index
    trait = _phenotype_column(table, trait, "trait")
    wanted = [covariates] if isinstance(covariates, str) else covariates
    names = dict.fromkeys(_phenotype_column(table, name, "covariate") for name in wanted)
    if trait in names:
        raise InputError(f"{trait!r} cannot be both the trait and a covariate.")
    y = pd.Series(table.numbers(trait), index=ids, name=trait)
    values = pd.DataFrame({name: labels(table, name).to_numpy() for name in names}, index=ids)
    lacking = {"no genotypes": ~cross.genotypes.any(axis=1)}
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
    used = table.part(
        list(np.flatnonzero(kept)), list(table.cells.columns.get_indexer(list(names)))
    )
    return y[kept], encode_covariates(used, covariate_levels(used)).set_axis(ids[kept]), dropped


def _dosage(cross: Cross, chromosome: str, probabilities: np.ndarray) -> np.ndarray:
    if cross.x_groups is not None and is_sex_linked(cross.cross_type, chromosome):
        values = x_state_values(cross.x_groups, cross.cross_type)
        return np.einsum("ils,is->il", probabilities, values)
    reach = 0.5 if cross.cross_type == "bc" else 1
    return probabilities @ np.linspace(-reach, reach, probabilities.shape[2])


def _x_covariates(cross: Cross) -> pd.DataFrame:
    groups = [] if cross.x_groups is None else sorted(set(cross.x_groups))[1:]
    columns = {GROUP_NAMES[group]: cross.x_groups == group for group in groups}
    return pd.DataFrame(columns, index=cross.phenotypes.index, dtype=float)


def _phenotype_column(table: Table, name: str, role: str) -> str:
    if column := table.find_column(name) or (name in table.cells and name):
        return column
    if table.cells.columns.empty:
        raise InputError(f"{table.path} has no phenotypes. Give their file with --pheno.")
    raise InputError(
        f"There is no {role} named {name!r} in {table.path}. "
        f"Its phenotypes are {name_a_few(table.cells.columns, 30)}."
    )
