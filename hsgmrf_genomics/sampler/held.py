"""Redraw the held free rows, one at a time, with the active rows integrated out."""

import math

import numpy as np
from numpy.random import Generator

from hsgmrf_genomics.sampler.compiled import PLAIN, TRANSPOSED, Floats, dgemm, inner, kernel
from hsgmrf_genomics.sampler.factor import Factor, active_evidence, held_evidence, shift, take_rows
from hsgmrf_genomics.sampler.problem import Data
from hsgmrf_genomics.sampler.state import State, Tuning, unit_variance

BATCH = 128


@kernel
def projector(data: Data, factor: Factor) -> Floats:
    """What `project_batch` needs while the active rows stay as they are."""
    k, n = factor.size[0], len(data.response)
    if len(data.gram):
        return take_rows(data.gram, factor.row[:k])
    basis, room = np.empty((n, k + 1)), len(factor.root)
    columns = take_rows(data.columns, factor.row[:k])
    dgemm((PLAIN, TRANSPOSED, k, n, k, 1.0, factor.root, room, columns, n, 0.0, basis, k + 1))
    return basis


@inner
def project_batch(
    data: Data, factor: Factor, prepared: Floats, first: int, count: int, out: Floats
) -> None:
    """Project consecutive columns into the rows of `out`, in one matrix product."""
    k, n, width = factor.size[0], len(data.response), out.shape[1]
    if k == 0:
        return
    if len(data.gram):
        root, inner_products = (factor.root, len(factor.root)), prepared[0, first:]
        sizes = (PLAIN, TRANSPOSED, k, count, k, 1.0)
        dgemm((*sizes, *root, inner_products, len(data.gram), 0.0, out, width))
    else:
        columns = data.columns[first]
        dgemm((PLAIN, PLAIN, k, count, n, 1.0, prepared, k + 1, columns, n, 0.0, out, width))


@inner
def log_evidence(precision: float, pull: float, variance: float, noise_sd: float) -> float:
    """The log likelihood of a row's prior variance, with its value integrated out."""
    inflation = 1 + precision * variance
    return 0.5 * ((pull / noise_sd) ** 2 * variance / inflation - math.log(inflation))


@inner
def draw_value(
    precision: float, pull: float, variance: float, noise_sd: float, rng: Generator
) -> float:
    spread = variance / (1 + precision * variance)
    return spread * pull + noise_sd * math.sqrt(spread) * rng.standard_normal()


@inner
def draw_below_cut(cut_angle: float, rng: Generator) -> float:
    """A half-Cauchy draw, given that it lies below the cut."""
    return math.tan(cut_angle * (1 - rng.random()))


@kernel
def update_held(
    data: Data,
    state: State,
    tuning: Tuning,
    factor: Factor,
    prepared: Floats,
    precisions: Floats,
    rng: Generator,
) -> None:
    """Also adds each free row's κ to `precisions`."""
    projections = np.empty((BATCH, factor.size[0] + 1))
    n_nodes = len(tuning.cut)
    for first in range(0, n_nodes, BATCH):
        count = min(BATCH, n_nodes - first)
        project_batch(data, factor, prepared, first, count, projections)
        _update_batch(data, state, tuning, factor, first, projections[:count], precisions, rng)


@inner
def _update_batch(
    data: Data,
    state: State,
    tuning: Tuning,
    factor: Factor,
    first: int,
    projections: Floats,
    precisions: Floats,
    rng: Generator,
) -> None:
    noise_sd = state.noise_sd[0]
    for row in range(first, first + len(projections)):
        scale, unit = state.local_scale[row], unit_variance(data, state, row)
        if factor.slot[row] >= 0:
            precisions[row] += active_evidence(factor, factor.slot[row], unit * scale**2)[0]
        elif data.free[row]:
            projection = projections[row - first]
            precision, pull = held_evidence(data, factor, row, state.value[row], projection)
            proposal = draw_below_cut(tuning.cut_angle[row], rng)
            now = log_evidence(precision, pull, unit * scale**2, noise_sd)
            then = log_evidence(precision, pull, unit * proposal**2, noise_sd)
            if rng.standard_exponential() > now - then:
                scale = proposal
            value = draw_value(precision, pull, unit * scale**2, noise_sd, rng)
            shift(data, factor, row, value - state.value[row], projection)
            state.local_scale[row], state.value[row] = scale, value
            precisions[row] += precision
