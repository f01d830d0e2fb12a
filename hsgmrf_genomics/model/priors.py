"""The priors by name, as their samplers take them. docs/priors.md defines them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.sampler import Term
from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.sampler.rivals.grouped import Grouped, build_grouped
from hsgmrf_genomics.sampler.rivals.ising import Ising, build_ising
from hsgmrf_genomics.sampler.rivals.lasso import Lasso, build_lasso

SIGN_RULES = ("auto", "correlation", "off")
EDGE_BATCH = 4096

# The paper's Ising prior is exp(a·1ᵀγ + b·γᵀZγ), in which each edge counts twice.
ISING_A, ISING_B = -2.75, 0.5
# Edges are weakened past these degrees, which a star of ten just reaches.
MOST_MEAN_DEGREE, MOST_DEGREE = 3, 9
# A rival's sweep may take this many multiplications, and Ising's set-up compares all pairs.
MOST_WORK, MOST_ISING_PREDICTORS = 2e10, 20_000


@dataclass(frozen=True)
class Horseshoe:
    """A sum of terms that the sampler core understands."""

    terms: Callable[[Graph], list[Term]]
    signed: bool = True


@dataclass(frozen=True)
class Rival:
    """A prior with a sampler of its own, built from the graph and the (p, rows) columns."""

    build: Callable[[Graph, Floats], Lasso | Ising]
    signed: bool = True


def _term(graph: Graph) -> Term:
    signs = graph.signs.astype(float)
    return Term(graph.edges, signs, graph.weights, graph.roots, np.ones(len(graph.roots)))


def _along_the_map(graph: Graph) -> Term:
    """A horseshoe whose scale at each node is in proportion to the length that it stands for.

    The chance of a large effect is in proportion to a horseshoe's scale, so a stretch of the map
    has the same prior however many nodes lie on it.
    """
    return _term(Graph.empty(graph.n_nodes))._replace(root_weights=_map_scales(graph) ** -2)


def _by_distance(graph: Graph) -> Graph:
    """Jumps along a chain, likewise, are as likely as their edge is long."""
    scales = graph.gaps() * _node_scales(graph)[graph.edges].mean(axis=1)
    return graph.with_weights(graph.weights * scales**-2)


def _node_scales(graph: Graph) -> Floats:
    return np.ones(graph.n_nodes) if graph.node_scales is None else graph.node_scales


def _map_scales(graph: Graph) -> Floats:
    return graph.extents() * _node_scales(graph)


def shares_scales(name: str, graph: Graph) -> bool:
    return name == "hs-map" and graph.alternatives is not None


def grouped_prior(graph: Graph, columns: Floats, x_sd: Floats) -> Grouped:
    """The form of "hs-map" that `shares_scales`. It overwrites the columns."""
    return build_grouped(columns, x_sd, np.asarray(graph.alternatives), _map_scales(graph))


def _lasso(graph: Graph, columns: Floats) -> Lasso:
    """BGLR's default: λ² has its mode where the predictors explain half the variance."""
    p, shape = graph.n_nodes, 1.1
    return build_lasso(_term(Graph.empty(p)), p, shape, rate=(shape - 1) / (2 * p))


def _fused_lasso(graph: Graph, columns: Floats) -> Lasso:
    prior = build_lasso(_term(graph), graph.n_nodes, shape=1.0, rate=0.1)
    widths = np.arange(graph.n_nodes) - prior.envelope.first
    if widths @ (widths + columns.shape[1]) > MOST_WORK:
        raise InputError(
            "The graph is too large and tangled for the fused-lasso prior. Use fewer edges, "
            "or hs-gmrf."
        )
    return prior


def _ising(graph: Graph, columns: Floats) -> Ising:
    """At full strength, a clique of seven or a hub of thirty would be included whatever the data.

    The limit on the mean degree keeps the couplings' largest eigenvalue under 4, where a phase
    transition can begin. The other bounds what all its neighbours can add to a hub's log odds.
    """
    left, right = np.bincount(graph.edges.ravel(), minlength=graph.n_nodes)[graph.edges.T]
    share = np.minimum(MOST_MEAN_DEGREE / np.sqrt(left * right), MOST_DEGREE / np.fmax(left, right))
    return build_ising(columns, graph.edges, 2 * ISING_B * np.minimum(share, 1), ISING_A)


PRIORS: dict[str, Horseshoe | Rival] = {
    "hs-gmrf": Horseshoe(lambda graph: [_term(graph)]),
    "hs": Horseshoe(lambda graph: [_term(Graph.empty(graph.n_nodes))]),
    "hs-map": Horseshoe(lambda graph: [_along_the_map(graph)]),
    "hs-map+gmrf": Horseshoe(lambda graph: [_along_the_map(graph), _term(_by_distance(graph))]),
    "hs-gmrf-unsigned": Horseshoe(lambda graph: [_term(graph)], signed=False),
    "lasso": Rival(_lasso),
    "fused-lasso": Rival(_fused_lasso),
    "ising": Rival(_ising),
}


def has_spike(name: str) -> bool:
    """Whether the prior's draws are exactly zero for the predictors that it leaves out."""
    return name == "ising"


def check_prior(name: str) -> None:
    if name not in PRIORS:
        raise InputError(f"There is no prior {name!r}. Choose from {', '.join(PRIORS)}.")


def check_work(name: str, n: int, p: int) -> None:
    """Refuse at once what would take a rival's sampler hours."""
    most = MOST_ISING_PREDICTORS if has_spike(name) else p
    if isinstance(PRIORS[name], Rival) and (min(n, p) ** 2 * p > MOST_WORK or p > most):
        raise InputError(
            f"{n:,} samples by {p:,} predictors are too many for the {name} prior. The limits are "
            f"{MOST_WORK:,.0f} for p × min(n, p)², and {MOST_ISING_PREDICTORS:,} predictors for "
            "ising. Use fewer predictors, or a horseshoe prior."
        )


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
