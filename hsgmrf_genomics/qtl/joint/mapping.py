"""Map several traits in one model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.analysis.pipeline import model_settings, result_fields, takes
from hsgmrf_genomics.analysis.response import kinship_among
from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.output.digest import digest
from hsgmrf_genomics.io.output.files import json_ready
from hsgmrf_genomics.io.samples.covariates import Levels
from hsgmrf_genomics.io.samples.ids import observations_of
from hsgmrf_genomics.io.tables.table import TableSource
from hsgmrf_genomics.model.inputs import kinship_matrix
from hsgmrf_genomics.model.joint.engine import fit_joint, most_knots
from hsgmrf_genomics.model.joint.knots import Knots
from hsgmrf_genomics.model.joint.traits import LineTable
from hsgmrf_genomics.model.settings import settle_seed
from hsgmrf_genomics.options import QTLOptions
from hsgmrf_genomics.qtl.design import Genotypes
from hsgmrf_genomics.qtl.joint.result import JointResult
from hsgmrf_genomics.qtl.joint.traits import JointTraits, in_own_group, linked
from hsgmrf_genomics.qtl.response import covariates_of
from hsgmrf_genomics.qtl.result import Unphenotyped
from hsgmrf_genomics.qtl.study import Study, is_chain


@takes(QTLOptions)
def map_joint(
    cross: Genotypes | TableSource, traits: str | Sequence[str] | None = None, **options: Any
) -> JointResult:
    """Map environments, traits or time points in one model, in which a QTL has one position and
    an effect on each.

    Parameters
    ----------
    cross : as for `map_qtl`.
    traits : the names of phenotypes; by default, all that hold numbers. In the long form, with a
        row for each line and environment, the one column of values.
    """
    names = [traits] if isinstance(traits, str) else None if traits is None else list(traits)
    return fit_traits(Study.read(cross, QTLOptions(**options)), names)


def _check_options(options: QTLOptions) -> None:
    refused = {
        "--cv": options.cv is not None,
        "--compare": options.compare is not None,
        "--epistasis": options.epistasis,
        "--groups": options.groups is not None,
        "--family binary": options.family == "binary",
        f"--prior {options.prior}": options.prior != QTLOptions.prior,
        f"--rule {options.rule}": options.rule != QTLOptions.rule,
    }
    if given := [option for option, is_given in refused.items() if is_given]:
        raise InputError(f"A joint model takes no {' or '.join(given)}. Leave that out.")


def fit_traits(study: Study, asked: Sequence[str] | None) -> JointResult:
    options, design = study.options, study.design
    _check_options(options)
    traits = JointTraits.of(study, asked)
    measured, trait_graph, of_graph = linked(traits.measured, options.trait_graph)
    ids = design.dosage.index
    ids = ids[ids.isin(pd.concat([each.y for each in measured]).index)]
    k = int(design.columns["locus"].value_counts().max())
    most = most_knots(len(measured), len(ids), k, trait_graph is not None)
    knots = Knots.of(trait_graph, len(measured), most)
    if len(measured) > most:
        of_graph.append(f"Effects were fitted at {most} of them, and interpolated between.")

    X, constant = study.predictors(ids)
    kinship = kinship_matrix(kinship_among(study.kinship, ids), X, len(X))
    family = options.family or "robust"
    is_series = is_chain(options.trait_graph)
    table = LineTable.of(X, measured, family == "robust", traits.of_rows, is_series)
    settings = model_settings(options, family, settle_seed(options.seed))
    given = X.to_numpy(), design.graph(), table, knots, settings
    fit = fit_joint(*given, kinship, traits.selectively_typed)

    name = (
        ", ".join(traits.columns) if len(traits.columns) <= 6 else f"{len(traits.columns)} traits"
    )
    name += " by " * bool(traits.by) + " and ".join(traits.by)
    own = {
        "family": family,
        "traits": list(table.names),
        "columns": traits.columns,
        "by": traits.by,
        "are_groups": traits.are_groups,
        "ranked": list(table.names[[each.scale is not None for each in table.treatments]]),
        "interact": options.interact,
        "trait_graph": trait_graph and trait_graph.to_frame().to_dict("list"),
        "times": trait_graph and trait_graph.positions,
    }
    what = f"{len(measured):,} {'levels' if options.interact else 'traits'} together"
    covariates = measured[0].covariates.columns
    mapped = study.mapped_in_words(what, pd.DataFrame(index=ids, columns=covariates))
    fields = result_fields(
        fit,
        options,
        trait=name,
        levels=traits.levels,
        inputs=study.inputs,
        settings=json_ready(traits.settings | own) | study.settings(covariates),
        metadata=study.metadata,
        understood=[*study.notes, *traits.notes, *of_graph, mapped],
        dropped={**study.dropped, **traits.dropped, **constant(fit.constant_columns)},
        data_digest=digest(X, table.Y, table.covariates, table.weights, kinship),
    )
    return JointResult(
        **fields,
        loci=design.loci,
        alleles=study.cross.alleles,
        annotation=study.annotation,
        candidates=study.candidates,
        **_incomplete(study, traits.levels, table, ids, own),
    )


def _incomplete(
    study: Study, levels: Levels, table: LineTable, ids: pd.Index, settings: dict[str, Any]
) -> dict[str, Any]:
    """The result's fields on those who lack any trait."""
    cross, names = study.cross, table.covariates.columns
    others = cross.ids[cross.is_genotyped].difference(ids, sort=False)
    fitted = table.covariates.iloc[table.line].set_axis(ids)
    covariates = pd.concat([fitted, covariates_of(cross, study.design, others, levels, names)])
    known = pd.DataFrame(table.on_fitted_scale()[table.line], ids, table.names)
    known = known.reindex(covariates.index)
    is_own = in_own_group(*observations_of(cross.as_table()), len(cross.ids), table.names, settings)
    wanted = known.isna().to_numpy() & is_own[cross.ids.get_indexer(known.index)]
    if not (rows := wanted.any(axis=1)).any():
        return {}
    predictors = study.design.dosage.loc[known.index[rows]].to_numpy(np.float32)
    lacking = Unphenotyped(predictors, covariates[rows])
    return {"unphenotyped": lacking, "known": known[rows], "wanted": wanted[rows]}
