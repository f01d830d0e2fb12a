"""M⁻¹ = (I + Σ x xᵀ)⁻¹ over the included columns x, kept up to date as they come and go.

It is the identity less a list of rank-one terms while that list is short, and then a full matrix.
So a product costs about n · min(included, n), however many columns are included.
"""

from typing import NamedTuple

import numpy as np

from hsgmrf_genomics.sampler.compiled import Floats, Ints, add_scaled, dger, dot, inner, kernel
from hsgmrf_genomics.sampler.rivals.regression import add_rows, multiply

FULL = -1


class Inverse(NamedTuple):
    length: Ints  # one element: the terms in the list, or FULL
    vectors: Floats  # (capacity, n)
    factors: Floats  # a term is factor · vector vectorᵀ
    full: Floats  # (n, n)
    solved: Floats  # M⁻¹y
    squares: Floats  # one element: yᵀM⁻¹y
    scratch: Floats


@kernel
def new_inverse(n: int) -> Inverse:
    capacity = n // 2 + 1
    terms = np.empty((capacity, n)), np.empty(capacity)
    return Inverse(
        np.zeros(1, np.int64), *terms, np.empty((n, n)), np.empty(n), np.empty(1), np.empty(n)
    )


@inner
def clear(inverse: Inverse, response: Floats) -> None:
    """Leave no column included."""
    inverse.length[0], inverse.solved[:] = 0, 0.0
    add_scaled(inverse.solved, response, 1.0, len(response))
    inverse.squares[0] = dot(response, response, len(response))


@inner
def solve(inverse: Inverse, column: Floats, out: Floats) -> None:
    """out = M⁻¹ column"""
    n, count = len(column), inverse.length[0]
    if count == FULL:
        multiply(inverse.full, n, column, out)
        return
    multiply(inverse.vectors, count, column, inverse.scratch)
    for term in range(count):
        inverse.scratch[term] *= -inverse.factors[term]
    for i in range(n):
        out[i] = column[i]
    add_rows(out, inverse.vectors, count, inverse.scratch)


@inner
def quadratic(inverse: Inverse, column: Floats) -> float:
    """columnᵀ M⁻¹ column"""
    n, count = len(column), inverse.length[0]
    if count == FULL:
        multiply(inverse.full, n, column, inverse.scratch)
        return dot(column, inverse.scratch, n)
    multiply(inverse.vectors, count, column, inverse.scratch)
    total = dot(column, column, n)
    for term in range(count):
        total -= inverse.factors[term] * inverse.scratch[term] ** 2
    return total


@inner
def update(inverse: Inverse, column: Floats, solved: Floats, change: float) -> None:
    """Add the column (change = 1) or remove it (-1). `solved` is M⁻¹ column."""
    n = len(column)
    factor, pull = change / (1 + change * dot(column, solved, n)), dot(column, inverse.solved, n)
    add_scaled(inverse.solved, solved, -factor * pull, n)
    inverse.squares[0] -= factor * pull**2
    if inverse.length[0] == len(inverse.factors):
        _multiply_out(inverse)
    count = inverse.length[0]
    if count == FULL:
        dger((n, n, -factor, solved, 1, solved, 1, inverse.full, n))
        return
    for i in range(n):
        inverse.vectors[count, i] = solved[i]
    inverse.factors[count], inverse.length[0] = factor, count + 1


@inner
def _multiply_out(inverse: Inverse) -> None:
    n = len(inverse.full)
    for i in range(n):
        inverse.full[i, :] = 0.0
        inverse.full[i, i] = 1.0
    for term, vector in enumerate(inverse.vectors):
        dger((n, n, -inverse.factors[term], vector, 1, vector, 1, inverse.full, n))
    inverse.length[0] = FULL
