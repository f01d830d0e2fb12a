"""A graph's nodes as loci along a map, with their point-mass prior and single-locus scan."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hsgmrf_genomics.graph import DOMINANCE, Graph
from hsgmrf_genomics.model.scaling import reciprocal, standardise
from hsgmrf_genomics.model.threads import blocks, in_threads
from hsgmrf_genomics.sampler.compiled import Floats, Ints
from hsgmrf_genomics.sampler.point_mass.positions import Loci

# A QTL's effect is normal. Its sd is one of these, in standard errors of a lone locus or, for
# effects that dwarf the noise, in noise sds.
SD_IN_STANDARD_ERRORS = {4.0: 0.9, 9.0: 0.08, 25.0: 0.018}
SD_IN_NOISE_SDS = {6.0: 0.0015, 80.0: 0.0005}
# The expected number of QTL is gamma with this shape and mean. The mean is lower on a map of fewer
# than FULL_MAP widest regions, and for a binary trait, which many QTL would fit without error.
QTL_SHAPE, USUAL_QTL, FEWEST_USUAL_QTL, FULL_MAP, BINARY_SHARE = 5.0, 11.0, 1.5, 8, 0.5
# Loci at one position are told apart by their genotypes, so each keeps this share of a mean span.
LEAST_SPAN = 0.02
# Half of all QTL have a dominance effect of only this share of the additive one's scale.
SLIGHT_DOMINANCE = 0.05
# Without a limit in distance, a region may span this many times the number of loci over which
# linkage disequilibrium fades, within these bounds.
FADED_R2, FADING_LENGTHS, FEWEST_LOCI, MOST_LOCI = 0.1, 4, 64, 512
# Of `Graph.widest`, which is set for summed effects: a stretch's probability rises more slowly.
WIDER = 1.9
# A chromosome's covariance root has at most so many rows for each of a locus's columns. It is
# complete once no column's probability, times the share of its variance that is left, is greater.
ROOT_ROWS, LEAST_MISSED = 24, 2e-4


class LocusMap(NamedTuple):
    """The loci in map order. Without `Graph.loci`, each node is one."""

    names: pd.Index
    columns: Ints  # (loci, k): the nodes of each, in the order of their kinds, and then -1
    chromosome: Ints  # a run of linked neighbours
    share: Floats  # of the map if distance limits the resolution, and otherwise equal
    span: Floats  # in the graph's positions, reaching halfway to the neighbours
    is_continuous: bool  # whether a QTL may lie between the loci

    @classmethod
    @lru_cache(maxsize=2)  # each step of a fit asks for it
    def of(cls, graph: Graph) -> Self:
        locus, names = pd.factorize(graph.nodes if graph.loci is None else pd.Index(graph.loci))
        place = pd.Series(locus).groupby(locus).cumcount().to_numpy()
        columns = np.full((len(names), place.max() + 1), -1)
        columns[locus, place] = np.arange(graph.n_nodes)
        lengths = graph.gaps()
        if graph.positions is not None:
            first = columns[:, 0]
            order = np.lexsort((graph.positions[first], pd.factorize(graph.components[first])[0]))
            names, columns, locus = names[order], columns[order], np.argsort(order)[locus]
            lengths = np.ptp(graph.positions[graph.edges], axis=1)
        low, high = np.sort(locus[graph.edges], axis=1).T
        follows = np.isin(np.arange(len(names)), high[high == low + 1])
        span = np.bincount(graph.edges.ravel(), lengths.repeat(2) / 2, graph.n_nodes).astype(float)
        span, is_continuous = span[columns[:, 0]], graph.widest is not None
        share, is_single = np.ones(len(names)), columns[:, 0] < graph.n_single
        if is_continuous and span.any():
            is_alone = ~follows & ~np.append(follows[1:], False)
            share = np.where(is_alone, 1, np.maximum(span / span[is_single].mean(), LEAST_SPAN))
        if graph.pair_priors is not None:
            pairs = graph.pair_priors[columns[~is_single, 0] - graph.n_single]
            share[~is_single] = pairs * share[is_single].sum()
        return cls(
            names, columns, np.cumsum(~follows) - 1, share / share.sum(), span, is_continuous
        )

    def of_nodes(self) -> Ints:
        """Each node's locus."""
        locus, place = np.nonzero(self.columns >= 0)
        return locus[np.argsort(self.columns[locus, place])]


def ld_reach(graph: Graph, X: Floats, means: Floats) -> int:
    """How many loci a region may span, from how far linkage disequilibrium reaches in X."""
    if graph.widest:
        return 0
    first, lag = LocusMap.of(graph).columns[:, 0], FEWEST_LOCI // FADING_LENGTHS
    first = first[first < graph.n_single]
    while lag < min(MOST_LOCI // FADING_LENGTHS, len(first)):
        starts = np.linspace(0, len(first) - lag - 1, 200).astype(int)
        left, right = (X[:, first[at]] - means[first[at]] for at in (starts, starts + lag))
        squares = (left**2).sum(axis=0) * (right**2).sum(axis=0)
        if np.mean((left * right).sum(axis=0) ** 2 * reciprocal(squares)) < FADED_R2:
            break
        lag *= 2
    return FADING_LENGTHS * lag


def locus_widths(graph: Graph, loci: LocusMap, reach: int, widest: float | None = None) -> Floats:
    """Each locus's width as a share of the widest region. `reach` is that of `ld_reach`."""
    if widest := widest or (graph.widest and WIDER * graph.widest):
        return loci.span / widest
    return (loci.columns[:, 0] < graph.n_single) / reach


def root_along_map(graph: Graph, X: Floats, inclusion: Floats, jobs: int) -> Floats:
    """A `covariance_root` of few rows, for columns of one chromosome.

    It is a Cholesky factor that takes the likeliest loci first, so it is exact for each of those
    with any other. A last row completes every column's own variance.
    """
    loci = LocusMap.of(graph)
    chromosome, most = loci.chromosome[loci.of_nodes()], ROOT_ROWS * loci.columns.shape[1]
    root = np.zeros((min(most, len(X), np.bincount(chromosome).max()) + 1, X.shape[1]), np.float32)

    def factorise(nodes: Ints) -> int:
        own = np.empty((len(nodes), len(X)), np.float32)
        for part in blocks(len(nodes)):
            own[part] = standardise(X[:, nodes[part]])[0].T / (len(X) - 1) ** 0.5
        rows, left = (
            np.zeros((len(root), len(nodes)), np.float32),
            np.where(own.any(axis=1), 1.0, 0),
        )
        for count in range(len(root)):
            missed = inclusion[nodes] * left
            if count + 1 == len(root) or missed[best := missed.argmax()] < LEAST_MISSED:
                break
            rows[count] = (own @ own[best] - rows[:, best] @ rows) / left[best] ** 0.5
            left = np.maximum(left - rows[count] ** 2, 0)
        rows[-1] = np.sqrt(left)
        root[:, nodes] = rows.astype(np.float16)  # finer than the draws tell, and half the file
        return count

    by_chromosome = pd.Series(chromosome).groupby(chromosome).indices.values()
    return root[[*range(max(in_threads(factorise, by_chromosome, jobs))), -1]]


def point_mass_prior(
    graph: Graph, squares: Floats, x_sd: Floats, reach: int, n: int, binary: bool
) -> Loci:
    """`squares` are those of the n samples' standardised predictors, as the sampler sees them."""
    loci = LocusMap.of(graph)
    length = locus_widths(graph, loci, reach).sum()
    usual = max(
        USUAL_QTL * min(length / FULL_MAP, 1) * (BINARY_SHARE if binary else 1), FEWEST_USUAL_QTL
    )
    # Selective genotyping stretches columns, which must not narrow the prior.
    squares = np.minimum(squares, n)
    error = np.median(squares[squares > 0]) ** -0.5 if squares.any() else 1.0
    sizes = {size * error: weight for size, weight in SD_IN_STANDARD_ERRORS.items()}
    if not binary:  # a probit effect that large would only separate the outcomes
        sizes |= SD_IN_NOISE_SDS
    patterns, k = np.ones((1, graph.n_nodes)), loci.columns.shape[1]
    if graph.alternatives is not None:
        # Founders are alike in the trait's units, and between them have one QTL's effect.
        typical = np.median(x_sd[x_sd > 0]) if x_sd.any() else 1.0
        patterns[0] = np.maximum(x_sd / typical, 1e-6) * min(1, (2 / k) ** 0.5)
        patterns[0, graph.n_single :] = 1
    elif graph.kinds is not None and DOMINANCE in graph.kinds:
        patterns = np.vstack([np.where(graph.kinds == DOMINANCE, SLIGHT_DOMINANCE, 1), patterns])
    share = loci.share * ((x_sd[loci.columns] > 0) & (loci.columns >= 0)).any(axis=1)
    return Loci(
        columns=loci.columns,
        n_columns=(loci.columns >= 0).sum(axis=1),
        share=share / max(share.sum(), 1e-300),
        effect_sd=np.kron(np.array([*sizes])[:, None], patterns),
        class_weight=np.repeat([*sizes.values()], len(patterns))
        / sum(sizes.values())
        / len(patterns),
        shape=QTL_SHAPE,
        rate=QTL_SHAPE / usual,
    )


LOCI_AT_ONCE = 128
# A locus's columns may be dependent, as founders' probabilities are. Directions with less than this
# share of a standardised column's squares are rounding.
NEGLIGIBLE = 1e-9


def single_locus_lod(X: Floats, y: Floats, columns: Ints) -> Floats:
    """For each column of X, the LOD score of its locus alone (Haley and Knott 1992).

    X and y are standardised and whitened, with the covariates projected out. `columns` has a row
    for each locus: its columns of X, and then -1.
    """
    n, present = len(y), columns >= 0
    scores, explained = (y @ X)[columns] * present, np.empty(len(columns))
    for first in range(0, len(columns), LOCI_AT_ONCE):
        part = slice(first, first + LOCI_AT_ONCE)
        blocks = X.T[columns[part]] * present[part, :, None]
        squares, axes = np.linalg.eigh(blocks @ blocks.swapaxes(1, 2))
        along = np.einsum("lij,li->lj", axes, scores[part])
        explained[part] = (along**2 / np.where(squares > NEGLIGIBLE * n, squares, np.inf)).sum(1)
    lod = -n / 2 * np.log10(np.maximum(1 - explained / (y @ y), NEGLIGIBLE))
    by_column = np.empty(X.shape[1])
    by_column[columns[present]] = lod[np.nonzero(present)[0]]
    return by_column
