"""The priors by name, as their samplers take them. docs/methods.md defines them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model.convergence import Diagnose, ess_and_rhat
from hsgmrf_genomics.model.loci import LocusMap, locus_widths, point_mass_prior
from hsgmrf_genomics.model.modules import diagnose_modules, module_prior
from hsgmrf_genomics.model.regions.positions import diagnose_positions
from hsgmrf_genomics.model.scaling import Scaled, reciprocal
from hsgmrf_genomics.sampler import Liability, NoisePrior, Term
from hsgmrf_genomics.sampler.chains import RegressionChains, Report, ThreadedChains
from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.sampler.grouped_horseshoe import build_grouped
from hsgmrf_genomics.sampler.horseshoe.adaptation import HorseshoeChains
from hsgmrf_genomics.sampler.horseshoe.problem import build_problem
from hsgmrf_genomics.sampler.ising import Ising, build_ising
from hsgmrf_genomics.sampler.lasso import Lasso, build_lasso
from hsgmrf_genomics.sampler.point_mass.one_trait import PointMassChains
from hsgmrf_genomics.sampler.point_mass.positions import MOST_QTL
from hsgmrf_genomics.sampler.regression import build_regression

SIGN_RULES = ("auto", "correlation", "off")
EDGE_BATCH = 4096

# The paper's Ising prior is exp(a·1ᵀγ + b·γᵀZγ), in which each edge counts twice.
ISING_A, ISING_B = -2.75, 0.5
# Edges are weakened past these degrees, which a star of ten just reaches.
MOST_MEAN_DEGREE, MOST_DEGREE = 3, 9
# An alternative prior's sweep may take this many multiplications. Ising compares all pairs.
MOST_WORK, MOST_ISING_PREDICTORS = 2e10, 20_000


class Start(NamedTuple):
    """What every sampler starts from."""

    data: Scaled
    graph: Graph
    noise: tuple[NoisePrior, int, Liability | None]
    running: tuple[np.random.SeedSequence, int, int, Report]
    covariance_root: Floats  # empty for a prior that `has_positions`, which has `ld_reach` instead
    ld_reach: int


class Prior(ABC):
    """A prior knows its sampler, its limits, and what its convergence is judged on."""

    signed: bool = True
    has_point_mass: bool = False
    without_graph: str | None = None  # the prior that differs only by leaving the graph out
    has_positions: ClassVar[bool] = False
    has_modules: ClassVar[bool] = False

    @abstractmethod
    def chains(self, start: Start) -> ThreadedChains: ...

    def check(self, name: str, graph: Graph, n: int) -> None:  # noqa: B027
        """Refuse at once what would take its sampler hours."""

    def draw_width(self, graph: Graph) -> int:
        """About how many numbers its sampler keeps of a draw."""
        return graph.n_nodes

    def diagnoser(self, chains: ThreadedChains, start: Start, level: float) -> Diagnose:
        return ess_and_rhat

    def identified(self, effects: Any, start: Start) -> Any:
        """The pooled standardised effects, with what the data cannot tell fixed by convention."""
        return effects


@dataclass(frozen=True)
class Horseshoe(Prior):
    """A sum of terms. With `shares_scales`, a locus's founders have one local scale."""

    terms: Callable[[Graph], list[Term]]
    signed: bool = True
    shares_scales: bool = False
    without_graph: str | None = None

    def chains(self, start: Start) -> ThreadedChains:
        data, graph, noise, running = start[:4]
        if not self.shares_scales or graph.alternatives is None:
            regression = build_regression(data.X, data.y, *noise, rotate_binary=False)
            return HorseshoeChains(build_problem(regression, self.terms(graph)), *running)
        regression = build_regression(data.X.copy(order="F"), data.y, *noise)
        sets = build_grouped(regression.columns, data.x_sd, graph.alternatives, _map_scales(graph))
        return RegressionChains(regression, sets, *running)


@dataclass(frozen=True)
class Alternative(Prior):
    """One that the paper compares, built from the graph and the (p, rows) columns."""

    build: Callable[[Graph, Floats], Lasso | Ising]
    has_point_mass: bool = False
    without_graph: str | None = None

    def chains(self, start: Start) -> ThreadedChains:
        regression = build_regression(start.data.X, start.data.y, *start.noise)
        return RegressionChains(
            regression, self.build(start.graph, regression.columns), *start.running
        )

    def check(self, name: str, graph: Graph, n: int) -> None:
        p = graph.n_nodes
        if min(n, p) ** 2 * p > MOST_WORK or (self.has_point_mass and p > MOST_ISING_PREDICTORS):
            raise InputError(
                f"{n:,} samples by {p:,} predictors are too many for the {name} prior. The limits "
                f"are {MOST_WORK:,.0f} for p × min(n, p)², and {MOST_ISING_PREDICTORS:,} "
                "predictors for ising. Use fewer predictors, or a horseshoe prior."
            )
        if not self.has_point_mass:
            # Building a lasso refuses too tangled a graph, and reads only the columns' shape.
            self.build(graph, np.empty((p, min(n, p))))


class PointMass(Prior):
    """Each QTL lies at one locus, and all other loci have no effect."""

    has_point_mass = has_positions = True

    def chains(self, start: Start) -> ThreadedChains:
        data, graph, noise, running = start[:4]
        regression = build_regression(data.X, data.y, *noise)
        squares = np.einsum("ij,ij->i", regression.columns, regression.columns)
        scales = data.x_sd, start.ld_reach, len(data.y)
        loci = point_mass_prior(graph, squares, *scales, binary=noise[2] is not None)
        return PointMassChains(regression, loci, *running)

    def draw_width(self, graph: Graph) -> int:
        return MOST_QTL * (1 + (1 if graph.kinds is None else len(set(graph.kinds))))

    def diagnoser(self, chains: ThreadedChains, start: Start, level: float) -> Diagnose:
        assert isinstance(chains, PointMassChains)
        loci = LocusMap.of(start.graph)
        widths = locus_widths(start.graph, loci, start.ld_reach)
        return partial(diagnose_positions, chains, loci, widths, level)

    def identified(self, effects: sparse.csr_array, start: Start) -> sparse.csr_array:
        """A locus's founders are centred, in the trait's units."""
        if (founders := start.graph.alternatives) is None:
            return effects
        sd, locus = start.data.x_sd[founders], np.indices(founders.shape)[0]
        shares = reciprocal(sd) * reciprocal((sd > 0).sum(axis=1))[:, None]
        shape = effects.shape[1], len(founders)
        to_mean, back = (
            sparse.csr_array((each.ravel(), (founders.ravel(), locus.ravel())), shape)
            for each in (shares, sd)
        )
        return effects - effects @ to_mean @ back.T


class OnModules(Prior):
    """A few of the graph's nested clusters have effects, and all other predictors have none."""

    has_point_mass = has_modules = True
    without_graph = "hs"

    def chains(self, start: Start) -> ThreadedChains:
        data, graph, noise, running = start[:4]
        regression = build_regression(data.X, data.y, *noise)
        prior = module_prior(
            graph, regression.columns, start.covariance_root, data.degrees_of_freedom
        )
        return RegressionChains(regression, prior, *running)

    def diagnoser(self, chains: ThreadedChains, start: Start, level: float) -> Diagnose:
        return diagnose_modules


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
    """Jumps along the map, likewise, are as likely as their edge is long."""
    scales = graph.gaps() * _node_scales(graph)[graph.edges].mean(axis=1)
    return graph.with_weights(graph.weights * scales**-2)


def _node_scales(graph: Graph) -> Floats:
    return np.ones(graph.n_nodes) if graph.node_scales is None else graph.node_scales


def _map_scales(graph: Graph) -> Floats:
    return graph.extents() * _node_scales(graph)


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


PRIORS: dict[str, Prior] = {
    "hs-gmrf": Horseshoe(lambda graph: [_term(graph)], without_graph="hs"),
    "hs": Horseshoe(lambda graph: [_term(Graph.empty(graph.n_nodes))]),
    "hs-map": Horseshoe(lambda graph: [_along_the_map(graph)], shares_scales=True),
    "hs-map+gmrf": Horseshoe(
        lambda graph: [_along_the_map(graph), _term(_by_distance(graph))], without_graph="hs-map"
    ),
    "hs-gmrf-unsigned": Horseshoe(lambda graph: [_term(graph)], signed=False, without_graph="hs"),
    "lasso": Alternative(_lasso),
    "fused-lasso": Alternative(_fused_lasso, without_graph="lasso"),
    "ising": Alternative(_ising, has_point_mass=True),
    "point-mass": PointMass(),
    "modules": OnModules(),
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
