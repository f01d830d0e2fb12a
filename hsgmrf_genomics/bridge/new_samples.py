"""From R's `newdata` to predictions."""

from typing import Any

import pandas as pd

from hsgmrf_genomics.bridge.crosses import cross_from_r
from hsgmrf_genomics.bridge.factors import keeping_r_types
from hsgmrf_genomics.bridge.options import checked
from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.model import HSGMRFRegressor
from hsgmrf_genomics.qtl.probabilities import ProbabilityCross
from hsgmrf_genomics.qtl.result import QTLResult
from hsgmrf_genomics.qtl.study import Options, Study
from hsgmrf_genomics.report.result import Result
from hsgmrf_genomics.spectra.result import SpectraResult


def predictions(
    model: HSGMRFRegressor,
    result: Result | None,
    newdata: Any,
    interval: str,
    level: float,
    options: dict[str, Any],
) -> pd.DataFrame:
    """The columns id and fit, and lwr and upr unless `interval` is "none"."""
    if isinstance(result, QTLResult) and isinstance(newdata, dict):
        newdata, phenotypes = _from_cross(result, newdata)
        if "covariates" not in options and len(wanted := model.posterior_.covariate_names):
            options = options | {"covariates": _covariates(phenotypes, wanted)}
    elif result is not None:
        return _by_the_adapter(result, newdata, interval, options)
    names = model.graph_.nodes
    if len(absent := names.difference(newdata.columns, sort=False)):
        raise InputError(f"newdata lacks {len(absent)} predictors: {name_a_few(absent)}.")
    X, noise = newdata[names], interval == "prediction"
    table = pd.DataFrame({"id": X.index.astype(str), "fit": checked(model.predict)(X, **options)})
    if interval != "none":
        table[["lwr", "upr"]] = model.predict_interval(X, **options, level=level, noise=noise)
    return table


def _by_the_adapter(
    result: Result, newdata: Any, interval: str, options: dict[str, Any]
) -> pd.DataFrame:
    if interval == "confidence":
        raise InputError('This kind of result has only interval = "prediction".')
    if isinstance(result, SpectraResult):  # as when it was fitted
        newdata = keeping_r_types(newdata)
        options = {name: keeping_r_types(value) for name, value in options.items()}
    table = checked(result.predict)(newdata, **options)
    return table[["sample", "predicted", "lower", "upper"]].set_axis(
        ["id", "fit", "lwr", "upr"], axis=1
    )


def _from_cross(result: QTLResult, sent: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The dosages, and the columns that may be covariates."""
    cross, settings = cross_from_r(sent), result.settings
    fitted, new = (settings["cross_type"], result.alleles), (cross.cross_type, cross.alleles)
    if fitted != new:
        raise InputError(f"The fit has the cross type and genotypes {fitted}, but newdata {new}.")
    used = () if isinstance(cross, ProbabilityCross) else ("step", "error_prob", "map_function")
    design = Study.read(cross, Options(**{name: settings[name] for name in used})).design
    return design.dosage, cross.phenotypes.assign(**design.covariates)


def _covariates(phenotypes: pd.DataFrame, wanted: pd.Index) -> pd.DataFrame:
    """A QTL fit does not record a factor's first level, so a new level would pass for it."""
    if not wanted.isin(phenotypes.columns).all():
        raise InputError(f"Give covariates, with the numeric columns {name_a_few(wanted, 20)}.")
    return phenotypes[wanted]
