"""Spike and slab on candidate modules, which may overlap.

A module's effect is Student's t, and each of its genes takes that effect times the gene's own
loading. Given the loadings a module is one column, so every move among modules has their effects
and the noise marginalised.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hsgmrf_genomics.sampler.compiled import Floats, Ints, add_scaled, dot, inner, kernel
from hsgmrf_genomics.sampler.graphs import SparseRows
from hsgmrf_genomics.sampler.ising import Inverse, clear, new_inverse, quadratic, solve, update
from hsgmrf_genomics.sampler.regression import (
    Regression,
    draw_noise_sd,
    finish_draw,
    log_fit,
    perturbed_misfit,
)

MOST_WALKS, SWAPS_EACH = 20, 10
# After warm-up, a sweep offers a module this many times as often as it was found, within limits.
OFFERS_PER_FIND, LEAST_CHANCE = 4, 0.03


class Modules(NamedTuple):
    """Candidates are the stretches [start, stop) of a line of genes."""

    genes: Ints
    orientation: Floats  # ±1 along the line
    start: Ints
    stop: Ints
    share: Floats
    unit: Floats  # a gene's effect for a module's effect of 1, in noise sds
    substitutes: SparseRows  # who may take whose place in one move
    count_odds: Floats  # times its share, a module's prior odds beside that many others
    slab_degrees: float
    scale_shape: float  # the square of the slab's scale is gamma
    scale_rate: float
    loading_sd: float  # around 1; a module of one gene has no loading
    absence: float  # the probability that a loading is 0 instead

    @property
    def kernel(self) -> Any:
        return run_modules

    @property
    def n_terms(self) -> int:
        return 1

    def first_state(self, rng: Generator) -> "ModuleState":
        count, scale = len(self.start), rng.gamma(self.scale_shape, 1 / self.scale_rate, 1)
        loading = rng.normal(1, self.loading_sd, len(self.genes))
        loading[rng.random(len(loading)) < self.absence] = 0
        return ModuleState(np.zeros(count), loading, scale, np.ones(count), np.zeros(count))


class ModuleState(NamedTuple):
    variance: Floats  # of each module's effect, and 0 if it has none
    loading: Floats  # along the line
    squared_scale: Floats  # one element
    chance: Floats  # that a sweep offers a module with no effect
    found: Floats  # the probabilities of an effect that the offers have seen, summed

    def learn(self, sweeps: int) -> None:
        self.chance[:] = np.clip(
            np.maximum(OFFERS_PER_FIND * self.found / sweeps, self.chance / 2), LEAST_CHANCE, 1
        )
        self.found[:] = 0


class _Work(NamedTuple):
    inverse: Inverse
    column: Floats  # of the module at hand, times the sd of its effect
    solved: Floats


@kernel
def run_modules(
    data: Regression,
    prior: Modules,
    state: ModuleState,
    rng: Generator,
    thin: int,
    draws: Floats,
    progress: Ints,
) -> None:
    """A `Task`. A sweep adds, deletes and swaps modules, and then redraws all else."""
    n = len(data.response)
    work = _Work(new_inverse(n), np.empty(n), np.empty(n))
    for sweep in range(len(draws) * thin):
        if progress[1]:
            return
        clear(work.inverse, data.response)  # so that rounding cannot build up
        active = np.flatnonzero(state.variance)
        for module in active:
            _change(data, prior, state, work, int(module), 1.0)
        _add_and_delete(data, prior, state, work, len(active), rng)
        active = np.flatnonzero(state.variance)
        for _ in range(min(len(active), MOST_WALKS)):
            place = int(rng.random() * len(active))
            active[place] = _swap(data, prior, state, work, active[place], rng)

        draw, noise_sd = draws[sweep // thin], draw_noise_sd(data, work.inverse.squares[0], rng)
        columns, effects = np.empty((len(active), n)), np.empty(len(active))
        for place, module in enumerate(active):
            _fill_column(data, prior, state, int(module), state.variance[module], columns[place])
            effects[place] = rng.standard_normal()
        solve(work.inverse, perturbed_misfit(data, columns, effects, noise_sd, rng), work.solved)
        for place, module in enumerate(active):
            effects[place] += dot(columns[place], work.solved, n)
            effects[place] *= math.sqrt(state.variance[module])
        _draw_loadings(data, prior, state, active, effects, noise_sd, draw, rng)
        _draw_variances(prior, state, active, effects, rng)
        draw[-2] = math.sqrt(state.squared_scale[0])
        finish_draw(data, noise_sd, draw, rng)
        progress[0] += 1


@inner
def _fill_column(
    data: Regression, prior: Modules, state: ModuleState, module: int, variance: float, out: Floats
) -> None:
    start, stop = prior.start[module], prior.stop[module]
    out[:], sd = 0.0, math.sqrt(variance) * prior.unit[module]
    for at in range(start, stop):
        factor = sd * prior.orientation[at] * (state.loading[at] if stop - start > 1 else 1.0)
        add_scaled(out, data.columns[prior.genes[at]], factor, len(out))


@inner
def _change(
    data: Regression, prior: Modules, state: ModuleState, work: _Work, module: int, change: float
) -> None:
    """Put a module into the trait's covariance (change = 1), or take it out (-1)."""
    _fill_column(data, prior, state, module, state.variance[module], work.column)
    solve(work.inverse, work.column, work.solved)
    update(work.inverse, work.column, work.solved, change)


@inner
def _log_weight(
    data: Regression, prior: Modules, state: ModuleState, work: _Work, module: int, variance: float
) -> float:
    """A module's prior share times its Bayes factor, whether it is in or out."""
    _fill_column(data, prior, state, module, variance, work.column)
    change, squares = -1.0 if state.variance[module] else 1.0, work.inverse.squares[0]
    growth = max(1 + change * quadratic(work.inverse, work.column), 1e-300)
    score = dot(work.column, work.inverse.solved, len(work.column))
    gain = log_fit(data, max(squares - change * score**2 / growth, 0.0)) - log_fit(data, squares)
    return change * (gain - math.log(growth) / 2) + math.log(prior.share[module])


@inner
def _add_and_delete(
    data: Regression, prior: Modules, state: ModuleState, work: _Work, count: int, rng: Generator
) -> None:
    half = prior.slab_degrees / 2
    for module in range(len(state.variance)):
        variance, chance = state.variance[module], state.chance[module]
        was_in = variance > 0
        if not was_in:
            if rng.random() >= chance:
                continue
            variance = half * state.squared_scale[0] / rng.standard_gamma(half)
        odds = math.exp(min(_log_weight(data, prior, state, work, module, variance), 500.0))
        odds *= prior.count_odds[count - was_in]
        state.found[module] += odds / (1 + odds) / (1.0 if was_in else chance)
        if was_in and rng.random() * odds < chance:
            _change(data, prior, state, work, module, -1.0)
            state.variance[module], count = 0.0, count - 1
        elif not was_in and rng.random() * chance < odds:
            state.variance[module], count = variance, count + 1
            _change(data, prior, state, work, module, 1.0)


@inner
def _swap(
    data: Regression, prior: Modules, state: ModuleState, work: _Work, module: int, rng: Generator
) -> int:
    """Walk from a module among its substitutes, and return where the walk ends."""
    start, variance = prior.substitutes.start, state.variance[module]
    if start[module] == start[module + 1]:
        return module
    _change(data, prior, state, work, module, -1.0)
    state.variance[module] = 0.0
    weight = _log_weight(data, prior, state, work, module, variance)
    for _ in range(SWAPS_EACH):
        choices = start[module + 1] - start[module]
        new = prior.substitutes.column[start[module] + int(rng.random() * choices)]
        if not state.variance[new]:
            offered = _log_weight(data, prior, state, work, new, variance)
            back = math.log(choices / (start[new + 1] - start[new]))
            if offered - weight + back > -rng.standard_exponential():
                module, weight = new, offered
    state.variance[module] = variance
    _change(data, prior, state, work, module, 1.0)
    return module


@kernel
def _draw_loadings(
    data: Regression,
    prior: Modules,
    state: ModuleState,
    active: Ints,
    effects: Floats,
    noise_sd: float,
    draw: Floats,
    rng: Generator,
) -> None:
    """One at a time, given the modules' effects. Leaves the genes' effects in `draw`."""
    (p, n), loading = data.columns.shape, state.loading
    shared, residual = np.zeros(p), data.response / noise_sd
    draw[:p] = 0.0
    for place, module in enumerate(active):
        start, stop = prior.start[module], prior.stop[module]
        for at in range(start, stop):
            effect = effects[place] * prior.unit[module] * prior.orientation[at]
            if stop - start > 1:
                shared[at] += effect
                effect *= loading[at]
            else:
                draw[prior.genes[at]] = effect
            add_scaled(residual, data.columns[prior.genes[at]], -effect, n)
    for at, gene in enumerate(prior.genes):
        if not shared[at]:
            is_absent = rng.random() < prior.absence
            loading[at] = 0.0 if is_absent else 1 + prior.loading_sd * rng.standard_normal()
            continue
        column, from_prior = data.columns[gene], prior.loading_sd**-2
        add_scaled(residual, column, loading[at] * shared[at], n)
        precision = shared[at] ** 2 * dot(column, column, n) + from_prior
        mean = (shared[at] * dot(column, residual, n) + from_prior) / precision
        log_odds = (precision * mean**2 - from_prior + math.log(from_prior / precision)) / 2
        log_odds += math.log((1 - prior.absence) / prior.absence)
        loading[at] = 0.0
        if rng.logistic() < log_odds:
            loading[at] = mean + rng.standard_normal() / math.sqrt(precision)
        draw[gene] += loading[at] * shared[at]
        add_scaled(residual, column, -loading[at] * shared[at], n)


@inner
def _draw_variances(
    prior: Modules, state: ModuleState, active: Ints, effects: Floats, rng: Generator
) -> None:
    half, rate = prior.slab_degrees / 2, prior.scale_rate
    for place, module in enumerate(active):
        squares = half * state.squared_scale[0] + effects[place] ** 2 / 2
        state.variance[module] = squares / rng.standard_gamma(half + 0.5)
        rate += half / state.variance[module]
    state.squared_scale[0] = rng.standard_gamma(prior.scale_shape + half * len(active)) / rate
