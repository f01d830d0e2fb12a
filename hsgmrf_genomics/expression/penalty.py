"""Choose the graphical lasso's penalty in each cluster by cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hsgmrf_genomics.expression.clusters import unit_profiles
from hsgmrf_genomics.sampler.compiled import Floats, Ints

# CVglasso's defaults, so that all engines search the same grid.
N_FOLDS, _N_PENALTIES, _SMALLEST_RATIO = 5, 10, 0.01


class Task(NamedTuple):
    correlation: Floats
    penalties: Floats


Solver = Callable[[Sequence[Task]], Iterable[Floats]]
"""Gives the (penalties, p, p) precision matrices of each task."""


def cross_validated_precisions(clusters: Sequence[Floats], solve: Solver) -> list[Floats]:
    """The precision matrix of each (samples, genes) cluster, at the penalty that predicts best."""
    if not clusters:
        return []
    # Every fifth sample, so that the graph does not depend on a seed.
    fold = np.arange(len(clusters[0])) % N_FOLDS
    paths = iter(solve([task for values in clusters for task in _tasks(values, fold)]))
    precisions = []
    for values in clusters:
        losses = [_held_out_loss(values, fold == k, next(paths)) for k in range(N_FOLDS)]
        precisions.append(next(paths)[np.sum(losses, axis=0).argmin()])
    return precisions


def precision_edges(precision: Floats) -> Ints:
    """Pairs that are non-zero on both sides of the diagonal, which solvers leave unequal."""
    return np.argwhere(np.triu((precision != 0) & (precision.T != 0), 1))


def _tasks(values: Floats, fold: Ints) -> list[Task]:
    """A task for each fold's training samples, then one for all samples."""
    whole = _correlation(values)
    largest = np.abs(np.triu(whole, 1)).max()
    penalties = largest * np.geomspace(1, _SMALLEST_RATIO, _N_PENALTIES)
    training = [_correlation(values[fold != k]) for k in range(N_FOLDS)]
    return [Task(correlation, penalties) for correlation in (*training, whole)]


def _correlation(values: Floats) -> Floats:
    profiles = unit_profiles(values)
    correlation = profiles @ profiles.T
    np.fill_diagonal(correlation, 1)
    return correlation


def _held_out_loss(values: Floats, held_out: np.ndarray, path: Floats) -> Floats:
    """Minus twice the Gaussian log likelihood of the held-out samples, at each penalty."""
    training = values[~held_out]
    spread = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), np.inf)
    scores = (values[held_out] - training.mean(axis=0)) / spread
    return (
        np.einsum("lij,ij->l", path, scores.T @ scores) - len(scores) * np.linalg.slogdet(path)[1]
    )
