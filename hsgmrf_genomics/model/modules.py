"""The modules prior: its candidates and their weights, and the modules that a fit reports."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model.convergence import ess_and_rhat
from hsgmrf_genomics.model.posterior import LEAST_INCLUSION, Posterior, credible_interval
from hsgmrf_genomics.model.regions.windows import (
    LEAST_CORRELATION,
    Line,
    mean_correlation,
    nested_clusters,
    running_sums,
    signed_adjacency,
)
from hsgmrf_genomics.sampler.compiled import Floats, Ints
from hsgmrf_genomics.sampler.graphs import SparseRows, most_alike
from hsgmrf_genomics.sampler.modules import Modules

# These bound the work of a sweep. A larger cluster is no candidate, though its parts are.
MOST_GENES, MOST_MODULES = 200, 100
SUBSTITUTES = 12
# The strength of an edge between uncorrelated genes, which only a known network has.
LEAST_STRENGTH = 0.2
SIZE_POWER = 0.25
# A gene's effect is Student's t, on a scale of about this many standard errors.
SLAB_DEGREES, SCALE_SHAPE, SCALE = 3.0, 2.0, 1.5
LOADING_SD, ABSENCE = 0.8, 0.1
LEAST_JUDGED = 0.2
_EVIDENCE = ["effect", "lower", "upper", "probability", "variance_explained"]


def candidates(graph: Graph, root: Floats) -> tuple[Line, Floats]:
    """The graph's nested clusters, and their weights. `root` is the posterior's covariance_root.

    Cut all edges below some strength, and the graph falls into clusters. A cluster's weight is the
    range of cuts that give it, so one that stands apart outweighs its arbitrary parts and unions.
    """
    correlation = np.abs([root[:, left] @ root[:, right] for left, right in graph.edges])
    strength = LEAST_STRENGTH + (1 - LEAST_STRENGTH) * np.minimum(correlation, 1, dtype=float)
    strength *= graph.weights / graph.weights.max(initial=0)
    distance = sparse.csr_matrix((2 - strength, tuple(graph.edges.T)), (graph.n_nodes,) * 2)
    forest = minimum_spanning_tree(distance).tocoo()
    line, parent = nested_clusters(forest, signed_adjacency(graph))
    formed = np.concatenate([np.ones(graph.n_nodes), 2 - np.sort(forest.data), [0]])
    cuts, size = formed[:-1] - formed[parent], line.stop - line.start
    kept = (cuts > 0) & (size <= MOST_GENES)
    weight = cuts * size**SIZE_POWER
    return line._replace(start=line.start[kept], stop=line.stop[kept]), weight[kept]


def module_prior(graph: Graph, columns: Floats, root: Floats, n: int) -> Modules:
    """`columns` are the regression's. A candidate whose genes do not vary is left out."""
    line, weight = candidates(graph, root)
    sums = running_sums(columns[line.nodes].T * line.orientation)
    summed = sums[line.stop] - sums[line.start]
    squares = np.append(0, np.einsum("ij,ij->i", columns, columns)[line.nodes].cumsum())
    # Signs that the data contradict can cancel the sum.
    length = np.sqrt(np.maximum((summed**2).sum(axis=1), squares[line.stop] - squares[line.start]))
    kept = np.flatnonzero(length > 1e-3)
    start, stop, share = line.start[kept], line.stop[kept], weight[kept] / weight[kept].sum()
    return Modules(
        genes=line.nodes,
        orientation=line.orientation,
        start=start,
        stop=stop,
        share=share,
        unit=(stop - start) / length[kept],
        substitutes=SparseRows.of(most_alike(summed[kept], np.arange(len(kept)), SUBSTITUTES)),
        count_odds=count_odds(share, mean_modules(n, len(columns)), min(n, MOST_MODULES)),
        slab_degrees=SLAB_DEGREES,
        scale_shape=SCALE_SHAPE,
        scale_rate=SCALE_SHAPE / SCALE**2,
        loading_sd=LOADING_SD,
        absence=ABSENCE,
    )


def mean_modules(n: int, p: int) -> float:
    """The prior's. Among few genes, more would make members of all. Where genes far outnumber
    samples, more would only fit the noise.
    """
    return min((p / 20) ** 2, 10 + 50 * n / p)


def count_odds(share: Floats, mean: float, most: int) -> Floats:
    """Those that make the number of modules geometric, up to `most`.

    The products of the shares over all sets of one size follow from those of the size before.
    """
    odds, before = np.zeros(len(share) + 1), np.ones(len(share))
    for count in range(min(most, len(share))):
        sums = np.cumsum(share * before)
        odds[count] = mean / (mean + 1) / sums[-1]
        before = np.append(0, sums[:-1] / sums[-1])
    return odds


def diagnose_modules(draws: Floats, columns: Ints) -> tuple[Floats, Floats]:
    """A gene that seldom has an effect gives too little to judge, and gets the noise's figures."""
    often = (draws != 0).mean(axis=(0, 1))[columns] >= LEAST_JUDGED
    ess, rhat = (np.full(len(columns), each[0]) for each in ess_and_rhat(draws[..., -1:]))
    ess[often], rhat[often] = ess_and_rhat(draws, columns[often])
    return ess, rhat


def find_modules(posterior: Posterior, level: float) -> pd.DataFrame:
    """Disjoint sets of genes that each hold an effect with a probability of `level` or more.

    A module is linked genes that more likely than not have effects. Where the data cannot choose
    among close genes, it is the smallest tight cluster that reaches the level.
    """
    line, _ = candidates(posterior.graph, posterior.covariance_root)
    is_taken = np.zeros(len(line.nodes), bool)
    orientation, rows = line.orientation[np.argsort(line.nodes)], []
    for genes in [*_likely_sets(posterior), *_tight_clusters(posterior, line, level)]:
        if is_taken[genes].any():
            continue
        if (chance := posterior.draws_of(genes).any(axis=1).mean()) >= level:
            is_taken[genes] = True
            rows.append(_describe(posterior, genes, orientation[genes], level, chance))
    table = pd.DataFrame(rows, columns=["first", "last", "peak", "members", *_EVIDENCE])
    return table.astype(dict.fromkeys(_EVIDENCE, float))


def _likely_sets(posterior: Posterior) -> list[Ints]:
    likely = np.flatnonzero(posterior.inclusion > LEAST_INCLUSION)
    count, label = connected_components(posterior.graph.adjacency()[likely][:, likely])
    return [likely[label == each] for each in range(count)]


def _tight_clusters(posterior: Posterior, line: Line, level: float) -> list[Ints]:
    """Those that may reach the level, the smallest first."""
    expected = np.append(0, posterior.inclusion[line.nodes].cumsum())
    promising = expected[line.stop] - expected[line.start] >= level
    start, stop = line.start[promising], line.stop[promising]
    tight = mean_correlation(posterior, line, start, stop) >= LEAST_CORRELATION
    clusters = (np.sort(line.nodes[a:b]) for a, b in zip(start[tight], stop[tight], strict=True))
    return sorted(clusters, key=len)


def _describe(
    posterior: Posterior, genes: Ints, orientation: Floats, level: float, probability: float
) -> tuple[object, ...]:
    names, draws = posterior.graph.nodes[genes], posterior.draws_of(genes)
    peak = np.abs(posterior.mean * posterior.x_sd)[genes].argmax()
    summed = draws @ (orientation * orientation[peak])
    bounds = credible_interval(summed[:, None], level, "equal-tailed")[0]
    evidence = summed.mean(), *bounds, probability, posterior.variance_explained(genes)
    return names[0], names[-1], names[peak], tuple(names), *evidence
