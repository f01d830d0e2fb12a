"""The prior of the number and the positions of QTL, and the steps that redraw them.

The number of QTL is negative binomial. Each lies at a locus drawn by `Loci.share`, given that no
two share one. A step takes a window of loci, and redraws one QTL in it from those loci and from
"none". Unlikely loci are tried only now and then. Which QTL is redrawn and which loci are tried
are auxiliary variables, so their probabilities enter the odds. No step needs a Gram matrix, so a
panel costs no p × p memory.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hsgmrf_genomics.sampler.chains import Report, ThreadedChains
from hsgmrf_genomics.sampler.compiled import Floats, Ints, inner

MOST_QTL = 100
# A step in an occupied window picks among its QTL and, with this weight, a new one.
NEW_QTL_WEIGHT = 0.5
# A sweep cuts the map into between these many windows for each QTL.
FEWEST_WINDOWS, MOST_WINDOWS = 0.5, 3.0
# A locus is tried as often as warm-up found a QTL there, times the first of these, and by the root
# of that for the sake of the doubtful. The second is how many columns a sweep tries besides.
TRIES_PER_QTL, ROUTINE_TRIES = 8, 50
MOST_PROXY_SETS, PROXIES = 24, 32
WARM_UP_STAGES = (8, 30, 70, 100)


class Loci(NamedTuple):
    """The prior. A locus has k columns, or fewer."""

    columns: Ints  # (loci, k), in map order
    n_columns: Ints
    share: Floats  # of the prior; it sums to 1
    effect_sd: Floats  # (classes, p), in noise sds
    class_weight: Floats
    # The expected number of QTL is gamma with this shape and rate.
    shape: float
    rate: float


class Schedule(NamedTuple):
    """Where the steps go. It changes their speed, and not the posterior."""

    chance: Floats  # that a step tries each locus
    proxies: Ints  # (sets, size): windows of correlated loci, wherever they lie
    n_qtl: float  # as many as are expected, and a few more


class PositionChains(ThreadedChains):
    """A draw starts with `MOST_QTL` slots, each a locus (-1 if it is empty) and its effects."""

    chains: list[tuple[Any, Any]]  # each one's data, and a state with `n_qtl` and `found`

    def __init__(
        self,
        columns: Floats,
        loci: Loci,
        n_effects: int,
        running: tuple[np.random.SeedSequence, int, int, Report],
    ) -> None:
        super().__init__(*running)
        n_loci = len(loci.share)
        self.loci, self.columns, self.n_effects = loci, columns, n_effects
        self.n_slot_columns = MOST_QTL * (1 + n_effects)
        self.schedule = Schedule(np.ones(n_loci), np.empty((0, 0), np.int64), 20.0)
        self.found, self.n_stages = np.zeros(n_loci), 0

    def slots(self, draws: Floats) -> tuple[Ints, Ints, Floats]:
        """For each QTL of each draw: the draw's place among all chains', its locus and effects."""
        rows, size = draws.reshape(-1, draws.shape[-1]), 1 + self.n_effects
        most = 0  # slots fill from the first, and most stay empty
        while most < MOST_QTL and (rows[:, most * size] >= 0).any():
            most += 1
        draw, slot = np.nonzero(rows[:, : most * size : size] >= 0)
        filled = rows[draw[:, None], size * slot[:, None] + np.arange(size)]
        return draw, filled[:, 0].astype(np.int64), filled[:, 1:]

    def _stages(self) -> tuple[int, ...]:
        return WARM_UP_STAGES

    def _learn(self, sweeps: int) -> None:
        # Each stage counts alike, as the short first one is the only one that tries every locus.
        for _, state in self.chains:
            self.found += state.found / (sweeps * len(self.chains))
            state.found[:] = 0
        self.n_stages += 1
        chance = self.found / self.n_stages
        by_column = np.sqrt(chance) + ROUTINE_TRIES / len(chance)
        tries = TRIES_PER_QTL * chance + by_column / self.n_effects
        n_qtl = 4 + float(np.mean([state.n_qtl for _, state in self.chains]))
        self.schedule = Schedule(np.minimum(tries, 1), self._proxies(chance, n_qtl), n_qtl)

    def _proxies(self, chance: Floats, n_qtl: float) -> Ints:
        """The closest copies of each of the likeliest loci, if any is beyond a window's reach."""
        likeliest = np.argsort(-chance, kind="stable")[:MOST_PROXY_SETS]
        first = self.loci.columns[:, 0]
        squares = np.einsum("ij,ij->i", self.columns, self.columns)[first]
        products = (self.columns[first[likeliest]] @ self.columns.T)[:, first]
        likeness = products**2 / np.maximum(squares, 1e-300)
        closest = np.argsort(-likeness, axis=1, kind="stable")[:, :PROXIES]
        is_copy = np.take_along_axis(likeness, closest, 1) > squares[likeliest, None] / 2
        is_far = np.abs(closest - likeliest[:, None]) > len(chance) / n_qtl / 2
        return np.ascontiguousarray(closest[(is_copy & is_far).any(axis=1)])


@inner
def cut_windows(schedule: Schedule, rng: Generator) -> tuple[int, int]:
    """The start of a sweep's first window, at or before the first locus, and the windows' width."""
    n_windows = schedule.n_qtl * FEWEST_WINDOWS * (MOST_WINDOWS / FEWEST_WINDOWS) ** rng.random()
    width = 2 + int(len(schedule.chance) / n_windows)
    return -int(rng.random() * width), width


@inner
def pick_qtl(window: Ints, occupancy: Ints, located: Ints, rng: Generator) -> tuple[int, int]:
    """The QTL to redraw, or -1 for a new one, and the number of others in the window."""
    count = 0
    for locus in window:
        count += occupancy[locus]
    number = int(rng.random() * (count + NEW_QTL_WEIGHT))
    if number >= count:
        return -1, count
    for locus in window:
        number -= occupancy[locus]
        if number < 0:
            break
    qtl = 0
    while located[qtl] != locus:
        qtl += 1
    return qtl, count - 1


@inner
def try_loci(
    loci: Loci,
    chance: Floats,
    window: Ints,
    occupancy: Ints,
    current: int,
    tried: Ints,
    rng: Generator,
) -> int:
    """Put some of the window's free loci, with the `current` one, in `tried`, and count them."""
    n_tried = 0
    for locus in window:
        is_open = not occupancy[locus] and loci.share[locus] > 0
        if is_open and (locus == current or rng.random() < chance[locus]):
            tried[n_tried], n_tried = locus, n_tried + 1
    return n_tried


@inner
def pick_partner(chance: Floats, located: Ints, window: Ints, rng: Generator) -> int:
    """The QTL nearest to a likely locus of the window, or -1. With its effects marginalised too,
    linked QTL can move past each other.
    """
    left = 0.0
    for locus in window:
        left += chance[locus]
    left *= rng.random()
    for probe in window:
        left -= chance[probe]
        if left < 0:
            break
    best, nearest = -1, len(window)
    for qtl in range(len(located)):
        if abs(located[qtl] - probe) < nearest:
            best, nearest = qtl, abs(located[qtl] - probe)
    return best


@inner
def odds_of_none(loci: Loci, count: int, others: int) -> float:
    """Against one more than `count` QTL, in a window with `others` of them."""
    picking = NEW_QTL_WEIGHT * (others + 1 + NEW_QTL_WEIGHT) / (others + NEW_QTL_WEIGHT)
    return picking * (loci.rate + 1) / (loci.shape + count)


@inner
def choose(
    odds: Floats, tried: Ints, n_classes: int, of_none: float, found: Floats, rng: Generator
) -> int:
    """A place among tried loci × classes, or -1 for none. `odds` has a row of factors and a row of
    exponents. Each locus's probability is added to `found`.
    """
    size, highest = len(tried) * n_classes, 0.0
    for at in range(size):
        highest = max(highest, odds[1, at])
    total = math.exp(-highest) * of_none
    for at in range(size):
        odds[0, at] *= math.exp(odds[1, at] - highest)
        total += odds[0, at]
    inverse = 1 / total
    for place in range(len(tried)):
        for at in range(place * n_classes, (place + 1) * n_classes):
            found[tried[place]] += odds[0, at] * inverse
    left = rng.random() * total
    for at in range(size):
        left -= odds[0, at]
        if left < 0:
            return at
    return -1
