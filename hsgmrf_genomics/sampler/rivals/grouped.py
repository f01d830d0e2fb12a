"""A horseshoe whose local scale is shared by a set of alternatives, such as a locus's founders.

A set's columns sum to a constant, so only its effects' differences can be known. With a scale for
each column, raising half of them fits as well as lowering the rest, and chains stay in one mode.
Here the contrasts of set l are N(0, s²), with s ~ C⁺(τ · extent of l) and τ ~ C⁺(1).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hsgmrf_genomics.sampler.compiled import Floats, Ints, add_scaled, dot, inner, kernel
from hsgmrf_genomics.sampler.rivals.regression import Regression, draw_noise_sd, finish_draw
from hsgmrf_genomics.sampler.rivals.sets import Sets, SetState, signal, update_pairs, update_set

GLOBAL_TRIES = 8
GLOBAL_STEP = 1.0


class Grouped(NamedTuple):
    sets: Sets
    to_effects: Floats  # (sets, size, size): from a set's values to its standardised effects

    @property
    def n_terms(self) -> int:
        return 1

    def first_state(self, rng: Generator) -> SetState:
        scale = np.exp(rng.normal(size=1)) / self.sets.members.size
        local = np.abs(rng.standard_cauchy(len(self.sets.extent)))
        values = np.zeros(self.sets.members.size)
        return SetState(values, scale * self.sets.extent * local, scale, np.ones(1))


def build_grouped(columns: Floats, x_sd: Floats, members: Ints, extents: Floats) -> Grouped:
    """Overwrites each set's standardised `columns` with orthogonal contrasts among them.

    Contrasts are of the effects in the user's units, and leave out constant columns.
    """
    size = members.shape[1]
    unit = np.median(x_sd[x_sd > 0]) if x_sd.any() else 1.0
    squares, to_effects = np.empty(members.shape), np.empty((*members.shape, size))
    for number, rows in enumerate(members):
        varies = x_sd[rows] > 0
        contrasts = x_sd[rows, None] / unit * (np.eye(size) - varies / max(varies.sum(), 1))
        centred = contrasts.T @ columns[rows]
        squares[number], axes = np.linalg.eigh(centred @ centred.T)
        columns[rows], to_effects[number] = axes.T @ centred, contrasts @ axes
    sets = Sets(np.array(members, np.int64, order="C"), squares.clip(0), extents[members[:, 0]])
    return Grouped(sets, to_effects)


@kernel
def run_grouped(
    data: Regression,
    prior: Grouped,
    state: SetState,
    rng: Generator,
    thin: int,
    draws: Floats,
    progress: Ints,
) -> None:
    """A `Task`."""
    sets, p = prior.sets, len(data.columns)
    n_sets, size = sets.members.shape
    pulls = np.empty(size)
    for sweep in range(len(draws) * thin):
        if progress[1]:
            return
        residual = _update_global_scale(data, sets, state, rng)
        for number in range(n_sets):
            update_set(data.columns, sets, state, number, residual, pulls, rng)
        update_pairs(data.columns, sets, state, residual, rng)
        if not len(data.latent):
            state.noise_sd[0] = draw_noise_sd(data, dot(residual, residual, len(residual)), rng)

        draw, noise_sd = draws[sweep // thin], state.noise_sd[0]
        for j in range(p):
            draw[j] = state.value[j] / noise_sd
        draw[-2] = state.global_scale[0] / noise_sd
        finish_draw(data, noise_sd, draw, rng)
        for number, rows in enumerate(sets.members):
            for i in range(size):
                pulls[i] = state.value[rows[i]]
            for i in range(size):
                draw[rows[i]] = dot(prior.to_effects[number, i], pulls, size)
        progress[0] += 1


@kernel
def _update_global_scale(data: Regression, sets: Sets, state: SetState, rng: Generator) -> Floats:
    """Stretch τ, and with it the sets that the data hardly see. Returns the residual, made anew.

    Which sets are `quiet` is an auxiliary variable, true with probability 1 / (1 + signal).
    """
    n, n_sets = len(data.response), len(sets.extent)
    residual, quiet_fit, quiet = data.response.copy(), np.zeros(n), np.empty(n_sets, np.bool_)
    for number, rows in enumerate(sets.members):
        quiet[number] = rng.random() * (1 + signal(sets, number, state.scale[number])) < 1
        target, sign = (quiet_fit, 1.0) if quiet[number] else (residual, -1.0)
        for row in rows:
            add_scaled(target, data.columns[row], sign * state.value[row], n)
    variance = state.noise_sd[0] ** 2
    fit = dot(quiet_fit, residual, n) / variance, dot(quiet_fit, quiet_fit, n) / variance

    stretch, now = 1.0, _log_density(sets, state, quiet, fit, 1.0)
    for _ in range(GLOBAL_TRIES):
        proposal = stretch * math.exp(GLOBAL_STEP * rng.standard_normal())
        proposed = _log_density(sets, state, quiet, fit, proposal)
        if proposed - now > -rng.standard_exponential():
            stretch, now = proposal, proposed
    state.global_scale[0] *= stretch
    for number, rows in enumerate(sets.members):
        if quiet[number]:
            state.scale[number] *= stretch
            for row in rows:
                state.value[row] *= stretch
    add_scaled(residual, quiet_fit, -stretch, n)
    return residual


@inner
def _log_density(
    sets: Sets, state: SetState, quiet: np.ndarray, fit: tuple[float, float], stretch: float
) -> float:
    """Of log(stretch). `fit` is the quiet sets' pull and precision."""
    tau = stretch * state.global_scale[0]
    density = stretch * (fit[0] - stretch * fit[1] / 2) - math.log(tau + 1 / tau)
    for number, scale in enumerate(state.scale):
        if quiet[number]:
            density -= math.log1p(signal(sets, number, stretch * scale))
        else:
            density -= math.log(tau + (scale / sets.extent[number]) ** 2 / tau)
    return density
