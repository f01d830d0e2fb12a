"""The grouped horseshoe's moves of one or two sets' scales, with their values integrated out."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hsgmrf_genomics.sampler.compiled import (
    LOWER,
    PLAIN,
    TRANSPOSED,
    Floats,
    Ints,
    add_scaled,
    cholesky,
    dot,
    dtrsv,
    inner,
    kernel,
)

SCALE_TRIES = 3
PAIRS_EACH = 4
FARTHEST_PARTNER = 32


class Sets(NamedTuple):
    members: Ints  # (sets, size): rows of the columns, which are orthogonal within a set
    squares: Floats  # (sets, size): each column's sum of squares
    extent: Floats


class SetState(NamedTuple):
    value: Floats  # of each column
    scale: Floats  # the prior sd of each set's values
    global_scale: Floats  # one element
    noise_sd: Floats  # one element

    def learn(self, sweeps: int) -> None:
        """No move has a setting to tune."""


@inner
def signal(sets: Sets, number: int, scale: float) -> float:
    """The squares that a set of this scale is expected to add to the fit."""
    return scale**2 * sets.squares[number].sum()


@inner
def _half_cauchy(value: float, scale: float) -> float:
    """The density, up to a constant."""
    return scale / (scale**2 + value**2)


@inner
def _log_prior(sets: Sets, state: SetState, number: int, scale: float) -> float:
    return math.log(_half_cauchy(scale, state.global_scale[0] * sets.extent[number]))


@inner
def _propose(sets: Sets, state: SetState, number: int, rng: Generator) -> tuple[float, float]:
    """A scale from the prior, or of a size that the data can see, and its log Hastings ratio."""
    small = state.global_scale[0] * sets.extent[number]
    large, old = 1 / math.sqrt(1 + sets.squares[number].mean()), state.scale[number]
    new = (small if rng.random() < 0.5 else large) * math.tan(math.pi / 2 * rng.random())
    back = _half_cauchy(old, small) + _half_cauchy(old, large)
    return new, math.log(back / (_half_cauchy(new, small) + _half_cauchy(new, large)))


@inner
def update_set(
    columns: Floats,
    sets: Sets,
    state: SetState,
    number: int,
    residual: Floats,
    pulls: Floats,
    rng: Generator,
) -> None:
    """Redraw a set's scale and then its values. `pulls` is room to work in."""
    rows, squares, n = sets.members[number], sets.squares[number], len(residual)
    for i, row in enumerate(rows):
        pulls[i] = dot(columns[row], residual, n) + squares[i] * state.value[row]
    now = _log_set_density(sets, state, number, pulls, state.scale[number])
    for _ in range(SCALE_TRIES):
        scale, correction = _propose(sets, state, number, rng)
        proposed = _log_set_density(sets, state, number, pulls, scale)
        if proposed - now + correction > -rng.standard_exponential():
            state.scale[number], now = scale, proposed
    ratio = (state.scale[number] / state.noise_sd[0]) ** 2
    for i, row in enumerate(rows):
        spread = ratio / (1 + ratio * squares[i])
        value = spread * pulls[i] + state.noise_sd[0] * math.sqrt(spread) * rng.standard_normal()
        add_scaled(residual, columns[row], state.value[row] - value, n)
        state.value[row] = value


@inner
def _log_set_density(
    sets: Sets, state: SetState, number: int, pulls: Floats, scale: float
) -> float:
    variance = state.noise_sd[0] ** 2
    ratio, density = scale**2 / variance, _log_prior(sets, state, number, scale)
    for i, pull in enumerate(pulls):
        growth = 1 + ratio * sets.squares[number, i]
        density += (ratio * pull**2 / growth / variance - math.log(growth)) / 2
    return density


@inner
def _chance(sets: Sets, state: SetState, pair: tuple[int, int]) -> float:
    """That the pair is updated: small unless the data can see one of the two."""
    seen = signal(sets, pair[0], state.scale[pair[0]]) + signal(sets, pair[1], state.scale[pair[1]])
    return seen / (seen + sets.members.shape[1])


@kernel
def update_pairs(
    columns: Floats, sets: Sets, state: SetState, residual: Floats, rng: Generator
) -> None:
    """Let an effect move to a nearby set, or be shared with it."""
    for first in range(len(sets.extent)):
        for _ in range(PAIRS_EACH):
            pair = first, first + int(FARTHEST_PARTNER ** (rng.random() ** 2))
            if pair[1] < len(sets.extent) and rng.random() < _chance(sets, state, pair):
                _update_pair(columns, sets, state, pair, residual, rng)


@kernel
def _update_pair(
    columns: Floats,
    sets: Sets,
    state: SetState,
    pair: tuple[int, int],
    residual: Floats,
    rng: Generator,
) -> None:
    """Offer to swap the scales and to redraw each, and then draw all the values together."""
    size, n = sets.members.shape[1], len(residual)
    rows, gram = np.empty(2 * size, np.int64), np.zeros((2 * size, 2 * size))
    pulls, solved, root = np.empty(2 * size), np.empty(2 * size), np.empty_like(gram)
    for i in range(2 * size):
        number = pair[i // size]
        rows[i], gram[i, i] = sets.members[number, i % size], sets.squares[number, i % size]
        add_scaled(residual, columns[rows[i]], state.value[rows[i]], n)
    for i in range(2 * size):
        pulls[i] = dot(columns[rows[i]], residual, n)
        for j in range(size, 2 * size if i < size else size):
            gram[i, j] = dot(columns[rows[i]], columns[rows[j]], n)

    scale, work = state.scale, (gram, pulls, root, solved)
    now = _log_pair_density(sets, state, pair, work)
    for move in range(3):
        old, correction = (scale[pair[0]], scale[pair[1]]), 0.0
        if move == 2:
            scale[pair[1]], scale[pair[0]] = old
        else:
            scale[pair[move]], correction = _propose(sets, state, pair[move], rng)
        proposed = _log_pair_density(sets, state, pair, work)
        if proposed - now + correction > -rng.standard_exponential():
            now = proposed
        else:
            scale[pair[0]], scale[pair[1]] = old

    _log_pair_density(sets, state, pair, work)
    for i in range(2 * size):
        solved[i] += rng.standard_normal()
    dtrsv((LOWER, TRANSPOSED, PLAIN, 2 * size, root, 2 * size, solved, 1))
    for i, row in enumerate(rows):
        state.value[row] = scale[pair[i // size]] * solved[i]
        add_scaled(residual, columns[row], -state.value[row], n)


@inner
def _log_pair_density(
    sets: Sets, state: SetState, pair: tuple[int, int], work: tuple[Floats, Floats, Floats, Floats]
) -> float:
    """Given that the pair was chosen. Fills `root` and `solved` for values in units of scales."""
    gram, pulls, root, solved = work
    size, width, variance = len(gram) // 2, len(gram), state.noise_sd[0] ** 2
    for i in range(width):
        factor = state.scale[pair[i // size]] / variance
        solved[i] = factor * pulls[i]
        for j in range(i, width):
            root[i, j] = factor * gram[i, j] * state.scale[pair[j // size]] + (i == j)
    if not cholesky(root, width):
        return np.nan
    dtrsv((LOWER, PLAIN, PLAIN, width, root, width, solved, 1))
    density = dot(solved, solved, width) / 2 + math.log(_chance(sets, state, pair))
    for i in range(width):
        density -= math.log(root[i, i])
    for number in pair:
        density += _log_prior(sets, state, number, state.scale[number])
    return density
