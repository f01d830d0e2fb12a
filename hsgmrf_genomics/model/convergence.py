"""Bulk ESS and rank-normalised split R-hat (Vehtari et al. 2021), and running until they pass.

They match ArviZ's, but are compiled: a fit checks every coefficient several times, which
would otherwise take longer than the sampling.

Tied draws share their mean rank. A coefficient that is exactly zero in some draws is also judged
by whether it is zero, since a slab on both sides of zero hides slow switching from the ranks.
"""

import math
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import event
from scipy.special import ndtri
from tqdm import tqdm

from hsgmrf_genomics.limits import draws_that_fit
from hsgmrf_genomics.sampler.chains import ThreadedChains
from hsgmrf_genomics.sampler.compiled import Floats, Ints, any_int, dot, inner, kernel

BATCH = 64
SECONDS_BETWEEN_LINES = 10.0
FIRST_DRAWS = 400
WATCHED = 32
# Stopping at the first look that passes favours runs whose ESS is overestimated, so aim higher.
ESS_MARGIN = 2

# From the chains' draws to the ESS and R-hat of the listed coefficients.
Diagnose = Callable[[Floats, Ints], tuple[Floats, Floats]]


def ess_and_rhat(draws: Floats, columns: Ints | None = None) -> tuple[Floats, Floats]:
    """For draws of shape (chains, draws, p). A constant gets its number of draws, and 1."""
    n_chains, n_draws, width = draws.shape
    columns = np.arange(width) if columns is None else columns
    p = len(columns)
    half = n_draws // 2
    kept = np.r_[:half, n_draws - half : n_draws]
    total = n_chains * len(kept)
    # For whole and half ranks: a tie from position i to j has the score at i + j.
    normal_scores = ndtri((np.arange(2, 2 * total + 1) / 2 - 3 / 8) / (total + 1 / 4))
    ess, rhat, scratch = (
        np.empty(p),
        np.empty(p),
        (np.empty(total), np.empty(total), np.empty(total, np.int64)),
    )
    for first in range(0, p, BATCH):
        batch = slice(first, first + BATCH)
        series = np.ascontiguousarray(draws.take(columns[batch], 2)[:, kept].reshape(total, -1).T)
        _diagnose(series, series.argsort(), normal_scores, half, ess[batch], rhat[batch], scratch)
    return ess, rhat


@kernel
def _diagnose(
    series: Floats,
    orders: Ints,
    normal_scores: Floats,
    length: int,
    ess: Floats,
    rhat: Floats,
    scratch: tuple[Floats, Floats, Ints],
) -> None:
    total = series.shape[1]
    scores, distances, by_distance = scratch
    for j in range(len(series)):
        values, order = series[j], orders[j]
        if values[order[0]] == values[order[-1]]:
            ess[j], rhat[j] = total, 1.0
            continue
        _score(values, order, normal_scores, scores)
        ess[j], rhat[j] = _judge(scores, length)
        _fold(values, order, distances, by_distance)
        if distances[by_distance[0]] < distances[by_distance[-1]]:
            _score(distances, by_distance, normal_scores, scores)
            within, pooled = _centre_chains(scores, length)
            rhat[j] = max(rhat[j], math.sqrt(pooled / within))
        for i in range(total):
            scores[i] = values[i] == 0
        if dot(scores, scores, total):
            spike_ess, spike_rhat = _judge(scores, length)
            ess[j], rhat[j] = min(ess[j], spike_ess), max(rhat[j], spike_rhat)


@inner
def _judge(scores: Floats, length: int) -> tuple[float, float]:
    within, pooled = _centre_chains(scores, length)
    ess = len(scores) / _autocorrelation_time(scores, length, within, pooled)
    return ess, math.sqrt(pooled / within)


@inner
def _score(values: Floats, order: Ints, normal_scores: Floats, scores: Floats) -> None:
    first = 0
    for last in range(len(order)):
        if last + 1 == len(order) or values[order[last + 1]] != values[order[last]]:
            for tied in range(first, last + 1):
                scores[order[tied]] = normal_scores[first + last]
            first = last + 1


@inner
def _fold(values: Floats, order: Ints, distances: Floats, by_distance: Ints) -> None:
    """The distances from the median, and their order from merging the two sorted halves."""
    low, high = 0, len(order) - 1
    median = (values[order[high // 2]] + values[order[high // 2 + 1]]) / 2
    for i in range(len(values)):
        distances[i] = abs(values[i] - median)
    for rank in range(high, -1, -1):
        take_high = distances[order[high]] > distances[order[low]]
        by_distance[rank] = order[high if take_high else low]
        high -= take_high
        low += not take_high


@inner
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
    # Chains that are stuck at different values get a large R-hat, not an infinite one.
    return max(spread * length / (length - 1), 1e-12 * between), spread + between


@inner
def _autocorrelation_time(centred: Floats, length: int, within: float, pooled: float) -> float:
    """Geyer's initial monotone sequence over pairs of lags."""
    time, previous, lag = -1.0, np.inf, any_int(0)
    while True:
        even = _correlation(centred, length, lag, within, pooled) if lag else 1.0
        pair = even + _correlation(centred, length, lag + 1, within, pooled)
        if pair <= 0 or lag + 4 >= length:
            return max(time + max(even, 0.0), 1 / math.log10(len(centred)))
        previous = min(pair, previous)
        time, lag = time + 2 * previous, lag + 2


@inner
def _correlation(centred: Floats, length: int, lag: int, within: float, pooled: float) -> float:
    products = 0.0
    for first in range(0, len(centred), length):
        products += dot(centred[first:], centred[first + lag :], length - lag)
    return 1 - (within - products / len(centred)) / pooled


@dataclass(frozen=True)
class Targets:
    ess: float
    rhat: float

    def shortfall(self, ess: Floats, rhat: Floats) -> Floats:
        """Roughly how many times longer the run must be. At most 1 where both targets are met."""
        return np.maximum(self.ess / ess, (rhat - 1) / (self.rhat - 1))


class Progress(event.Listener):
    """On standard error: a line that is rewritten on a terminal, or one now and then in a log."""

    def __init__(self, shown: bool) -> None:
        self.shown, self.stage = shown, "warming up"
        self._started = self._last_line = time.monotonic()
        on_terminal = shown and sys.stderr.isatty()
        self._bar = (
            tqdm(bar_format="{desc}", leave=False, dynamic_ncols=True) if on_terminal else None
        )

    def __call__(self, sweeps: int) -> None:
        now = time.monotonic()
        line = f"Sampling: {sweeps:,} sweeps a chain, {now - self._started:.0f} s, {self.stage}"
        if not sweeps:  # the sampler is being compiled or loaded
            self._last_line = now
        elif self._bar is not None:
            self._bar.set_description_str(line)
        elif now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._note(line)

    def announcing_compilation(self, kernel: Any) -> AbstractContextManager[None]:
        self._kernel = kernel
        return event.install_listener("numba:compile", self)

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self._kernel:
            self._note("Compiling the sampler. This takes some seconds, once after installing.")

    def on_end(self, compilation: Any) -> None:
        pass

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _note(self, text: str) -> None:
        if self.shown:
            tqdm.write(text, file=sys.stderr, nolock=True)


def draw_until_converged(
    chains: ThreadedChains,
    diagnose: Diagnose,
    judged: Ints,
    targets: Targets,
    max_sweeps: int,
    progress: Progress,
) -> tuple[Floats, Floats, Floats]:
    """The draws, and the ESS and R-hat of the coefficients listed in `judged`."""
    draws, thin = chains.advance(min(FIRST_DRAWS, max_sweeps)), 1
    last_sweep = chains.sweeps - draws.shape[1] + max_sweeps
    # Past this many draws a chain, every other one is let go, so memory does not grow with time.
    most_draws = max(draws_that_fit(chains.width, len(draws)), int(8 * targets.ess / len(draws)))
    targets, watched = Targets(ESS_MARGIN * targets.ess, targets.rhat), judged[:0]
    while True:
        capped = chains.sweeps + 2 * thin > last_sweep
        # The coefficients that were worst before usually show that it is too soon to stop.
        ess, rhat = diagnose(draws, watched)
        need = targets.shortfall(ess, rhat).max(initial=0)
        if need <= 1 or capped:
            ess, rhat = diagnose(draws, judged)
            shortfall = targets.shortfall(ess, rhat)
            need, watched = shortfall.max(initial=0), judged[np.argsort(-shortfall)[:WATCHED]]
            if need <= 1 or capped:
                return draws, ess, rhat
        progress.stage = f"lowest ESS {ess.min():.0f}, highest R-hat {rhat.max():.3f}"
        if draws.shape[1] >= most_draws:
            draws, thin = draws[:, (draws.shape[1] - 1) % 2 :: 2], 2 * thin
        kept = draws.shape[1]
        wanted = int(kept * np.clip(need - 1, 0.2, 0.6)) + 1
        count = min(wanted, most_draws - kept, (last_sweep - chains.sweeps) // thin)
        draws = np.concatenate([draws, chains.advance(count, thin)], axis=1)
