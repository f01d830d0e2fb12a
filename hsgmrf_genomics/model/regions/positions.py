"""Regions under the point mass: stretches of the map that are likely to hold a QTL."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from hsgmrf_genomics.model.convergence import ess_and_rhat
from hsgmrf_genomics.model.loci import LocusMap, locus_widths
from hsgmrf_genomics.model.posterior import Posterior, credible_interval
from hsgmrf_genomics.model.regions.joining import effect_names
from hsgmrf_genomics.model.regions.selection import LEAST_PROBABILITY, Windows, choose_windows
from hsgmrf_genomics.model.scaling import reciprocal
from hsgmrf_genomics.sampler.compiled import Floats, Ints, kernel
from hsgmrf_genomics.sampler.point_mass.positions import PositionChains

# Where QTL are crowded, any wide stretch holds one, and to say so is no finding. Crowding is the
# QTL in the widest region beyond the usual number, times a weight. Widths are multiplied by it,
# and a window's probability must then pass its width by `LEAST_EXCESS`.
USUAL_DENSITY, CROWDING_WEIGHT, LEAST_CROWDING, LEAST_EXCESS = 1.3, 2.0, 0.25, 0.15
# Few QTL on a short map say little of their density, so the map counts as this many widest regions.
SHORTEST_MAP = 5
# Sure regions must not excuse one whose local false discovery rate is over this many times the
# level's. Where a trait has few QTL, such regions are false more often than they claim.
MOST_LOCAL_FDR = 2
# Shares of the draws: with a QTL at a region's last locus, and with one in each of two regions.
LIKELY_END, MOSTLY_TOGETHER = 0.35, 0.6
# The next window from one start must be likelier by this share of what the level allows, which
# bounds their number.
FINEST_GAIN = 0.04


class Hits(NamedTuple):
    """Each QTL of each draw, by draw and then by locus."""

    draw: Ints
    locus: Ints
    n_draws: int

    @classmethod
    def of(cls, draw: Ints, locus: Ints, n_draws: int) -> Self:
        base = locus.max(initial=0) + 1
        keys = np.sort(draw * base + locus)  # `np.unique` hashes, which takes ten times as long
        return cls(*np.divmod(keys[np.diff(keys, prepend=-1) > 0], base), n_draws)

    def within(self, start: int, stop: int) -> "Hits":
        inside = (self.locus >= start) & (self.locus < stop)
        return Hits(self.draw[inside], self.locus[inside], self.n_draws)


def likely_stretches(
    hits: Hits, loci: LocusMap, widths: Floats, level: float, breadth: float
) -> list[range]:
    """Narrow stretches of loci, whose mean probability of holding a QTL is at least `level`.

    `breadth` is the share of the traits that a QTL acts on, as only those of one trait crowd.
    """
    reached = np.append(0, widths.cumsum())
    density = breadth * len(hits.locus) / hits.n_draws / max(reached[-1], SHORTEST_MAP)
    crowding = max(CROWDING_WEIGHT * (density - USUAL_DENSITY), LEAST_CROWDING)
    furthest = np.minimum(
        np.searchsorted(reached, reached[:-1] + 1 / crowding),
        np.searchsorted(loci.chromosome, loci.chromosome, side="right"),
    )
    earlier = np.append(-1, np.where(np.diff(hits.draw) == 0, hits.locus[:-1], -1))
    order, least = np.argsort(earlier), 1 - MOST_LOCAL_FDR * (1 - level)
    needed = max(least, LEAST_PROBABILITY) * hits.n_draws
    gain = FINEST_GAIN * min(1 - level, 0.05) * hits.n_draws
    start, stop, count = _windows(hits.locus[order], earlier[order], furthest, needed, gain).T
    width, probability = reached[stop] - reached[start], count / hits.n_draws
    telling = crowding * width < probability - LEAST_EXCESS
    width *= max(crowding, 1)
    windows = Windows(*(each[telling] for each in (start, stop, probability, width)))
    chosen = choose_windows(windows, level, len(widths))
    start, stop = _rejoined(windows.start[chosen], windows.stop[chosen], hits, loci)
    if loci.is_continuous:
        start, stop = _past_likely_ends(start, stop, hits, loci)
    return list(map(range, start, stop))


def _rejoined(start: Ints, stop: Ints, hits: Hits, loci: LocusMap) -> tuple[Ints, Ints]:
    """At a low level, each half of one QTL's stretch passes. Two QTL are in most draws together."""
    is_cut = np.zeros(len(start) + 1, dtype=bool)
    touching = (stop[:-1] == start[1:]) & (np.diff(loci.chromosome[start]) == 0)
    for later in 1 + np.flatnonzero(touching):
        left, right = (hits.within(start[each], stop[each]).draw for each in (later - 1, later))
        is_cut[later] = len(np.intersect1d(left, right)) < MOSTLY_TOGETHER * hits.n_draws
    return start[~is_cut[:-1]], stop[~is_cut[1:]]


def _past_likely_ends(start: Ints, stop: Ints, hits: Hits, loci: LocusMap) -> tuple[Ints, Ints]:
    """A QTL that the fit puts at one locus may lie nearer to the next, so take that in too."""
    is_likely = np.bincount(hits.locus, minlength=len(loci.names)) > LIKELY_END * hits.n_draws
    joins = np.concatenate([[False], np.diff(loci.chromosome) == 0, [False]])
    start = start - (is_likely[start] & joins[start] & ~np.isin(start, stop))
    return start, stop + (is_likely[stop - 1] & joins[stop] & ~np.isin(stop, start))


def _windows(locus: Ints, earlier: Ints, furthest: Ints, least: float, gain: float) -> Ints:
    """Rows of start, stop and draws with a QTL there. A draw counts at its first QTL inside.

    The hits come in the order of `earlier`, the locus of the QTL before each in its draw.
    """
    n_rows = 1024
    while True:  # arrays are made here, as Numba is slow to compile that
        rows, firsts = np.empty((n_rows, 3), np.int64), np.zeros(len(furthest), np.int64)
        n_rows = _fill_windows(locus, earlier, furthest, least, gain, firsts, rows)
        if n_rows <= len(rows):
            return rows[:n_rows]


@kernel
def _fill_windows(
    locus: Ints, earlier: Ints, furthest: Ints, least: float, gain: float, firsts: Ints, rows: Ints
) -> int:
    """Returns their number, though `rows` may lack room for some."""
    n_rows = hit = 0
    for start in range(len(furthest)):
        while hit < len(locus) and earlier[hit] < start:
            firsts[locus[hit]] += 1
            hit += 1
        count, needed = 0, least
        for last in range(start, furthest[start] if firsts[start] else start):
            count += firsts[last]
            if count >= needed:
                if n_rows < len(rows):
                    rows[n_rows, 0], rows[n_rows, 1], rows[n_rows, 2] = start, last + 1, count
                n_rows, needed = n_rows + 1, count + gain
    return n_rows


def point_mass_regions(
    posterior: Posterior, level: float, widest: float | None
) -> list[dict[str, Any]]:
    """A row for each region. Its effects are those of the draws that have a QTL in it."""
    loci, (draw, node) = LocusMap.of(posterior.graph), posterior.coefficient.nonzero()
    hits = Hits.of(draw.astype(np.int64), loci.of_nodes()[node], posterior.noise_sd.size)
    widths = locus_widths(posterior.graph, loci, posterior.ld_reach, widest)
    breadth = _breadth(posterior.joint.effects) if posterior.joint else 1.0
    stretches = likely_stretches(hits, loci, widths, level, breadth)
    return [_describe(posterior, loci, hits, each, level) for each in stretches]


def _breadth(effects: Floats) -> float:
    """From (..., traits) effects, of which the columns that have none do not count."""
    return float(np.count_nonzero(effects) / max(effects.any(axis=-1).sum() * effects.shape[-1], 1))


def _describe(
    posterior: Posterior, loci: LocusMap, hits: Hits, stretch: range, level: float
) -> dict[str, Any]:
    inside, names = hits.within(stretch.start, stretch.stop), loci.names[stretch]
    place, holding = inside.locus - stretch.start, np.flatnonzero(np.bincount(inside.draw))
    counts = np.bincount(place, minlength=len(stretch))
    peak = int((counts / loci.share[stretch]).argmax())
    columns, kinds = loci.columns[stretch], posterior.graph.kinds

    row: dict[str | None, Any] = {}
    for kind, own, signs in oriented_kinds(posterior, loci, stretch, stretch[peak]):
        summed = (posterior.coefficient[:, own] @ signs)[holding]
        row[kind] = (summed.mean(), *credible_interval(summed[:, None], level)[0])
    largest = max(row, key=lambda kind: abs(row[kind][0]))
    clear = [kind for kind, (_, lower, upper) in row.items() if lower * upper > 0] or [largest]
    effects = dict(zip(effect_names(None), row[largest], strict=True))
    for kind, values in row.items():
        effects |= zip(effect_names(kind), values, strict=True)

    # The likeliest loci, until they hold the QTL as surely as the level or the region allows.
    ranked = np.argsort(-counts, kind="stable")
    best_rank = np.minimum.reduceat(np.argsort(ranked)[place], inside.draw.searchsorted(holding))
    enough = np.sort(best_rank)[min(int(np.ceil(level * hits.n_draws)), len(holding)) - 1]
    return {
        **{"first": names[0], "last": names[-1], "peak": names[peak], "members": tuple(names)},
        **effects,
        "probability": len(holding) / hits.n_draws,
        "variance_explained": _variance_share(posterior, columns[columns >= 0], holding),
        **({} if kinds is None else {"terms": "+".join(map(str, clear))}),
        "credible_set": tuple(names[ranked[: enough + 1]]),
    }


def oriented_kinds(
    posterior: Posterior, loci: LocusMap, stretch: range, peak: int
) -> Iterator[tuple[str | None, Ints, Floats]]:
    """Each kind of effect that the peak has, its columns along the stretch, and their signs.

    Where the alleles follow no parent, effects are counted for the peak's.
    """
    graph, root = posterior.graph, posterior.covariance_root
    for at_peak, own in zip(loci.columns[peak], loci.columns[stretch].T, strict=True):
        if at_peak >= 0:
            turned = (graph.signs < 0).any() & (root[:, at_peak] @ root[:, own] < 0)
            yield None if graph.kinds is None else graph.kinds[at_peak], own, 1.0 - 2 * turned


def _variance_share(posterior: Posterior, nodes: Ints, draws: Ints) -> float:
    """Of the trait's variance or, in a draw where they would pass it, of the nodes' and noise's."""
    nodes = nodes[posterior.inclusion[nodes] > 0]
    effects, root = posterior.standardised(nodes)[draws], posterior.covariance_root[:, nodes]
    own = np.sum((effects @ root.T) ** 2, axis=1)
    noise = (posterior.noise_sd.ravel()[draws] / posterior.y_sd) ** 2
    return float(np.mean(own / np.maximum(own + noise, 1)))


def diagnose_positions(
    chains: PositionChains,
    loci: LocusMap,
    widths: Floats,
    level: float,
    draws: Floats,
    nodes: Ints,
) -> tuple[Floats, Floats]:
    """A `Diagnose` that judges what is reported. A node has the worst figures of the noise sd, its
    chromosome's summed effects, and the position and size of any region that it lies in.
    """
    if not len(nodes):
        return np.empty(0), np.empty(0)
    draw, locus, effects = chains.slots(draws)
    order, n_draws = np.argsort(draw * len(widths) + locus), draws[..., 0].size
    hits, sizes = Hits(draw[order], locus[order], n_draws), np.abs(effects[order]).sum(axis=1)
    ends = np.append(0, np.bincount(loci.chromosome).cumsum())
    chromosomes = [
        range(*ends[each : each + 2])
        for each in np.flatnonzero(np.bincount(loci.chromosome[locus]))
    ]
    breadth = _breadth(effects.reshape(-1, chains.n_effects // loci.columns.shape[1]))
    regions = likely_stretches(hits, loci, widths, level, breadth)

    def summed(values: Floats, stretches: list[range]) -> Floats:
        """(draws, stretches), which do not overlap."""
        count, of_locus = len(stretches), np.full(len(widths), len(stretches))
        for number, stretch in enumerate(stretches):
            of_locus[stretch.start : stretch.stop] = number
        cells = hits.draw * (count + 1) + of_locus[hits.locus]
        sums = np.bincount(cells, values, n_draws * (count + 1)).astype(float, copy=False)
        return sums.reshape(n_draws, -1)[:, :count]

    # Sizes are shifted, as an exact zero would be judged apart. Positions are spread over their
    # loci, or a sure QTL would be judged by the few draws that put it elsewhere.
    spread = hits.locus + np.random.default_rng(0).random(len(sizes))
    in_regions = summed(sizes, regions)
    places = summed(sizes * spread, regions) * reciprocal(in_regions)
    series = [draws[..., -1].ravel(), 1 + summed(sizes, chromosomes), 1 + in_regions, 1 + places]
    judged = [range(len(widths)), *chromosomes, *regions, *regions]
    figures = ess_and_rhat(np.column_stack(series).reshape(*draws.shape[:2], -1))
    ess, rhat = np.full(len(widths), np.inf), np.zeros(len(widths))
    for stretch, own_ess, own_rhat in zip(judged, *figures, strict=True):
        part = slice(stretch.start, stretch.stop)
        ess[part], rhat[part] = np.minimum(ess[part], own_ess), np.maximum(rhat[part], own_rhat)
    at = loci.of_nodes()[nodes]
    return ess[at], rhat[at]
