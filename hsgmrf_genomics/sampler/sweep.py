"""One sweep of the sampler, and a run of sweeps."""

import math

from numpy.random import Generator

from hsgmrf_genomics.sampler.active import choose_visits, draw_active_values, update_visited
from hsgmrf_genomics.sampler.compiled import Floats, Ints, kernel
from hsgmrf_genomics.sampler.coordinates import node_effects
from hsgmrf_genomics.sampler.cycles import draw_cyclic_scales, update_blocks
from hsgmrf_genomics.sampler.factor import active_gram, new_factor
from hsgmrf_genomics.sampler.global_scales import draw_variances, update_global_scales
from hsgmrf_genomics.sampler.held import projector, update_held
from hsgmrf_genomics.sampler.problem import Problem
from hsgmrf_genomics.sampler.state import State, Tally, Tuning
from hsgmrf_genomics.sampler.swaps import swap_rows


@kernel
def run_sweeps(
    problem: Problem,
    state: State,
    tuning: Tuning,
    tally: Tally,
    rng: Generator,
    thin: int,
    draws: Floats,
    progress: Ints,
) -> None:
    """Fill each row of `draws` after `thin` sweeps: coefficients, global scales, noise sd.

    Counts sweeps in progress[0], and returns early once another thread sets progress[1].
    """
    data, forest = problem.data, problem.forest
    n_terms = len(state.global_scale)
    p = len(forest.order) // n_terms
    for sweep in range(len(draws) * thin):
        if progress[1]:
            return
        active, visits = choose_visits(state, tuning, rng)
        gram = active_gram(data, active)
        now = update_global_scales(data, state, tuning, active, gram, tally.accepted, rng)
        factor = new_factor(data, active, gram, now.variance, now.residual, len(visits) + 1)
        prepared = projector(data, factor)
        update_held(data, state, tuning, factor, prepared, tally.precision, rng)
        update_blocks(data, problem.blocks, problem.block_grams, state, factor, prepared, rng)
        update_visited(data, state, tuning, factor, visits, rng)
        swap_rows(data, problem.partners, state, tuning, factor, rng)
        draw_active_values(state, factor, rng)

        effects = node_effects(forest, state.value)
        for chord in range(len(effects), len(state.value)):  # so that rounding cannot build up
            gap = effects[forest.head[chord]] - forest.sign[chord] * effects[forest.tail[chord]]
            state.value[chord] = forest.strength[chord] * gap
        draw_cyclic_scales(data, state, rng)
        draw_variances(data, state, factor, p, rng)

        for row in active:
            tally.active[row] += 1
        draw = draws[sweep // thin]
        for j in range(p):
            draw[j] = effects[j]
        for term in range(n_terms):
            tally.log_ratio[term] += math.log(state.global_scale[term] / state.noise_sd[0])
            draw[p + term] = state.global_scale[term]
            for j in range(p if term else 0):
                draw[j] += effects[term * p + j]
        draw[-1] = state.noise_sd[0]
        progress[0] += 1
