"""The Gaussian posterior of the active rows given the held ones, kept up to date in O(k²).

With k active rows, columns Z and prior variances ψ (in units of the noise variance), the
posterior covariance is σ²·RRᵀ = σ²(ZᵀZ + diag(1/ψ))⁻¹ and the mean is R·score. Updating the
square root R loses half as many digits as updating the inverse would.
"""

import math
from typing import NamedTuple

import numpy as np

from hsgmrf_genomics.sampler.compiled import (
    LOWER,
    PLAIN,
    TRANSPOSED,
    Floats,
    Ints,
    add_scaled,
    cholesky,
    dgemv,
    dger,
    dot,
    dsyrk,
    dtrtri,
    inner,
    kernel,
)
from hsgmrf_genomics.sampler.problem import Data


class Factor(NamedTuple):
    size: Ints  # one element: k
    row: Ints  # the active row in each slot
    slot: Ints  # of each row, or -1
    root: Floats  # R, in the leading k by k block
    score: Floats
    residual: Floats  # the response less the held rows' part
    projection: Floats  # RᵀZᵀz for the held column z that was last examined
    scratch: Floats


@kernel
def active_gram(data: Data, active: Ints) -> Floats:
    """The upper triangle of the active columns' Gram matrix."""
    k, n = len(active), len(data.response)
    gram = np.zeros((k + 1, k + 1))
    if len(data.gram):
        for i in range(k):
            for j in range(i, k):
                gram[i, j] = data.gram[active[i], active[j]]
    else:
        dsyrk((LOWER, TRANSPOSED, k, n, 1.0, take_rows(data.columns, active), n, 0.0, gram, k + 1))
    return gram


@kernel
def take_rows(matrix: Floats, rows: Ints) -> Floats:
    taken = np.empty((len(rows), matrix.shape[1]))
    for i in range(len(rows)):
        for j in range(matrix.shape[1]):
            taken[i, j] = matrix[rows[i], j]
    return taken


@kernel
def factorise_precision(gram: Floats, variance: Floats, out: Floats) -> bool:
    k = len(variance)
    for i in range(k):
        for j in range(k):
            out[i, j] = gram[i, j]
        out[i, i] += 1 / variance[i]
    return cholesky(out, k)


@kernel
def new_factor(
    data: Data, active: Ints, gram: Floats, variance: Floats, residual: Floats, room: int
) -> Factor:
    """A factor with space for `room` active rows."""
    k = len(active)
    factor = Factor(
        np.full(1, k),
        np.empty(room, np.int64),
        np.full(len(data.term), -1),
        np.empty((room, room)),
        np.empty(room),
        residual,
        np.empty(room),
        np.empty(room),
    )
    if not factorise_precision(gram, variance, factor.root):
        raise FloatingPointError("The predictors fit the trait beyond floating-point precision.")
    dtrtri((LOWER, PLAIN, k, factor.root, room, np.zeros(1, np.intc)))
    for i in range(k):
        factor.row[i], factor.slot[active[i]] = active[i], i
        factor.scratch[i] = dot(data.columns[active[i]], residual, len(residual))
    times_root(factor, PLAIN, factor.scratch, factor.score)
    return factor


@inner
def times_root(factor: Factor, side: np.uint8, vector: Floats, out: Floats) -> None:
    """out = Rᵀ·vector for PLAIN and R·vector for TRANSPOSED, as Fortran sees R transposed."""
    k = factor.size[0]
    dgemv((side, k, k, 1.0, factor.root, len(factor.root), vector, 1, 0.0, out, 1))


@inner
def project(data: Data, factor: Factor, row: int) -> None:
    for i in range(factor.size[0]):
        if len(data.gram):
            factor.scratch[i] = data.gram[row, factor.row[i]]
        else:
            other = data.columns[factor.row[i]]
            factor.scratch[i] = dot(data.columns[row], other, len(other))
    times_root(factor, PLAIN, factor.scratch, factor.projection)


@inner
def held_evidence(
    data: Data, factor: Factor, row: int, value: float, projection: Floats
) -> tuple[float, float]:
    """κ and η: the row's log likelihood is (η·value - κ·value²/2) / σ², active rows integrated."""
    k = factor.size[0]
    precision = max(data.squares[row] - dot(projection, projection, k), 0.0)
    pull = dot(data.columns[row], factor.residual, len(factor.residual))
    return precision, pull - dot(projection, factor.score, k) + precision * value


@inner
def active_evidence(factor: Factor, slot: int, variance: float) -> tuple[float, float]:
    """κ and η as in `held_evidence`, for an active row with this prior variance."""
    k, own = factor.size[0], factor.root[slot]
    spread = dot(own, own, k)
    return max(1 / spread - 1 / variance, 0.0), dot(own, factor.score, k) / spread


@inner
def shift(data: Data, factor: Factor, column: int, step: float, projection: Floats) -> None:
    """Account for a step along a held column."""
    add_scaled(factor.residual, data.columns[column], -step, len(factor.residual))
    add_scaled(factor.score, projection, -step, factor.size[0])


@inner
def insert(factor: Factor, row: int, precision: float, pull: float) -> None:
    """Make active the row just projected. `precision` includes its prior's."""
    k, sd = factor.size[0], 1 / math.sqrt(precision)
    times_root(factor, TRANSPOSED, factor.projection, factor.scratch)
    for i in range(k):
        factor.root[i, k], factor.root[k, i] = -sd * factor.scratch[i], 0.0
    factor.root[k, k], factor.score[k] = sd, sd * pull
    factor.row[k], factor.slot[row], factor.size[0] = row, k, k + 1


@inner
def rescale(factor: Factor, slot: int, precision: float) -> None:
    """Give an active row a new posterior precision, by a change of its prior."""
    spread = _aim_along(factor, slot)
    _squeeze(factor, (1 - 1 / math.sqrt(precision * spread)) / spread)


@inner
def remove(factor: Factor, slot: int) -> None:
    """Hold an active row at zero. A reflection moves all of its spread into the last column."""
    last, axis = factor.size[0] - 1, factor.projection
    length = math.sqrt(_aim_along(factor, slot))
    axis[last] += math.copysign(length, axis[last])
    _squeeze(factor, 1 / (length * abs(axis[last])))
    for j in range(last):
        factor.root[slot, j] = factor.root[last, j]
    leaving, factor.row[slot] = factor.row[slot], factor.row[last]
    factor.slot[factor.row[slot]] = slot
    factor.slot[leaving], factor.size[0] = -1, last


@inner
def _aim_along(factor: Factor, slot: int) -> float:
    for j in range(factor.size[0]):
        factor.projection[j] = factor.root[slot, j]
    return dot(factor.projection, factor.projection, factor.size[0])


@inner
def _squeeze(factor: Factor, amount: float) -> None:
    """Multiply R and the score by I - amount·uuᵀ, where u is in `projection`."""
    k, axis = factor.size[0], factor.projection
    times_root(factor, TRANSPOSED, axis, factor.scratch)
    dger((k, k, -amount, axis, 1, factor.scratch, 1, factor.root, len(factor.root)))
    add_scaled(factor.score, axis, -amount * dot(axis, factor.score, k), k)
