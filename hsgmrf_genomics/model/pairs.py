"""Products of two loci in a fit: their place in its graph, and the pairs of stretches they show."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model.posterior import Posterior
from hsgmrf_genomics.sampler.compiled import Floats, Ints

# A stretch leaves out one of these shares of the draws on each side: the most that the level lets.
TRIMS = (0.015, 0.008, 0.003)
# In widest regions, how far from its peak a pair is followed.
REACH = 0.7
LEAST_PROBABILITY = 0.02


def with_products(graph: Graph, products: pd.DataFrame) -> Graph:
    """`products` has their name, pair, kind, prior and cluster, and a cluster's come together."""
    count, first = len(products), np.flatnonzero(~products["pair"].duplicated())
    cluster = products["cluster"].to_numpy()[first]
    # A path through each cluster lets it be judged as a chromosome is.
    path = graph.n_nodes + np.column_stack([first[:-1], first[1:]])[cluster[:-1] == cluster[1:]]
    added = {
        "positions": np.zeros(count),
        "node_scales": np.ones(count),
        "loci": products["pair"].to_numpy(object),
        "kinds": products["kind"].to_numpy(object),
    }
    by_node: dict[str, Any] = {
        name: np.append(own, more)
        for name, more in added.items()
        if (own := getattr(graph, name)) is not None
    }
    return replace(
        graph,
        nodes=graph.nodes.append(pd.Index(products["name"])),
        edges=np.vstack([graph.edges, path]),
        signs=np.append(graph.signs, np.ones(len(path), np.int64)),
        weights=np.append(graph.weights, np.ones(len(path))),
        pair_priors=products["prior"].to_numpy(float),
        **by_node,
    )


def of_single_loci(posterior: Posterior) -> Posterior:
    """Without the products, for regions and summaries. It cannot predict."""
    graph, p = posterior.graph, posterior.graph.n_single
    if p == graph.n_nodes:
        return posterior
    kept = graph.edges.max(axis=1) < p
    by_node = {name: getattr(graph, name) for name in ("positions", "node_scales", "loci", "kinds")}
    graph = replace(
        graph,
        nodes=graph.nodes[:p],
        pair_priors=None,
        **{name: getattr(graph, name)[kept] for name in ("edges", "signs", "weights")},
        **{name: each[:p] for name, each in by_node.items() if each is not None},
    )
    by_predictor = ("ess", "rhat", "x_sd", "covariance_root", "lod")
    single = {name: getattr(posterior, name)[..., :p] for name in by_predictor}
    return replace(posterior, graph=graph, coefficient=posterior.coefficient[:, :p], **single)


class PairOfStretches(NamedTuple):
    entries: Ints  # those that lie in it
    peak: int  # one of them
    probability: float


def likely_pairs(draw: Ints, places: Floats, n_draws: int, level: float) -> list[PairOfStretches]:
    """The likeliest first. An entry is a pair in a draw, at two places along the genome, which
    count in widest regions and leave a wide gap between chromosomes.
    """
    left, found = np.arange(len(draw)), []
    while len(left) >= LEAST_PROBABILITY * n_draws:
        cells, first, counts = np.unique(
            places[left], axis=0, return_index=True, return_counts=True
        )
        nearness = np.maximum(1 - np.abs(cells[:, None] - cells).max(axis=2) / REACH, 0)
        if (nearness > 0).dot(counts).max() < LEAST_PROBABILITY * n_draws:
            break
        is_near = nearness[(nearness @ counts).argmax()] > 0
        peak = left[first[(counts * is_near).argmax()]]
        near = left[np.abs(places[left] - places[peak]).max(axis=1) < REACH]
        for trim in TRIMS:
            low, high = np.quantile(places[near], [trim, 1 - trim], axis=0, method="nearest")
            low, high = np.minimum(low, places[peak]), np.maximum(high, places[peak])
            inside = near[((places[near] >= low) & (places[near] <= high)).all(axis=1)]
            if (probability := len(np.unique(draw[inside])) / n_draws) >= level:
                break
        found.append(PairOfStretches(inside, int(peak), probability))
        left = np.setdiff1d(left, near)
    found = [each for each in found if each.probability >= LEAST_PROBABILITY]
    return sorted(found, key=lambda each: -each.probability)
