"""From kept results to tables of text, with the paper's figures beside ours."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .posteriors import LABELS, QTL_PRIOR
from .real import cross_validation

MAIN = "hs-gmrf"
KEYS = ["data", "method"]
# The means and ± of Tables 1 to 3 of Denis and Tadesse (2023, hal-04204765).
PUBLISHED = pd.read_csv(Path(__file__).with_name("published.csv"), index_col=[*KEYS, "criterion"])
# Their Tables 5 and 6.
PUBLISHED_MSPE = {
    "tecator": {MAIN: 6.18, "hs": 6.35, "ising": 7.86, "lasso": 7.77, "fused-lasso": 12.03},
    "riboflavin": {MAIN: 0.23, "hs": 0.24, "ising": 0.29, "lasso": 0.27},
}
RULES = {
    "sweden-italy": ["95% HPD", "90% HPD", "PPI > 0.5", "PPI > 0.2", "PPI > 0.1", "95% regions"],
    "tecator": ["90% HPD", "80% HPD", "PPI > 0.5", "PPI > 0.8", "95% regions"],
    "riboflavin": ["70% HPD", "PPI > 0.7", "95% regions"],
}


def beside_the_paper(scores: pd.DataFrame, criteria: Sequence[str]) -> pd.DataFrame:
    """Each criterion's mean ± sd over replicates, then the paper's where it has one."""
    rows = []
    for (data, method), group in _groups(scores):
        row = {"design": data, "method": _label(method), "replicates": len(group)}
        for name in criteria:
            row[name] = _plus_minus(group[name].mean(), group[name].std())
            if (data, method, name) in PUBLISHED.index:
                row[f"{name}, paper"] = _plus_minus(*PUBLISHED.loc[data, method, name])
        rows.append(row)
    return pd.DataFrame(rows)


def agreement(scores: pd.DataFrame) -> pd.DataFrame:
    """How many of the paper's ± HS-GMRF lies from Table 1, and its rank among its methods."""
    means = scores[scores["method"] != QTL_PRIOR].groupby(KEYS)[["mcc", "mse", "mspe"]].mean()
    ranks = (means * [-1, 1, 1]).groupby("data").rank(method="max").astype(int)
    rows = []
    for data in scores.loc[scores["method"] == MAIN, "data"].unique():
        paper = PUBLISHED.loc[data].loc[MAIN].loc[means.columns]
        gap = (means.loc[data, MAIN] - paper["mean"]) / paper["spread"]
        rank = ranks.loc[data, MAIN].map(f"{{}} of {len(means.loc[data])}".format)
        gaps = gap.map("{:+.2f}".format).add_suffix(" gap")
        rows.append({"design": data, **gaps, **rank.add_suffix(" rank")})
    return pd.DataFrame(rows)


def mixing(scores: pd.DataFrame) -> pd.DataFrame:
    """The share of Geweke's z within ±2, and of the fits that met the estimator's targets."""
    means = scores.groupby("method", sort=False)[["geweke", "converged"]].mean()
    return means.map("{:.3f}".format).rename(index=_label).reset_index()


def change_from_main(scores: pd.DataFrame, described: Sequence[str] = ()) -> pd.DataFrame:
    """Each variant less plain HS-GMRF on the same replicates, with the standard error."""
    main, rows = scores[scores["method"] == MAIN].set_index(["data", "seed"]), []
    for (data, method), group in _groups(scores[scores["method"] != MAIN]):
        row = {"design": data, "method": _label(method), "replicates": len(group)}
        row |= {name: f"{group[name].mean():.2f}" for name in described}
        for name in ("mcc", "mse", "mspe"):
            change = group.set_index(["data", "seed"])[name] - main[name]
            row[name] = f"{group[name].mean():.3f}"
            row[f"{name} change"] = _plus_minus(change.mean(), change.sem(), sign="+")
        rows.append(row)
    return pd.DataFrame(rows)


def application(data: str, predictions: pd.DataFrame, selections: pd.DataFrame) -> pd.DataFrame:
    """CV-MSPE and its paired difference from HS-GMRF's, as means over splits; and selections."""
    runs = {
        (row.method, row.seed): cross_validation(data, row.seed, row.predicted)
        for row in predictions.itertuples()
    }
    rows = []
    for fit in selections.itertuples():
        own = {seed: run for (method, seed), run in runs.items() if method == fit.method}
        paired = [run.minus(runs[MAIN, seed]) for seed, run in own.items() if (MAIN, seed) in runs]
        counts = (f"{len(fit.selected[r])} ({r})" for r in RULES[data] if r in fit.selected)
        rows.append(
            {
                "method": _label(fit.method),
                "cv_mspe": f"{pd.Series([run.mspe for run in own.values()]).mean():.3f}",
                "by split": ", ".join(f"{run.mspe:.3f}" for run in own.values()),
                "less HS-GMRF's": _plus_minus(*np.mean(paired, axis=0), sign="+") if paired else "",
                "paper": PUBLISHED_MSPE.get(data, {}).get(fit.method),
                "selected": ", ".join(counts),
                "converged": fit.converged,
                "unsettled folds": predictions["unsettled"][predictions.method == fit.method].sum(),
            }
        )
    return pd.DataFrame(rows)


def markdown(table: pd.DataFrame) -> str:
    cells = table.astype(object).where(table.notna(), "").map(str)
    lines = [table.columns, ["---"] * table.shape[1], *cells.to_numpy()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _groups(scores: pd.DataFrame) -> pd.api.typing.DataFrameGroupBy:
    return scores.groupby(KEYS, sort=False)


def _label(method: str) -> str:
    prior, _, variant = method.partition("_")
    return f"{LABELS[prior]}, {variant}" if variant else LABELS[prior]


def _plus_minus(mean: float, spread: float, sign: str = "") -> str:
    return f"{mean:{sign}.3f} ± {spread:.3f}"
