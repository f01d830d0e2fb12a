"""Credible intervals from draws."""

import numpy as np

from hsgmrf_genomics.errors import InputError, check_level
from hsgmrf_genomics.sampler.compiled import Floats

BATCH = 256


def credible_interval(draws: Floats, level: float, kind: str = "hpd") -> Floats:
    """(m, 2) bounds from (draws, m): the shortest interval ("hpd") or "equal-tailed"."""
    check_level(level)
    if kind not in ("hpd", "equal-tailed"):
        raise InputError(f"kind must be 'hpd' or 'equal-tailed', not {kind!r}.")
    bounds = np.empty((draws.shape[1], 2))
    for first in range(0, len(bounds), BATCH):
        ordered = np.array(draws[:, first : first + BATCH].T, order="C")
        ordered.sort()
        bounds[first : first + BATCH] = (
            _shortest(ordered, level)
            if kind == "hpd"
            else np.quantile(ordered, [(1 - level) / 2, (1 + level) / 2], axis=1).T
        )
    return bounds


def _shortest(ordered: Floats, level: float) -> Floats:
    n_draws = ordered.shape[1]
    span = int(level * n_draws)
    start = np.argmin(ordered[:, span:] - ordered[:, : n_draws - span], axis=1)
    return np.take_along_axis(ordered, start[:, None] + [0, span], axis=1)
