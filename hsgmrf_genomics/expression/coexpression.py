"""The estimated graph: a forest of correlations, or the paper's graphical lasso in clusters."""

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import betainccinv

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.expression import r_engine
from hsgmrf_genomics.expression.glasso import (
    N_FOLDS,
    TOLERANCE,
    Task,
    cross_validated_precisions,
    precision_edges,
    precision_path,
    unit_profiles,
)
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model.priors import PRIORS, settle_signs
from hsgmrf_genomics.model.threads import one_blas_thread
from hsgmrf_genomics.options import ExpressionOptions
from hsgmrf_genomics.sampler.compiled import Floats, Ints

FOREST = "forest"
_FALSE_EDGES = 0.5
# The modules prior finds its own clusters within a tree. Other priors pull a whole tree together.
_MOST_IN_A_WHOLE_TREE, _MOST_IN_A_CLUSTER = 40, 20
_FEWEST_SAMPLES = 2 * N_FOLDS
_CORRELATIONS_AT_ONCE = 4_000_000


class Engine(NamedTuple):
    """`partition` labels the genes that may share a cluster; `precisions` fits the clusters."""

    partition: Callable[[Floats], Ints]
    precisions: Callable[[Sequence[Floats]], list[Floats]]
    in_words: str


def _own_paths(tasks: Sequence[Task]) -> list[Floats]:
    return [precision_path(*task, TOLERANCE) for task in tasks]


ENGINES = {
    "python": Engine(
        lambda profiles: np.zeros(len(profiles), np.int64),
        partial(cross_validated_precisions, solve=_own_paths),
        "a cross-validated graphical lasso",
    ),
    "r": Engine(
        partial(r_engine.mclust_labels, packages=["glasso"]),
        partial(cross_validated_precisions, solve=r_engine.glasso_paths),
        "mclust, then R's glasso under cross-validation",
    ),
    "cvglasso": Engine(
        partial(r_engine.mclust_labels, packages=["CVglasso"]),
        r_engine.cvglasso_precisions,
        "mclust, then CVglasso",
    ),
}


@dataclass(frozen=True)
class Coexpression:
    """How to estimate a graph from expression; see `analyze_expression` for the settings."""

    engine: str = FOREST
    min_correlation: float | None = None
    max_cluster_size: int | None = None

    def __post_init__(self) -> None:
        if self.engine not in (engines := [FOREST, *ENGINES]):
            raise InputError(
                f"There is no engine {self.engine!r}. Choose from {', '.join(engines)}."
            )
        if self.min_correlation is not None and not 0 < self.min_correlation < 1:
            raise InputError(
                f"The least correlation must be between 0 and 1, not {self.min_correlation}."
            )
        size = self.max_cluster_size
        if size is not None and (not isinstance(size, numbers.Integral) or size < 2):
            raise InputError(
                f"The largest cluster size must be a whole number from 2 up, not {size!r}."
            )

    @classmethod
    def of(cls, asked: ExpressionOptions) -> Self:
        """A setting of the paper's recipe chooses that recipe."""
        size, is_tuned = asked.max_cluster_size, asked.min_correlation is not None
        engine = asked.engine or ("python" if is_tuned or size is not None else FOREST)
        if size is None and engine == FOREST and not PRIORS[asked.prior].has_modules:
            size = _MOST_IN_A_WHOLE_TREE
        return cls(engine, asked.min_correlation, size)

    def graph(self, expression: pd.DataFrame) -> Graph:
        """The graph of a (samples, genes) table, with the signs of the correlations."""
        if len(expression) < _FEWEST_SAMPLES:
            raise InputError(
                f"Estimating a graph takes {_FEWEST_SAMPLES} samples or more, but there are "
                f"{len(expression)}. Give a known network instead."
            )
        values = expression.to_numpy()
        with one_blas_thread():
            profiles = unit_profiles(values)
            if self.engine == FOREST:
                edges = correlation_forest(profiles, self.min_correlation, self.max_cluster_size)
            else:
                edges = self._glasso_edges(values, profiles)
        graph = Graph.from_edges(edges.tolist(), len(profiles))
        return settle_signs(graph.named(expression.columns), "correlation", profiles.T)

    def in_words(self) -> str:
        least, size = self.min_correlation, self.max_cluster_size
        links = "significant correlations" if least is None else f"correlations from {least:g} up"
        if self.engine == FOREST:
            limit = "" if size is None else f", in trees of at most {size} genes"
            how = f"as the maximum spanning forest of their {links}{limit}"
        else:
            joined = (
                f"by {links}" if least is None else f"at a mean correlation of {least:g} or more"
            )
            how = (
                f"with the {self.engine} engine: {ENGINES[self.engine].in_words}, in clusters of "
                f"at most {size or _MOST_IN_A_CLUSTER} genes joined {joined}"
            )
        return f"The graph was estimated from the expression values {how}."

    def left_out(self) -> dict[str, list[str]]:
        return {}

    def _glasso_edges(self, values: Floats, profiles: Floats) -> Ints:
        edges, varying = [np.empty((0, 2), np.int64)], np.flatnonzero(profiles.any(axis=1))
        if len(varying) < 2:
            return edges[0]
        labels = ENGINES[self.engine].partition(profiles[varying])
        clusters = [
            part[members]
            for part in (varying[labels == label] for label in np.unique(labels))
            for members in self._clusters(profiles[part])
        ]
        precisions = ENGINES[self.engine].precisions([values[:, each] for each in clusters])
        for members, precision in zip(clusters, precisions, strict=True):
            edges.append(members[precision_edges(precision)])
        return np.vstack(edges)

    def _clusters(self, profiles: Floats) -> list[Ints]:
        size = self.max_cluster_size or _MOST_IN_A_CLUSTER
        if self.min_correlation is not None:
            return tight_clusters(profiles, self.min_correlation, size)
        trees = Graph.from_edges(correlation_forest(profiles, None, size).tolist(), len(profiles))
        return _shared_labels(trees.components)


def correlation_forest(profiles: Floats, least: float | None, max_size: int | None) -> Ints:
    """The edges of the maximum spanning forest of the correlations' sizes, from `least` up.

    By default `least` is what unrelated genes pass half a time among all pairs. An edge that would
    take a tree past `max_size` is left out.
    """
    p, n = profiles.shape
    if least is None:  # the square of a chance correlation has a beta distribution
        least = np.sqrt(betainccinv(0.5, n / 2 - 1, _FALSE_EDGES / max(p * (p - 1) / 2, 1)))
    forest, step = sparse.csr_matrix((p, p)), max(_CORRELATIONS_AT_ONCE // p, 1)
    for first in range(0, p, step):
        block = np.abs(profiles[first : first + step] @ profiles[first:].T)
        left, right = np.nonzero(np.triu(block >= least, 1))
        offered = sparse.csr_matrix((2 - block[left, right], (first + left, first + right)), (p, p))
        forest = minimum_spanning_tree(forest + offered)
    links, trees, edges = forest.tocoo(), DisjointSet(range(p)), []
    for left, right in np.transpose(links.coords)[np.argsort(links.data, kind="stable")].tolist():
        if trees.subset_size(left) + trees.subset_size(right) <= (max_size or p):
            trees.merge(left, right)
            edges.append((left, right))
    return np.array(edges, np.int64).reshape(-1, 2)


def _shared_labels(label: Ints) -> list[Ints]:
    return [np.flatnonzero(label == each) for each in np.flatnonzero(np.bincount(label) > 1)]


def tight_clusters(profiles: Floats, min_correlation: float, max_size: int) -> list[Ints]:
    """Average linkage on correlation of either sign. Genes that join no cluster are left out.

    The mean correlation between two clusters is the dot product of their mean profiles, so only
    those are kept. A merge never brings a third cluster closer, so all pairs of mutual nearest
    neighbours can merge at once.
    """
    centres, size = profiles.copy(), np.ones(len(profiles), int)
    label, nearest, closeness = np.arange(len(size)), np.zeros_like(size), np.zeros(len(size))
    growing = stale = np.arange(len(size))
    while len(growing) > 1:
        nearest[stale], closeness[stale] = _nearest(centres, size, stale, growing, max_size)
        growing = growing[closeness[growing] >= min_correlation]
        if not len(growing):
            break
        kept = _mutual(growing, nearest, closeness)
        absorbed = nearest[kept]
        for into, other in zip(kept, absorbed, strict=True):
            share = size[other] / (size[into] + size[other])
            aligned = np.sign(centres[into] @ centres[other]) * centres[other]
            centres[into] += share * (aligned - centres[into])
            size[into] += size[other]
            label[label == other] = into
        growing = np.setdiff1d(growing, absorbed)
        changed = np.concatenate([kept, absorbed])
        stale = growing[np.isin(nearest[growing], changed)]
    return _shared_labels(label)


def _nearest(
    centres: Floats, size: Ints, asking: Ints, candidates: Ints, max_size: int
) -> tuple[Ints, Floats]:
    """For each asking cluster, the closest candidate that it has room for, and how close."""
    nearest, closeness = np.empty_like(asking), np.empty(len(asking))
    others, step = centres[candidates].T, max(_CORRELATIONS_AT_ONCE // len(candidates), 1)
    for first in range(0, len(asking), step):
        part = slice(first, first + step)
        rows = asking[part]
        block = centres[rows] @ others
        np.abs(block, out=block)
        if size[candidates].max() + size[rows].max() > max_size:
            block[size[candidates] > max_size - size[rows, None]] = 0
        block[np.arange(len(rows)), np.searchsorted(candidates, rows)] = 0
        best = block.argmax(axis=1)
        nearest[part], closeness[part] = candidates[best], block[np.arange(len(rows)), best]
    return nearest, closeness


def _mutual(growing: Ints, nearest: Ints, closeness: Floats) -> Ints:
    """One of each pair of mutual nearest neighbours."""
    partner = nearest[growing]
    found = growing[(nearest[partner] == growing) & (growing < partner)]
    # Rounding can turn a tie among copies of a gene into a ring with no mutual pair.
    return found if len(found) else growing[[closeness[growing].argmax()]]
