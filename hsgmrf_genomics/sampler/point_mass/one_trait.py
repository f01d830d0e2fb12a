"""The point-mass Gibbs sampler for one trait.

A QTL has normal effects on its locus's columns, with sds from one of a few classes. A step redraws
its position with its effects marginalised, and those of a nearby QTL too. Unlikely classes are
tried only now and then, as unlikely loci are.
"""

import math
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy import sparse

from hsgmrf_genomics.sampler.chains import Report, Task
from hsgmrf_genomics.sampler.compiled import (
    Floats,
    Ints,
    add_scaled,
    any_int,
    dot,
    inlined,
    inner,
    kernel,
)
from hsgmrf_genomics.sampler.point_mass.positions import (
    MOST_QTL,
    Loci,
    PositionChains,
    Schedule,
    choose,
    cut_windows,
    odds_of_none,
    pick_partner,
    pick_qtl,
    try_loci,
)
from hsgmrf_genomics.sampler.regression import Regression, finish_draw


class QTLState(NamedTuple):
    n_qtl: Ints  # one element
    locus: Ints
    size_class: Ints
    effects: Floats  # (MOST_QTL, k)
    noise_sd: Floats  # one element
    found: Floats  # by locus, the probabilities of a QTL that the steps have seen, summed

    @classmethod
    def empty(cls, loci: Loci) -> Self:
        locus, size_class = np.zeros((2, MOST_QTL), np.int64)
        effects, found = np.zeros((MOST_QTL, loci.columns.shape[1])), np.zeros(len(loci.share))
        return cls(np.zeros(1, np.int64), locus, size_class, effects, np.ones(1), found)


class Work(NamedTuple):
    """One chain's scratch arrays. Numba would take a second to compile their allocation."""

    residual: Floats
    occupancy: Ints  # QTL at each locus
    gram: Floats  # (loci, k, k)
    partner: Floats  # (k, rows): W, where I - WᵀW is the precision with the partner marginalised
    target: Floats  # the residual times that precision
    overlap: Floats  # (k, k)
    precision: Floats  # (k, k)
    score: Floats
    factor: Floats  # (k, k)
    solved: Floats
    tried: Ints
    tried_classes: Ints
    odds: Floats  # (2, tried × classes): a factor, and an exponent
    in_order: Ints  # all loci
    dense: Floats  # a binary trait's draw, with a column for each predictor

    @classmethod
    def of(cls, data: Regression, loci: Loci, gram: Floats) -> Self:
        (n_loci, k), (p, rows) = loci.columns.shape, data.columns.shape
        (residual, target), (score, solved) = np.empty((2, rows)), np.empty((2, k))
        overlap, precision, factor = np.empty((3, k, k))
        occupancy, tried = np.empty((2, n_loci), np.int64)
        return cls(
            residual,
            occupancy,
            gram,
            np.empty((k, rows)),
            target,
            overlap,
            precision,
            score,
            factor,
            solved,
            tried,
            np.empty(len(loci.class_weight), np.int64),
            np.empty((2, n_loci * len(loci.class_weight))),
            np.arange(n_loci),
            np.empty(p + len(data.liability.basis) + 2),
        )


class PointMassChains(PositionChains):
    n_terms = 1

    def __init__(
        self,
        data: Regression,
        loci: Loci,
        seed: np.random.SeedSequence,
        n_chains: int,
        n_jobs: int = 1,
        report: Report = lambda sweeps: None,
    ) -> None:
        super().__init__(
            data.columns, loci, loci.columns.shape[1], (seed, n_chains, n_jobs, report)
        )
        self.kernel, self.gram = run_point_mass, locus_grams(data.columns, loci)
        self.width = self.n_slot_columns + len(data.liability.basis) + 2
        self.chains = [(data.for_one_chain(), QTLState.empty(loci)) for _ in self.rngs]
        self.class_chance = np.ones(len(loci.class_weight))

    def split(self, draws: Floats, p: int) -> tuple[sparse.csr_array, Floats]:
        (draw, locus, effects), rows = self.slots(draws), draws.reshape(-1, self.width)
        columns = self.loci.columns[locus]
        entries = effects[columns >= 0], (draw[np.nonzero(columns >= 0)[0]], columns[columns >= 0])
        return sparse.csr_array(entries, (len(rows), p)), rows[:, self.n_slot_columns :].copy()

    def _learn(self, sweeps: int) -> None:
        super()._learn(sweeps)
        weight = self.loci.class_weight
        held = np.hstack([state.size_class[: state.n_qtl[0]] for _, state in self.chains])
        in_use = np.bincount(held, minlength=len(weight)) / len(self.chains)
        self.class_chance = np.minimum(np.sqrt(weight / weight.max()) + in_use, 1)

    def _tasks(self) -> list[Task]:
        fixed = self.loci, self.gram, self.schedule, self.class_chance
        return [task(data, *fixed, state) for data, state in self.chains]


def task(
    data: Regression,
    loci: Loci,
    gram: Floats,
    schedule: Schedule,
    class_chance: Floats,
    state: QTLState,
) -> Task:
    """`class_chance` is how often a step tries each class."""
    # Numba leaves out the branch that a None rules out, so other traits never compile it.
    is_binary, work = True if len(data.latent) else None, Work.of(data, loci, gram)
    return partial(run_point_mass, data, is_binary, loci, schedule, class_chance, state, work)


def locus_grams(columns: Floats, loci: Loci) -> Floats:
    """(loci, k, k) cross products of each locus's own columns."""
    gram = np.empty((*loci.columns.shape, loci.columns.shape[1]))
    for first in range(0, len(gram), 256):
        block = columns[loci.columns[first : first + 256]]
        gram[first : first + 256] = block @ block.transpose(0, 2, 1)
    return gram


@kernel
def run_point_mass(
    data: Regression,
    is_binary: bool | None,
    loci: Loci,
    schedule: Schedule,
    class_chance: Floats,
    state: QTLState,
    work: Work,
    rng: Generator,
    thin: int,
    draws: Floats,
    progress: Ints,
) -> None:
    n_loci, (p, rows), dense = len(loci.columns), data.columns.shape, work.dense
    for locus in range(n_loci):
        work.occupancy[locus] = 0
    for qtl in range(state.n_qtl[0]):
        work.occupancy[state.locus[qtl]] += 1
    for sweep in range(len(draws) * thin):
        if progress[1]:
            return
        for i in range(rows):
            work.residual[i] = data.response[i]
        for qtl in range(state.n_qtl[0]):
            _add_to_residual(data.columns, loci, state, work, qtl, -1.0)
        start, width = cut_windows(schedule, rng)
        for first in range(start, n_loci, width):
            window = work.in_order[max(first, 0) : first + width]
            _step(data.columns, loci, schedule.chance, class_chance, state, work, window, rng)
        if len(schedule.proxies):
            window = schedule.proxies[int(rng.random() * len(schedule.proxies))]
            _step(data.columns, loci, schedule.chance, class_chance, state, work, window, rng)

        if is_binary is not None:
            dense[:] = 0.0
            for qtl in range(state.n_qtl[0]):
                for i in range(loci.n_columns[state.locus[qtl]]):
                    dense[loci.columns[state.locus[qtl], i]] += state.effects[qtl, i]
            finish_draw(data, 1.0, dense, rng)
        else:
            _draw_noise_sd(data, loci, state, work.residual, rng)
        _record(loci, state, dense[p:-2], draws[sweep // thin], rng)
        progress[0] += 1


@inner
def _step(
    columns: Floats,
    loci: Loci,
    chance: Floats,
    class_chance: Floats,
    state: QTLState,
    work: Work,
    window: Ints,
    rng: Generator,
) -> None:
    qtl, others = pick_qtl(window, work.occupancy, state.locus, rng)
    current = current_class = any_int(-1)
    if qtl >= 0:
        current, current_class = state.locus[qtl], state.size_class[qtl]
        _remove(columns, loci, state, work, qtl)
    tried = work.tried[: try_loci(loci, chance, window, work.occupancy, current, work.tried, rng)]
    count, n_classes, partner = state.n_qtl[0], any_int(0), any_int(-1)
    if not len(tried) or count == MOST_QTL:
        return
    # With many founders, a partner costs k times as much as the rest of a step.
    if rng.random() * state.effects.shape[1] <= 2:
        partner = pick_partner(chance, state.locus[:count], window, rng)
    rank = _marginalise(columns, loci, state, work, partner)

    classes, per_square = work.tried_classes, 0.5 / state.noise_sd[0] ** 2
    for size in range(len(class_chance)):
        if size == current_class or rng.random() < class_chance[size]:
            classes[n_classes], n_classes = size, n_classes + 1
    for place, locus in enumerate(tried):
        _weigh(columns, loci, work, locus, rank)
        for number in range(n_classes):
            at, size = place * n_classes + number, classes[number]
            factor, squares = _factorise(loci, work, locus, size)
            prior = loci.share[locus] * loci.class_weight[size]
            work.odds[0, at] = factor * prior / (chance[locus] * class_chance[size])
            work.odds[1, at] = squares * per_square
    at = choose(work.odds, tried, n_classes, odds_of_none(loci, count, others), state.found, rng)
    if at >= 0:
        state.locus[count], state.size_class[count] = (
            tried[at // n_classes],
            classes[at % n_classes],
        )
        state.n_qtl[0] += 1
        work.occupancy[state.locus[count]] += 1
        _draw_effects(columns, loci, state, work, count, rank, rng)
    if partner >= 0:
        _marginalise(columns, loci, state, work, any_int(-1))
        _draw_effects(columns, loci, state, work, partner, any_int(0), rng)


@inner
def _add_to_residual(
    columns: Floats, loci: Loci, state: QTLState, work: Work, qtl: int, sign: float
) -> None:
    locus = state.locus[qtl]
    for i in range(loci.n_columns[locus]):
        column = columns[loci.columns[locus, i]]
        add_scaled(work.residual, column, sign * state.effects[qtl, i], len(column))


@inner
def _remove(columns: Floats, loci: Loci, state: QTLState, work: Work, qtl: int) -> None:
    _add_to_residual(columns, loci, state, work, qtl, 1.0)
    work.occupancy[state.locus[qtl]] -= 1
    state.n_qtl[0] -= 1
    last = state.n_qtl[0]
    state.locus[qtl], state.size_class[qtl] = state.locus[last], state.size_class[last]
    for i in range(state.effects.shape[1]):
        state.effects[qtl, i] = state.effects[last, i]


@inner
def _marginalise(columns: Floats, loci: Loci, state: QTLState, work: Work, qtl: int) -> int:
    """Put a QTL's effects (if it is not -1) back into the residual, and fill `partner` and
    `target`. Returns the number of the partner's rows.
    """
    rank, rows = 0, len(work.residual)
    if qtl >= 0:
        _add_to_residual(columns, loci, state, work, qtl, 1.0)
    for row in range(rows):
        work.target[row] = work.residual[row]
    if qtl >= 0:
        locus, size = state.locus[qtl], state.size_class[qtl]
        rank = loci.n_columns[locus]
        _weigh(columns, loci, work, locus, any_int(0))
        _factorise(loci, work, locus, size)
        for i in range(rank):
            column, scale = loci.columns[locus, i], 1 / work.factor[i, i]
            for row in range(rows):
                work.partner[i, row] = scale * loci.effect_sd[size, column] * columns[column, row]
            for j in range(i):
                add_scaled(work.partner[i], work.partner[j], -scale * work.factor[i, j], rows)
            add_scaled(work.target, work.partner[i], -work.solved[i], rows)
    return rank


@inlined
def _weigh(columns: Floats, loci: Loci, work: Work, locus: int, rank: int) -> None:
    """Fill a locus's `score` and `precision`, less what the partner's `rank` rows can explain."""
    rows = len(work.target)
    for i in range(loci.n_columns[locus]):
        column = columns[loci.columns[locus, i]]
        work.score[i] = dot(column, work.target, rows)
        for row in range(rank):
            work.overlap[i, row] = dot(column, work.partner[row], rows)
        for j in range(i + 1):
            shared = 0.0
            for row in range(rank):
                shared += work.overlap[i, row] * work.overlap[j, row]
            work.precision[i, j] = work.gram[locus, i, j] - shared


@inlined
def _factorise(loci: Loci, work: Work, locus: int, size: int) -> tuple[float, float]:
    """With D the prior sds, `factor` L has LLᵀ = I + D·precision·D, and `solved` is L⁻¹D·score.

    Returns 1 / |L| and the squares of `solved`, which make the Bayes factor.
    """
    factor, solved, inverse_determinant, squares = work.factor, work.solved, 1.0, 0.0
    for i in range(loci.n_columns[locus]):
        sd = loci.effect_sd[size, loci.columns[locus, i]]
        pivot, rest = 1 + sd * sd * work.precision[i, i], sd * work.score[i]
        for j in range(i):
            entry = sd * loci.effect_sd[size, loci.columns[locus, j]] * work.precision[i, j]
            for m in range(j):
                entry -= factor[i, m] * factor[j, m]
            factor[i, j] = entry / factor[j, j]
            pivot, rest = pivot - factor[i, j] ** 2, rest - factor[i, j] * solved[j]
        factor[i, i] = math.sqrt(max(pivot, 1.0))  # only rounding can take it lower
        inverse = 1 / factor[i, i]
        solved[i] = rest * inverse
        inverse_determinant, squares = inverse_determinant * inverse, squares + solved[i] ** 2
    return inverse_determinant, squares


@inner
def _draw_effects(
    columns: Floats, loci: Loci, state: QTLState, work: Work, qtl: int, rank: int, rng: Generator
) -> None:
    """For a QTL that the residual still holds. It then no longer does."""
    locus, size = state.locus[qtl], state.size_class[qtl]
    _weigh(columns, loci, work, locus, rank)
    _factorise(loci, work, locus, size)
    for i in range(loci.n_columns[locus] - 1, -1, -1):
        value = work.solved[i] + state.noise_sd[0] * rng.standard_normal()
        for j in range(i + 1, loci.n_columns[locus]):
            value -= work.factor[j, i] * work.solved[j]
        work.solved[i] = value / work.factor[i, i]
        state.effects[qtl, i] = work.solved[i] * loci.effect_sd[size, loci.columns[locus, i]]
    _add_to_residual(columns, loci, state, work, qtl, -1.0)


@inner
def _draw_noise_sd(
    data: Regression, loci: Loci, state: QTLState, residual: Floats, rng: Generator
) -> None:
    squares, shape = dot(residual, residual, len(residual)), data.noise_shape
    for qtl in range(state.n_qtl[0]):
        locus = state.locus[qtl]
        for i in range(loci.n_columns[locus]):
            sd = loci.effect_sd[state.size_class[qtl], loci.columns[locus, i]]
            squares, shape = squares + (state.effects[qtl, i] / sd) ** 2, shape + 0.5
    state.noise_sd[0] = math.sqrt((data.noise_scale[0] + squares / 2) / rng.standard_gamma(shape))


@inner
def _record(loci: Loci, state: QTLState, on_basis: Floats, draw: Floats, rng: Generator) -> None:
    k = state.effects.shape[1]
    for qtl in range(MOST_QTL):
        at, filled = qtl * (1 + k), qtl < state.n_qtl[0]
        draw[at] = state.locus[qtl] if filled else -1
        for i in range(k):
            held = filled and i < loci.n_columns[state.locus[qtl]]
            draw[at + 1 + i] = state.effects[qtl, i] if held else 0.0
    for j in range(len(on_basis)):
        draw[MOST_QTL * (1 + k) + j] = on_basis[j]
    draw[-2] = rng.standard_gamma(loci.shape + state.n_qtl[0]) / (loci.rate + 1)
    draw[-1] = state.noise_sd[0]
