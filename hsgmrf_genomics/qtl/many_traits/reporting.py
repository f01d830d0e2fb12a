"""A trait's own report, made later from the brief folder that a run of many traits gave it."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from shutil import copyfile
from typing import Any

import pandas as pd

from hsgmrf_genomics.analysis.result import FIT
from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.output.folders import holding, write_folder
from hsgmrf_genomics.io.output.runs import REPORT, summary_of_run
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.qtl.many_traits.folders import kept_genes, record_as_intact
from hsgmrf_genomics.qtl.result import BRIEF, QTLResult


def write_report(folder: str | os.PathLike[str], plots: str | Sequence[str] = ()) -> QTLResult:
    """Add the report, the coefficients and the genes to one trait's folder of `map_traits`.

    Nothing is sampled again. A saved fit holds no genotypes, so the report has no plot of the trait
    by genotype. `plots` are formats, of png, svg and pdf, in which to save its plots too.
    """
    folder = Path(folder).expanduser()
    if not (summary := summary_of_run(folder)):
        raise InputError(f"{folder} holds no trait's results. Give a folder such as OUT/<trait>.")
    if not summary.get(BRIEF):
        raise InputError(f"{folder} has its report already: {folder / REPORT}.")
    with holding(folder):
        result = _saved_result(folder, summary)
        writers, whole = result.files(plots)
        writers |= {
            name: partial(copyfile, folder / name)
            for name in summary["files"]
            if name not in writers or name == FIT
        }
        summary = {name: value for name, value in (whole | summary).items() if name != "files"}
        with record_as_intact(folder):
            write_folder(folder, writers, summary)
    return result


def _saved_result(folder: Path, summary: dict[str, Any]) -> QTLResult:
    fit, (annotation, candidates) = Fit.load(folder), kept_genes(folder)
    return QTLResult(
        fit=fit,
        level=fit.settings.level,
        settings=fit.metadata["settings"],
        **{name: summary[name] for name in ("trait", "understood", "dropped")},
        loci=pd.DataFrame(fit.metadata["loci"]).astype({"cM": float, "bp": "Int64"}),
        alleles=tuple(fit.metadata["alleles"]),
        annotation=annotation,
        candidates=candidates,
    )
