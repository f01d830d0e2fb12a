"""What R can ask for, and the one function that it calls. Options pass through by name."""

import os
import sys
import traceback
import warnings
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any

import pandas as pd

import hsgmrf_genomics
from hsgmrf_genomics.analysis.result import Result
from hsgmrf_genomics.bridge import saved
from hsgmrf_genomics.bridge.arguments import (
    adjacency_edges,
    checked,
    graph_from_r,
    option_names,
)
from hsgmrf_genomics.bridge.saved import by_stem, exported
from hsgmrf_genomics.bridge.wire import Node, from_r, to_r
from hsgmrf_genomics.errors import InputError, check_level, check_option_names
from hsgmrf_genomics.io.samples.r_types import keeping_r_types
from hsgmrf_genomics.qtl.reading.r_objects import cross_from_r
from hsgmrf_genomics.report.sections import comparison_tables
from hsgmrf_genomics.spelling import called_from

Options = dict[str, Any]
# Raised with every change that the R package must follow; rbridge/R/python.R has its twin.
PROTOCOL = 2


def estimator(X: pd.DataFrame, y: Any, graph: Any, level: float, options: Options) -> Options:
    check_level(level)
    regressor = hsgmrf_genomics.HSGMRFRegressor
    of_fit = option_names(regressor.fit)
    data = {name: options.pop(name) for name in of_fit if name in options}
    model = checked(regressor, *of_fit)(graph_from_r(graph, X.columns), **options)
    return exported(model.fit(X, y, **data).fit_, None, level)


def comparison(X: pd.DataFrame, y: Any, graph: Any, options: Options) -> Options:
    compare = hsgmrf_genomics.compare_priors
    check_option_names(
        options, {*option_names(compare), *option_names(hsgmrf_genomics.HSGMRFRegressor)}
    )
    found = compare(X, y, graph_from_r(graph, X.columns), **options)
    words = {"verdict": found.verdict, "text": str(found)}
    return by_stem(comparison_tables(found)) | words | {"seed": found.fitted[found.main].seed}


def qtl(cross: Any, trait: str, options: Options) -> Options:
    cross, options = _cross_and_options(cross, options)
    return _exported(hsgmrf_genomics.map_qtl(cross, trait, **options))


def joint(cross: Any, names: Any, options: Options) -> Options:
    cross, options = _cross_and_options(cross, options)
    return _exported(hsgmrf_genomics.map_joint(cross, names, **options))


def traits(cross: Any, names: Any, out: str, options: Options) -> pd.DataFrame:
    reports = options.pop("reports", None)
    cross, options = _cross_and_options(cross, options)
    return hsgmrf_genomics.map_traits(cross, names, out=out, reports=reports, **options)


def report(folder: str, plots: Any = None) -> Options:
    return _exported(hsgmrf_genomics.write_report(folder, plots or ()))


def spectra(x: Any, trait: Any, options: Options) -> Options:
    result = hsgmrf_genomics.analyze_spectra(keeping_r_types(x), trait, **_with_r_types(options))
    return _exported(result)


def expression(x: Any, trait: Any, options: Options) -> Options:
    result = hsgmrf_genomics.analyze_expression(x, trait, **options)
    # An AnnData object that was read from a file is no part of what R keeps.
    return _exported(replace(result, adata=None))


def dataset(name: str) -> dict[str, str]:
    from hsgmrf_genomics import datasets

    return {"path": str(datasets.fetch(name)), "credit": datasets.credit(name)}


def _cross_and_options(cross: Any, options: Options) -> tuple[Any, Options]:
    """An R object is read here, which uses up the options for reading."""
    check_option_names(options, option_names(hsgmrf_genomics.map_qtl))
    options = _with_r_types(options)
    if isinstance(cross, dict):
        reading = {name: options.pop(name, None) for name in option_names(cross_from_r)}
        cross = cross_from_r(cross, **reading)
    return cross, options


def _with_r_types(options: Options) -> Options:
    """Only tables of samples: the chromosome 1 of a map stays "1", factor or not."""
    of_samples = options.keys() & {"pheno", "covariates"}
    return options | {name: keeping_r_types(options[name]) for name in of_samples}


def _exported(result: Result) -> Options:
    return exported(result.fit, result, result.level)


_OPERATIONS: dict[str, Any] = {
    "estimator": estimator,
    "comparison": comparison,
    "qtl": qtl,
    "joint": joint,
    "traits": traits,
    "report": report,
    "spectra": spectra,
    "expression": expression,
    "dataset": dataset,
    "adjacency_edges": adjacency_edges,
    "at_level": saved.at_level,
    "predict": saved.predict,
    "draws": saved.draws,
    "plot": saved.plot,
    "write": saved.write,
    "echo": lambda value: value,
}


@called_from("r")
def call(request: Node) -> Node:
    """Run an operation. The reply holds its `value` or an `error`, and the `warnings`."""
    reply: dict[str, Any] = {}
    value = to_r(None)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # Some libraries' notices to developers are user warnings as well.
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            value = to_r(_run(**from_r(request)))
        except Exception as error:
            reply["error"] = _condition(error) | {"traceback": traceback.format_exc()}
    distinct = {str(each.message): each.message for each in caught}
    reply["warnings"] = {str(n): _condition(each) for n, each in enumerate(distinct.values())}
    return {"value": value, "conditions": to_r(reply)}


def _run(
    protocol: int, operation: str, arguments: Options, folder: str = ".", in_terminal: bool = False
) -> Any:
    if protocol != PROTOCOL:
        raise InputError(
            "The R package and its Python side come from different releases. "
            "Run rbridge/install.R again."
        )
    os.chdir(folder)
    # R passes on standard error line by line, whereas standard output is R's own terminal.
    with redirect_stderr(sys.stdout if in_terminal else sys.stderr):
        return _OPERATIONS[operation](**arguments)


def _condition(raised: BaseException | str) -> dict[str, str]:
    return {"kind": type(raised).__name__, "message": str(raised)}
