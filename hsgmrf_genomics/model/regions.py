"""Regions: connected sets of predictors that hold an effect."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.model.intervals import credible_interval
from hsgmrf_genomics.model.posterior import Posterior, pooled
from hsgmrf_genomics.sampler.compiled import Ints

RULES = ("hpd",)
COLUMNS = [
    "first",
    "last",
    "peak",
    "members",
    "effect",
    "lower",
    "upper",
    "probability",
    "variance_explained",
]


def find_regions(posterior: Posterior, level: float, rule: str) -> pd.DataFrame:
    if rule not in RULES:
        raise InputError(f"There is no region rule {rule!r}. Choose from {', '.join(RULES)}.")
    rows = [_describe(posterior, members, level) for members in _hpd_runs(posterior, level)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _hpd_runs(posterior: Posterior, level: float) -> list[Ints]:
    lower, upper = credible_interval(pooled(posterior.coefficient), level).T
    selected = np.flatnonzero((lower > 0) | (upper < 0))
    count, run = connected_components(posterior.graph.adjacency()[selected][:, selected])
    return [selected[run == label] for label in range(count)]


def _describe(posterior: Posterior, members: Ints, level: float) -> tuple[object, ...]:
    names, standardised = posterior.graph.nodes[members], posterior.standardised(members)
    summed = pooled(posterior.coefficient)[:, members].sum(axis=1)
    lower, upper = credible_interval(summed[:, None], level)[0]
    root = posterior.covariance_root[:, members]
    explained = np.mean(np.sum(standardised @ (root.T @ root) * standardised, axis=1))
    peak = names[np.abs(standardised.mean(axis=0)).argmax()]
    probability = max(np.mean(summed > 0), np.mean(summed < 0))
    return (
        names[0],
        names[-1],
        peak,
        tuple(names),
        summed.mean(),
        lower,
        upper,
        probability,
        explained,
    )
