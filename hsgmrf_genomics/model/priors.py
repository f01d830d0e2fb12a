"""The priors, each a sum of terms that the one sampler core understands."""

from collections.abc import Callable

import numpy as np

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.sampler import Term
from hsgmrf_genomics.sampler.compiled import Floats

SIGN_RULES = ("auto", "correlation", "off")
EDGE_BATCH = 4096


def _term(graph: Graph) -> Term:
    signs = graph.signs.astype(float)
    return Term(graph.edges, signs, graph.weights, graph.roots, np.ones(len(graph.roots)))


def _along_the_map(graph: Graph) -> Term:
    """A horseshoe whose scale at each node is in proportion to the length that it stands for.

    The chance of a large effect is in proportion to a horseshoe's scale, so a stretch of the map
    has the same prior however many nodes lie on it.
    """
    return _term(Graph.empty(graph.n_nodes))._replace(root_weights=graph.extents() ** -2)


def _by_distance(graph: Graph) -> Graph:
    """Jumps along a chain, likewise, are as likely as their edge is long."""
    return graph.with_weights(graph.weights * graph.gaps() ** -2)


PRIORS: dict[str, Callable[[Graph], list[Term]]] = {
    "hs-gmrf": lambda graph: [_term(graph)],
    "hs": lambda graph: [_term(Graph.empty(graph.n_nodes))],
    "hs-map": lambda graph: [_along_the_map(graph)],
    "hs-map+gmrf": lambda graph: [_along_the_map(graph), _term(_by_distance(graph))],
}


def check_prior(name: str) -> None:
    if name not in PRIORS:
        raise InputError(f"There is no prior {name!r}. Choose from {', '.join(PRIORS)}.")


def settle_signs(graph: Graph, rule: str, centred: Floats) -> Graph:
    """Give every edge a sign of +1 or -1. `centred` is the (n, p) matrix of predictors."""
    if rule not in SIGN_RULES:
        raise InputError(f"signs must be one of {', '.join(SIGN_RULES)}, not {rule!r}.")
    if rule == "off":
        return graph.with_signs(1)
    signs = graph.signs.copy() if rule == "auto" else np.zeros(graph.n_edges, int)
    open_edges = np.flatnonzero(signs == 0)
    for first in range(0, len(open_edges), EDGE_BATCH):
        batch = open_edges[first : first + EDGE_BATCH]
        left, right = graph.edges[batch].T
        products = np.einsum("ij,ij->j", centred[:, left], centred[:, right])
        signs[batch] = np.where(products < 0, -1, 1)
    return graph.with_signs(signs)
