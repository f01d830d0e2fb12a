"""A result as R keeps it, and what can be asked of it later.

R holds the tables and the summary as its own objects. `fit` is the content of fit.nc, and `state`
the rest of an adapter's `Result`; a bare estimator has none.
"""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.analysis.result import Result
from hsgmrf_genomics.bridge.arguments import checked
from hsgmrf_genomics.bridge.snapshot import freeze, thaw
from hsgmrf_genomics.errors import InputError, check_level, name_a_few
from hsgmrf_genomics.io.output.files import json_ready
from hsgmrf_genomics.io.samples.r_types import keeping_r_types
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.qtl.joint.result import JointResult
from hsgmrf_genomics.qtl.new_genotypes import read_new_samples
from hsgmrf_genomics.qtl.reading.r_objects import genotypes_from_r
from hsgmrf_genomics.qtl.result import QTLResult
from hsgmrf_genomics.report.page import DPI
from hsgmrf_genomics.spectra.result import SpectraResult

# What is asked of a result is mostly asked straight away, and then need not be worked out again.
_latest: list[tuple[dict[str, Any], Fit, Result | None]] = []


def exported(model: Fit, result: Result | None, level: float) -> dict[str, Any]:
    """Everything that an R result holds."""
    model.save(image := io.BytesIO())
    saved = {"fit": image.getvalue(), "state": result and freeze(result, model)}
    _latest[:] = [(saved, model, result)]
    return _view(model, result, level) | {"saved": saved}


def at_level(saved: dict[str, Any], level: float) -> dict[str, Any]:
    return _view(*_restored(saved, level), level)


def predict(
    saved: dict[str, Any], newdata: Any, interval: str, level: float, options: dict[str, Any]
) -> pd.DataFrame:
    return predictions(*_restored(saved, level), newdata, interval, level, options or {})


def draws(saved: dict[str, Any], level: float | None = None) -> dict[str, Any]:
    """(draws, chains, variables): the intercept, covariates, predictors and the noise sd.

    A joint fit has instead the effect on each trait of each region at the `level`.
    """
    posterior = _model(saved).posterior
    if posterior.joint and level and isinstance(result := _result(saved, level), JointResult):
        values = result.effect_draws().reshape(*posterior.noise_sd.shape, len(result.effects))
        names = [f"region{n}:{name}" for n in result.regions["region"] for name in result.traits]
        return {"values": values.swapaxes(0, 1), "names": names}
    blocks = [posterior.intercept, posterior.covariate, posterior.all_draws(), posterior.noise_sd]
    names = ["(Intercept)", *posterior.covariate_names, *posterior.graph.nodes, "(sigma)"]
    return {"values": np.dstack(blocks).swapaxes(0, 1), "names": list(map(str, names))}


def plot(saved: dict[str, Any], level: float, file: str | None, **which: Any) -> bytes | None:
    """Write a plot to `file`, or else return it as a PNG. `which` may hold a name and a region."""
    result = _result(saved, level)
    if which and not isinstance(result, QTLResult):
        raise InputError("Only a QTL result has plots by name.")
    figure, image = result.plot(**which), io.BytesIO()
    figure.savefig(image if file is None else Path(file).expanduser(), dpi=DPI)
    return image.getvalue() or None


def write(saved: dict[str, Any], level: float, folder: str, plots: Any = None) -> None:
    _result(saved, level).write(folder, plots=plots)


def by_stem(files: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """In R, a table has its file's name."""
    return {Path(name).stem: table for name, table in files.items()}


def _view(model: Fit, result: Result | None, level: float) -> dict[str, Any]:
    names = ["(Intercept)", *model.posterior.covariate_names]
    unshrunk = pd.Series([model.intercept, *model.covariate_coef], names)
    common = {"unshrunk": unshrunk, "level": check_level(level), "converged": model.converged}
    if result is None:
        tables = {"coefficients": model.summary(level), "regions": model.regions(level)}
        summary, text = json_ready(model.describe()), model.convergence_note()
    else:
        tables = {"coefficients": result.coefficients}
        tables |= by_stem(result.tables() | result.assessment_tables())
        summary, text = result.summary, str(result)
    if isinstance(result, JointResult):
        tables["noise_correlation"] = result.noise_correlation.reset_index(
            names="trait", allow_duplicates=True
        )
        del common["unshrunk"]
    return {**tables, **common, "summary": summary, "text": text}


def _model(saved: dict[str, Any]) -> Fit:
    return Fit.load(io.BytesIO(saved["fit"]))


def _restored(saved: dict[str, Any], level: float) -> tuple[Fit, Result | None]:
    for kept, model, result in _latest:
        if kept == saved and (result is None or result.level == level):
            return model, result
    model = _model(saved)
    return model, None if saved["state"] is None else thaw(saved["state"], model).at_level(level)


def _result(saved: dict[str, Any], level: float) -> Result:
    if (result := _restored(saved, level)[1]) is None:
        raise InputError("This needs the result of a QTL, spectra or expression analysis.")
    return result


def predictions(
    model: Fit,
    result: Result | None,
    newdata: Any,
    interval: str,
    level: float,
    options: dict[str, Any],
) -> pd.DataFrame:
    """The columns id and fit, and lwr and upr unless `interval` is "none". Joint fits add trait."""
    if isinstance(result, JointResult):
        source = genotypes_from_r(newdata) if isinstance(newdata, dict) else newdata
        return _by_the_adapter(result, source, interval, options)
    if isinstance(result, QTLResult):
        newdata, coded = checked(_from_genotypes)(model, newdata, **options)
        options = {"covariates": coded}
    elif result is not None:
        return _by_the_adapter(result, newdata, interval, options)
    names = model.graph.nodes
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
    if isinstance(result, SpectraResult | JointResult):
        options = {name: keeping_r_types(value) for name, value in options.items()}
    table = checked(result.predict)(newdata, **options)
    names = {"sample": "id", "trait": "trait", "predicted": "fit", "lower": "lwr", "upper": "upr"}
    return table.filter([*names, "outlier"]).rename(columns=names)


def _from_genotypes(
    model: Fit, newdata: Any, covariates: Any = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictors and the coded covariates, by ID."""
    source = genotypes_from_r(newdata) if isinstance(newdata, dict) else newdata
    predictors, coded = read_new_samples(model, source, keeping_r_types(covariates))
    return pd.DataFrame(predictors, coded.index, model.graph.nodes), coded
