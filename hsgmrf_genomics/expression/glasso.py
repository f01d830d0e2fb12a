"""The graphical lasso (Friedman, Hastie and Tibshirani 2008), with an unpenalised diagonal."""

import numpy as np

from hsgmrf_genomics.sampler.compiled import Floats, add_scaled, dot, inner, kernel

TOLERANCE = 1e-5
_MOST_PASSES = 10_000


@kernel
def precision_path(correlation: Floats, penalties: Floats, tolerance: float) -> Floats:
    """(penalties, p, p) precision matrices. Each starts from the last, so let penalties fall."""
    p = len(correlation)
    path, slopes = np.empty((len(penalties), p, p)), np.zeros((p, p))
    fitted, residual, reach = np.eye(p), np.empty(p), 1.0
    for step, penalty in enumerate(penalties):
        # Staying within the penalty of the data keeps the fit positive definite even if the
        # correlation matrix is singular.
        shrink = min(penalty / reach, 1.0)
        reach = min(penalty, reach)
        for j in range(p):
            for k in range(p):
                fitted[j, k] = correlation[j, k] + shrink * (fitted[j, k] - correlation[j, k])
        for _ in range(_MOST_PASSES):
            change = 0.0
            for j in range(p):
                _lasso(fitted, correlation[j], slopes[j], residual, j, penalty, tolerance)
                change = max(change, _store_column(fitted, correlation[j], residual, j))
            if change < tolerance:
                break
        for j in range(p):
            diagonal = 1 / (fitted[j, j] - dot(fitted[j], slopes[j], p))
            for k in range(p):
                path[step, j, k] = diagonal if k == j else -diagonal * slopes[j, k]
    return path


@inner
def _lasso(
    fitted: Floats,
    target: Floats,
    slopes: Floats,
    residual: Floats,
    j: int,
    penalty: float,
    tolerance: float,
) -> None:
    """Regress gene j on the others by coordinate descent, leaving target - fitted @ slopes."""
    p = len(target)
    for k in range(p):
        residual[k] = target[k] - dot(fitted[k], slopes, p)
    for _ in range(_MOST_PASSES):
        largest = 0.0
        for k in range(p):
            pull = residual[k] + slopes[k]  # the diagonal of `fitted` stays 1
            new = pull - min(max(pull, -penalty), penalty)
            if k != j and new != slopes[k]:
                add_scaled(residual, fitted[k], slopes[k] - new, p)
                largest = max(largest, abs(new - slopes[k]))
                slopes[k] = new
        if largest < tolerance:
            return


@inner
def _store_column(fitted: Floats, target: Floats, residual: Floats, j: int) -> float:
    """Update gene j's fitted covariances, and return the largest change."""
    change = 0.0
    for k in range(len(target)):
        if k != j:
            new = target[k] - residual[k]
            change = max(change, abs(new - fitted[j, k]))
            fitted[j, k] = fitted[k, j] = new
    return change
