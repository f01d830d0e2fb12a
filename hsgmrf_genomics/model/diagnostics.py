"""Bulk ESS and rank-normalised split R-hat (Vehtari et al. 2021).

They match ArviZ's, but are compiled: a fit checks every coefficient several times, which
would otherwise take longer than the sampling.
"""

import math

import numpy as np
from scipy.special import ndtri

from hsgmrf_genomics.sampler.compiled import Floats, Ints, dot, kernel

BATCH = 64


def ess_and_rhat(draws: Floats, columns: Ints | None = None) -> tuple[Floats, Floats]:
    """For draws of shape (chains, draws, p). A constant gets its number of draws, and 1."""
    n_chains, n_draws, width = draws.shape
    columns = np.arange(width) if columns is None else columns
    p = len(columns)
    half = n_draws // 2
    kept = np.r_[:half, n_draws - half : n_draws]
    total = n_chains * len(kept)
    normal_scores = ndtri((np.arange(1, total + 1) - 3 / 8) / (total + 1 / 4))
    ess, rhat = np.empty(p), np.empty(p)
    for first in range(0, p, BATCH):
        batch = slice(first, first + BATCH)
        series = np.ascontiguousarray(draws.take(columns[batch], 2)[:, kept].reshape(total, -1).T)
        _diagnose(series, series.argsort(), normal_scores, half, ess[batch], rhat[batch])
    return ess, rhat


@kernel
def _diagnose(
    series: Floats, orders: Ints, normal_scores: Floats, length: int, ess: Floats, rhat: Floats
) -> None:
    total = len(normal_scores)
    scores = np.empty(total)
    for j in range(len(series)):
        values, order = series[j], orders[j]
        if values[order[0]] == values[order[-1]]:
            ess[j], rhat[j] = total, 1.0
            continue
        for rank in range(total):
            scores[order[rank]] = normal_scores[rank]
        within, pooled = _centre_chains(scores, length)
        ess[j] = total / _autocorrelation_time(scores, length, within, pooled)
        _score_distances(values, order, normal_scores, scores)
        folded_within, folded_pooled = _centre_chains(scores, length)
        rhat[j] = math.sqrt(max(pooled / within, folded_pooled / folded_within))


@kernel
def _score_distances(values: Floats, order: Ints, normal_scores: Floats, scores: Floats) -> None:
    """Rank the distances from the median by merging the two sorted halves, farthest first."""
    low, high = 0, len(order) - 1
    twice_median = values[order[high // 2]] + values[order[high // 2 + 1]]
    for rank in range(high, -1, -1):
        take_high = values[order[low]] + values[order[high]] > twice_median
        scores[order[high if take_high else low]] = normal_scores[rank]
        high -= take_high
        low += not take_high


@kernel
def _centre_chains(scores: Floats, length: int) -> tuple[float, float]:
    """Centre each chain in place. Returns the variance within chains and the pooled estimate."""
    n_chains, total, squares = len(scores) // length, 0.0, 0.0
    for first in range(0, len(scores), length):
        chain, mean = scores[first : first + length], 0.0
        for i in range(length):
            mean += chain[i] / length
        for i in range(length):
            chain[i] -= mean
        total, squares = total + mean, squares + mean**2
    between = (squares - total**2 / n_chains) / (n_chains - 1)
    spread = dot(scores, scores, len(scores)) / len(scores)
    return spread * length / (length - 1), spread + between


@kernel
def _autocorrelation_time(centred: Floats, length: int, within: float, pooled: float) -> float:
    """Geyer's initial monotone sequence over pairs of lags."""
    time, previous, lag = -1.0, np.inf, 0
    while True:
        even = _correlation(centred, length, lag, within, pooled) if lag else 1.0
        pair = even + _correlation(centred, length, lag + 1, within, pooled)
        if pair <= 0 or lag + 4 >= length:
            return max(time + max(even, 0.0), 1 / math.log10(len(centred)))
        previous = min(pair, previous)
        time, lag = time + 2 * previous, lag + 2


@kernel
def _correlation(centred: Floats, length: int, lag: int, within: float, pooled: float) -> float:
    products = 0.0
    for first in range(0, len(centred), length):
        products += dot(centred[first:], centred[first + lag :], length - lag)
    return 1 - (within - products / len(centred)) / pooled
