"""Starting points, and the settings that warm-up learns."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.sampler.problem import Problem
from hsgmrf_genomics.sampler.state import State, Tally, Tuning

# A row is active once its prior sd exceeds this many standard errors of its own column.
ACTIVE_FROM = 1.0
MOST_ACTIVE = 160
VISITS_PER_ACTIVE_ROW = 2.0
TARGET_ACCEPTANCE = 0.4


def first_state(problem: Problem, rng: Generator) -> State:
    """Scales from the prior, around a global scale at which about ten rows matter."""
    data = problem.data
    n_nodes = len(problem.forest.order)
    reach = np.bincount(data.term[:n_nodes], np.sqrt(data.squares[:n_nodes]))
    noise_sd = np.sqrt((data.noise_scale + data.response @ data.response / 2) / data.noise_shape)
    global_scale = noise_sd * 10 / (10 + reach) * np.exp(rng.normal(0, 0.7, len(reach)))
    local_scale = np.abs(rng.standard_cauchy(len(data.term)))
    value = np.zeros(len(data.term))
    return State(value, local_scale, global_scale, np.array([noise_sd]))


def first_tuning(problem: Problem, states: Sequence[State]) -> Tuning:
    ratio = np.mean([state.global_scale / state.noise_sd for state in states], axis=0)
    return _tuning(problem, states, ratio, 0.0, np.full((len(ratio), 2), 0.3))


def retune(
    problem: Problem, states: Sequence[State], old: Tuning, tallies: Sequence[Tally], sweeps: int
) -> Tuning:
    """New settings from a stretch of `sweeps` in each chain."""
    mean = Tally(*(np.mean(sums, axis=0) / sweeps for sums in zip(*tallies, strict=True)))
    step = old.global_step * np.exp(2 * (mean.accepted - TARGET_ACCEPTANCE))
    return _tuning(problem, states, np.exp(mean.log_ratio), mean.active, step)


def _tuning(
    problem: Problem,
    states: Sequence[State],
    ratio: Floats,
    activity: Floats | float,
    global_step: Floats,
) -> Tuning:
    data, n_nodes = problem.data, len(problem.forest.order)
    rows = problem.movable
    standard_errors = ratio[data.term[rows]] * np.sqrt(data.squares[rows])
    sizes = np.sort([state.local_scale[rows] * standard_errors for state in states], axis=None)
    allowed = MOST_ACTIVE * len(states)
    threshold = max(ACTIVE_FROM, sizes[-allowed] if len(sizes) > allowed else 0)

    cut = np.full(len(data.term), np.inf)
    cut[rows] = threshold / standard_errors
    angle = np.arctan(cut)
    # Visits go to rows that were active or that the prior makes so, and a share to all alike.
    interest = np.maximum(activity, 1 - angle / (np.pi / 2))[rows]
    chance = np.zeros(n_nodes)
    chance[rows] = VISITS_PER_ACTIVE_ROW * (interest + (1 + interest.sum()) / max(len(rows), 1)) / 2
    return Tuning(cut, angle, np.minimum(chance, 1), global_step)
