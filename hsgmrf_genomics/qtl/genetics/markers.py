"""A cross's markers: their linkage, the rate of errors, and markers that are wrong outright."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from hsgmrf_genomics.qtl.genetics.crosstypes import (
    BB,
    FOUR_WAY,
    MISSING,
    Inheritance,
    as_backcrosses,
    inheritance_of,
    recombination_fractions,
)
from hsgmrf_genomics.qtl.genetics.hmm import USUAL_ERROR_PROB, log_likelihoods

_LEAST_TYPED_SHARE = 0.5
_BEYOND_CHANCE = 10
# Neighbours break the map if their correlation is this far short of it, and beyond chance.
_SHORTFALL, Z_SCORE = 0.35, 4

_HIGHEST_ERROR_PROB, _MOST_STRETCH = 0.25, 20
# Half the 95% point of a likelihood ratio test on a boundary.
_LEAST_GAIN = 1.35
# This many genotypes fix a rate of 1% to within a twentieth.
_ENOUGH_GENOTYPES, _ENOUGH_INDIVIDUALS = 60_000, 50
_TIED_CM = 0.01

_CONSTANT_SHARE, _FEWEST_DIFFERING = 0.95, 8
_Z_LINKED, _Z_REVERSED = 2, 3.5
# With more, the fault lies in the map or the coding as a whole.
_MOST_REVERSED, _MOST_UNLINKED = 0.25, 0.2


@dataclass(eq=False, repr=False)
class MarkerData:
    """A `Cross` without its phenotypes, which is all that the checks of its map need."""

    cross_type: str
    genotypes: np.ndarray
    individuals: Sequence[str]
    markers: pd.DataFrame
    notes: Sequence[str] = field(default=(), kw_only=True)
    dropped: Mapping[str, list[str]] = field(default_factory=dict, kw_only=True)

    def inheritance(self, chromosome: str) -> Inheritance:
        return inheritance_of(self.cross_type, chromosome, self.markers["chrom"])

    def chromosomes(self) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
        """The name, markers and genotypes of each chromosome."""
        for name, markers in self.markers.groupby("chrom", sort=False):
            yield str(name), markers, self.genotypes[:, markers.index]

    def at_markers(self, kept: np.ndarray) -> Self:
        markers = self.markers[kept].reset_index(drop=True)
        return replace(self, markers=markers, genotypes=self.genotypes[:, kept])


def independent_genotypes(cross: MarkerData) -> np.ndarray:
    """The genotypes, with those of replicates once.

    On a small map lines are alike by chance too, as often as their chromosomes' being so implies.
    """

    def matches(genotypes: np.ndarray) -> float:
        counts = np.bincount(pd.factorize(pd.Series([row.tobytes() for row in genotypes]))[0])
        return float(counts @ (counts - 1) / max(len(genotypes) * (len(genotypes) - 1), 1))

    typed = cross.genotypes[cross.genotypes.any(axis=1)]
    if not (whole := matches(typed)):
        return cross.genotypes
    by_chance = np.prod([matches(typed[:, each.index]) for _, each, _ in cross.chromosomes()])
    if whole < _BEYOND_CHANCE * by_chance:
        return cross.genotypes
    return typed[~pd.Series(map(bytes, typed)).duplicated()]


def meioses(cross: MarkerData) -> MarkerData:
    """A cross of two lines with the same linkage, and no replicates."""
    design, rows = cross.cross_type, independent_genotypes(cross)
    if design == FOUR_WAY:
        design, rows = "bc", as_backcrosses(rows)
    elif rows is cross.genotypes:
        return cross
    return MarkerData(design, rows.astype(np.int8), (), cross.markers)


def widely_typed(cross: MarkerData) -> MarkerData:
    """Without the markers that were typed in a few recombinants, which look unlinked by design."""
    kept = np.concatenate([_is_widely_typed(genotypes) for _, _, genotypes in cross.chromosomes()])
    return cross if kept.all() else cross.at_markers(kept)


def _is_widely_typed(genotypes: np.ndarray) -> np.ndarray:
    """For the markers of one chromosome."""
    typed = np.count_nonzero(genotypes, axis=0)
    return np.asarray(typed >= _LEAST_TYPED_SHARE * typed.max(initial=0))


def is_exact(genotypes: np.ndarray) -> np.ndarray:
    return (genotypes != MISSING) & (genotypes <= BB)


def correlations(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Between the markers in like columns, and the number of individuals that have both."""
    both = is_exact(left) & is_exact(right)
    n = both.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b = (both * (side - (side * both).sum(axis=0) / n) for side in (left, right))
        return (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)), n


def broken_links(
    genotypes: np.ndarray, cm: np.ndarray, inheritance: Inheritance
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of neighbours: is it close enough to judge, and does it fail?"""
    expected = inheritance.correlation(recombination_fractions(cm))
    observed, n = correlations(genotypes[:, :-1], genotypes[:, 1:])
    close = (expected > 0.5) & (n > 10) & np.isfinite(observed)
    fisher = np.arctanh(np.clip([expected, observed], -0.95, 0.95))
    beyond_chance = (fisher[0] - fisher[1]) * np.sqrt(np.maximum(n - 3, 0)) > Z_SCORE
    return close, close & beyond_chance & (expected - observed > _SHORTFALL)


def estimate_error_prob(cross: MarkerData, map_function: str = "haldane") -> float:
    """The most likely rate of genotyping errors, or the usual one if the cross shows no more."""
    pieces = _pieces(cross)

    def at(rates: np.ndarray, stretches: np.ndarray) -> np.ndarray:
        total = np.zeros(len(rates))
        for codes, cm, inheritance in pieces:
            fractions = [recombination_fractions(cm * each, map_function) for each in stretches]
            total += log_likelihoods(
                codes, inheritance, inheritance.accumulated(np.array(fractions)), rates
            )
        return total

    return likeliest_error_and_stretch(at, sum(codes.size for codes, _, _ in pieces))[0]


def likeliest_error_and_stretch(
    log_likelihoods_at: Callable[[np.ndarray, np.ndarray], np.ndarray], n_genotypes: int
) -> tuple[float, float]:
    """The rate of errors, which is the usual one unless more is shown, and the map's stretch.

    They are fitted together. Else a map that was estimated from these very genotypes would hide
    errors, and one that is too short would invent them.
    """
    from scipy.optimize import minimize

    def with_slopes(point: np.ndarray) -> tuple[float, np.ndarray]:
        """At the square roots of rate and stretch, in which the deviance is nearly quadratic."""
        points = point + 1e-6 * np.eye(3, 2, -1)
        values = -2 * log_likelihoods_at(*(points / [10, 1]).T ** 2) / size
        return values[0], (values[1:] - values[0]) / 1e-6

    if not (size := n_genotypes / 10):
        return USUAL_ERROR_PROB, 1.0
    rates = 10 * np.sqrt([USUAL_ERROR_PROB, _HIGHEST_ERROR_PROB])
    stretches = np.sqrt([1 / _MOST_STRETCH, _MOST_STRETCH])
    best = minimize(with_slopes, [1, 1], jac=True, bounds=[rates, stretches], tol=1e-4)
    if best.x[0] > rates[0]:
        start, bounds = [rates[0], best.x[1]], [rates[[0, 0]], stretches]
        usual = minimize(with_slopes, start, jac=True, bounds=bounds, tol=1e-4)
        if (usual.fun - best.fun) * size > 2 * _LEAST_GAIN:
            return float(f"{(best.x[0] / 10) ** 2:.2g}"), best.x[1] ** 2
    return USUAL_ERROR_PROB, best.x[1] ** 2


def _pieces(cross: MarkerData) -> list[tuple[np.ndarray, np.ndarray, Inheritance]]:
    """Codes and cM of each chromosome, with only the best typed of the markers at one position.

    Tied markers have no known order, and would make an error of each crossover between them.
    """
    genotypes, pieces = independent_genotypes(cross), []
    enough = max(_ENOUGH_GENOTYPES // len(cross.markers), _ENOUGH_INDIVIDUALS)
    genotypes = genotypes[:: max(len(genotypes) // enough, 1)]
    for name, markers, _ in cross.chromosomes():
        codes, cm = genotypes[:, markers.index], markers["cM"].to_numpy()
        place = np.cumsum(np.diff(cm, prepend=-np.inf) > _TIED_CM)
        order = np.lexsort((-np.count_nonzero(codes, axis=0), place))
        kept = order[np.diff(place, prepend=0) > 0]
        if len(kept) >= 3:
            pieces.append((codes[:, kept], cm[kept], cross.inheritance(name)))
    return pieces


def miscoded_markers(cross: MarkerData) -> dict[str, np.ndarray]:
    """For each kind of fault, whether each marker has it. Only the map's order is used."""
    genotypes, four_way = independent_genotypes(cross), cross.cross_type == FOUR_WAY
    sides = np.split(as_backcrosses(genotypes), 2) if four_way else [genotypes]
    constant, reverse = np.zeros((2, len(cross.markers)), dtype=bool)
    for name, markers, _ in cross.chromosomes():
        own, inheritance = markers.index, Inheritance(2) if four_way else cross.inheritance(name)
        for side in sides:
            constant[own] |= _is_constant(side[:, own], inheritance)
        own = own[~constant[own]]
        for side in sides:
            reverse[own] |= _is_reversed(side[:, own])
    reverse &= reverse.sum() <= max(_MOST_REVERSED * len(reverse), 1)
    swapped = "phase is flipped" if four_way else "alleles are swapped"
    return {
        "markers that do not vary where their neighbours do": constant,
        f"markers whose {swapped} against their neighbours": reverse,
    }


def misplaced_markers(cross: MarkerData) -> dict[str, np.ndarray]:
    """As `miscoded_markers`, once the distances are known."""
    found, rows = np.zeros(len(cross.markers), dtype=bool), meioses(cross)
    for name, markers, codes in rows.chromosomes():
        wide = _is_widely_typed(codes)
        cm = markers["cM"].to_numpy()[wide]
        found[markers.index[wide]] = _is_unlinked(codes[:, wide], cm, rows.inheritance(name))
    return {"markers that are not linked to their neighbours": found}


def _is_constant(codes: np.ndarray, inheritance: Inheritance) -> np.ndarray:
    """Selection can fix a genotype too, but then the markers on either side come close to it."""
    typed, found = codes != MISSING, np.zeros(codes.shape[1], dtype=bool)
    for state, expected in enumerate(inheritance.initial):
        differs = (inheritance.emissions(0)[:, state] == 0)[codes]
        alike = (codes == state + 1).sum(axis=0) >= _CONSTANT_SHARE * typed.sum(axis=0)
        varying = np.flatnonzero(~alike)
        for marker in np.flatnonzero(alike) if len(varying) else ():
            after = np.searchsorted(varying, marker)
            flanks = varying[max(after - 1, 0) : after + 1]
            both = typed[:, [marker]] & typed[:, flanks]
            excess = (both & differs[:, flanks]).sum(0) - (both & differs[:, [marker]]).sum(0)
            least = np.maximum(both.sum(axis=0) * (1 - expected) / 2, _FEWEST_DIFFERING)
            judged = both.sum(axis=0) >= _FEWEST_DIFFERING
            found[marker] |= judged.any() and (excess >= least)[judged].all()
    return found


def _is_reversed(codes: np.ndarray) -> np.ndarray:
    """In each run of linked markers, those that follow the other parent than most do."""
    exact = np.where(is_exact(codes), codes, MISSING)
    varies = ((exact != MISSING) & (exact != exact.max(axis=0))).any(axis=0)
    judged, found = np.flatnonzero(_is_widely_typed(exact * varies) & varies), np.zeros_like(varies)
    observed, n = correlations(exact[:, judged[:-1]], exact[:, judged[1:]])
    z = np.nan_to_num(observed) * np.sqrt(n)
    if (turns := z < -_Z_REVERSED).any():
        run = np.cumsum([0, *(~turns & (z < _Z_LINKED))])
        sign = np.cumprod([1, *np.where(turns, -1, 1)])
        found[judged] = sign * np.bincount(run, sign)[run] < 0
    return found


def _is_unlinked(codes: np.ndarray, cm: np.ndarray, inheritance: Inheritance) -> np.ndarray:
    """Markers that break each link to a neighbour, while the two nearest agree with each other."""
    found = np.zeros(len(cm), dtype=bool)
    if len(cm) < 3:
        return found
    broken = np.r_[True, broken_links(codes, cm, inheritance)[1], True]
    for marker in np.flatnonzero(broken[:-1] & broken[1:]).tolist():
        first = int(np.clip(marker - 1, 0, len(cm) - 3))
        nearest = [other for other in range(first, first + 3) if other != marker]
        observed, n = correlations(
            codes[:, [nearest[0], marker, marker]], codes[:, [nearest[1], *nearest]]
        )
        agree = observed[0] * np.sqrt(n[0]) > _Z_REVERSED
        found[marker] = agree and (observed[1:] < observed[0] / 2).all()
    return found & (found.sum() <= max(_MOST_UNLINKED * len(cm), 1))
