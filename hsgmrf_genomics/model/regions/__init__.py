"""Regions: connected sets of predictors that hold an effect."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hsgmrf_genomics.errors import InputError, check_level
from hsgmrf_genomics.model.pairs import of_single_loci
from hsgmrf_genomics.model.posterior import Posterior, credible_interval, pooled
from hsgmrf_genomics.model.regions.joining import centred_on_founders, effect_names, join_kinds
from hsgmrf_genomics.model.regions.positions import MOST_LOCAL_FDR, point_mass_regions
from hsgmrf_genomics.model.regions.selection import LEAST_PROBABILITY, choose_windows
from hsgmrf_genomics.model.regions.windows import (
    SMALLEST_EFFECT,
    Line,
    lay_out,
    likely_windows,
    smallest_effect,
)
from hsgmrf_genomics.sampler.compiled import Floats, Ints

RULES = ("joint", "hpd", "bands")
_NODES = ["first", "last", "peak", "members"]
_EVIDENCE = ["effect", "lower", "upper", "probability", "variance_explained"]

# In standard errors of a lone predictor. A smooth prior leaves long stretches a little off zero,
# with a sure sign, so the threshold that suits QTL would call them bands.
SMALLEST_BAND_EFFECT = 3
# A stretch over this share of the axis is taken only if it is very likely.
WIDEST_BAND = 0.15
# The prior favours a wide plateau over a sharp peak, even one that only correlates with the peak.
# Against planted bands it is too sure of such plateaus, so the level's allowance is cut by this.
BAND_MARGIN = 10


def least_probability(level: float) -> float:
    return 1 - (1 - level) / BAND_MARGIN


def check_rule(rule: str) -> None:
    if rule not in RULES:
        raise InputError(f"There is no region rule {rule!r}. Choose from {', '.join(RULES)}.")


def find_regions(
    posterior: Posterior, level: float, rule: str, widest: float | None
) -> pd.DataFrame:
    """A row for each region, in column order. `HSGMRFRegressor.regions` gives the columns."""
    check_level(level)
    check_rule(rule)
    if rule == "bands":
        return _bands(posterior, level, widest)
    posterior = of_single_loci(posterior)
    graph = posterior.graph
    if widest is not None and graph.positions is None:
        raise InputError("widest is a distance, but the graph has no positions.")
    names = _NODES + _EVIDENCE
    if graph.kinds is not None:
        kinds = [name for kind in pd.unique(graph.kinds) for name in effect_names(kind)]
        names = list(dict.fromkeys([*names, "terms", *kinds]))
    numbers = dict.fromkeys(set(names) - {*_NODES, "terms"}, float)
    if posterior.has_positions and rule == "joint":
        rows = point_mass_regions(posterior, level, widest)
        table = pd.DataFrame(rows, columns=[*names, "credible_set"]).astype(numbers)
    else:
        table = _by_summed_effect(posterior, level, rule, widest or graph.widest).reindex(
            columns=names
        )
        table = table.astype(numbers)
    # Linked regions of opposite sign cancel in part, so their own variances can pass the trait's.
    if (total := table["variance_explained"].sum()) > 1 and posterior.heritability.size:
        table["variance_explained"] *= posterior.heritability.mean() / total
    return table


def _bands(posterior: Posterior, level: float, widest: float | None) -> pd.DataFrame:
    """The joint rule made stricter for a spectrum. Each band reaches the `least_probability`."""
    if posterior.graph.positions is None:
        raise InputError("Bands lie along an axis, but the graph has no positions.")
    error = posterior.standard_error * SMALLEST_BAND_EFFECT / SMALLEST_EFFECT
    widest = widest or WIDEST_BAND * float(np.ptp(posterior.graph.positions))
    found = find_regions(replace(posterior, standard_error=error), level, "joint", widest or None)
    return found[found["probability"] >= least_probability(level) - 1e-12].reset_index(drop=True)


def _by_summed_effect(
    posterior: Posterior, level: float, rule: str, widest: float | None
) -> pd.DataFrame:
    if posterior.graph.alternatives is not None:
        posterior = centred_on_founders(posterior)
    line = lay_out(posterior)
    orientation = line.orientation[np.argsort(line.nodes)]
    if rule == "joint":
        sets = _joint_sets(posterior, line, level, widest)
    else:
        sets = _hpd_runs(posterior, level)
    rows = [_describe(posterior, each, orientation[each], level) for each in sorted(sets, key=min)]
    table = pd.DataFrame(rows, columns=_NODES + _EVIDENCE).astype(dict.fromkeys(_EVIDENCE, float))
    table = within_false_share(table, level) if rule == "joint" else table
    if posterior.graph.kinds is None or table.empty:
        return table
    # A QTL that is sure in several of its effects must not count several times towards the bound.
    table = join_kinds(table, posterior, level)
    return within_false_share(table, level) if rule == "joint" else table


def within_false_share(regions: pd.DataFrame, level: float) -> pd.DataFrame:
    """The likeliest regions whose mean probability reaches `level`, which joining can lower."""
    running_mean = regions["probability"].sort_values(ascending=False).expanding().mean()
    return regions[running_mean.sort_index() >= level - 1e-12].reset_index(drop=True)


def is_within_false_share(probability: pd.Series, level: float) -> np.ndarray:
    """Which findings pass, if sure ones may excuse only those that fall a little short."""
    least = max(1 - MOST_LOCAL_FDR * (1 - level), LEAST_PROBABILITY)
    likely = probability[probability > least].reset_index(name="probability")
    return probability.index.isin(within_false_share(likely, level)["index"])


def _joint_sets(posterior: Posterior, line: Line, level: float, widest: float | None) -> list[Ints]:
    """The best windows. Those that touch and have the same sign are one region."""
    windows = likely_windows(posterior, line, widest)
    direction = np.zeros(len(line.nodes))
    for chosen in choose_windows(windows, level, len(line.nodes)):
        part = slice(windows.start[chosen], windows.stop[chosen])
        nodes, orientation = line.nodes[part], line.orientation[part]
        summed = posterior.standardised(nodes, orientation).sum(axis=1)
        direction[nodes] = orientation * np.sign(np.median(summed))
    left, right = direction[posterior.graph.edges.T]
    return _linked_sets(posterior, direction != 0, left * right == posterior.graph.signs)


def _hpd_runs(posterior: Posterior, level: float) -> list[Ints]:
    selected = posterior.selected(credible_interval(pooled(posterior.coefficient), level))
    return _linked_sets(posterior, selected, np.all(selected[posterior.graph.edges], axis=1))


def _linked_sets(posterior: Posterior, selected: np.ndarray, linking: np.ndarray) -> list[Ints]:
    """The selected nodes, grouped by the edges that are `linking`."""
    edges = posterior.graph.edges[linking]
    links = sparse.csr_matrix((np.ones(len(edges)), tuple(edges.T)), (len(selected),) * 2)
    group = connected_components(links, directed=False)[1]
    return [np.flatnonzero(group == label) for label in np.unique(group[selected])]


def _describe(
    posterior: Posterior, members: Ints, orientation: Floats, level: float
) -> tuple[object, ...]:
    names, effects = posterior.graph.nodes[members], posterior.standardised(members)
    peak = np.abs(effects.mean(axis=0) / posterior.graph.extents()[members]).argmax()
    orientation = orientation * orientation[peak]
    summed = posterior.draws_of(members) @ orientation
    lower, upper = credible_interval(summed[:, None], level)[0]
    size, least = effects @ orientation, smallest_effect(posterior)
    probability = max(np.mean(size > least), np.mean(size < -least))
    nodes = (names[0], names[-1], names[peak], tuple(names))
    return (*nodes, summed.mean(), lower, upper, probability, posterior.variance_explained(members))
