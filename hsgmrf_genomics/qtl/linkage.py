"""What the genotypes say about the map: distances, and whether its neighbours are linked."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.crosstypes import (
    BB,
    MISSING,
    inheritance_of,
    recombination_fractions,
)
from hsgmrf_genomics.qtl.hmm import estimate_fractions
from hsgmrf_genomics.qtl.inheritance import Inheritance

_ERROR_PROB = 1e-4
# Unlinked neighbours are put 115 cM apart, not infinitely far.
_LOOSEST_FRACTION = 0.45
_UNLINKED_CM = 80
_LEAST_TYPED_SHARE = 0.5
# Neighbours break the map if their correlation is this far short of it, and beyond chance.
_SHORTFALL, _Z_SCORE = 0.35, 4
_MOST_BROKEN_SHARE, _FEWEST_BROKEN = 0.3, 3
_FEWEST_PAIRS_SCORED, _MOST_MARKERS_SCORED, _LEAST_ORDER_SCORE = 7, 50, 0.35


def estimate_positions(cross: Cross) -> np.ndarray:
    """Haldane cM for the markers in their present order, from 0 on each chromosome."""
    gaps = []
    for name, _, genotypes in cross.chromosomes():
        inheritance = inheritance_of(cross.cross_type, name)
        fractions = inheritance.per_meiosis(estimate_fractions(genotypes, inheritance, _ERROR_PROB))
        gaps.append(-50 * np.log1p(-2 * np.minimum(fractions, _LOOSEST_FRACTION)))
    unlinked = np.concatenate(gaps) > _UNLINKED_CM
    if _too_many(unlinked):
        raise InputError(
            f"There are no positions in cM, and {unlinked.sum()} of {len(unlinked)} pairs of "
            "neighbouring markers are unlinked, so their order is not the map's. Give --map."
        )
    return np.concatenate([np.cumsum([0, *each]) for each in gaps])


def check_linkage(cross: Cross, source: str) -> None:
    """Refuse a map whose close neighbours are often unlinked, and warn if a few are."""
    suspects: list[str] = []
    broken_by_place = {}
    for name, markers, genotypes in cross.chromosomes():
        inheritance = inheritance_of(cross.cross_type, name)
        close, broken = _broken_links(genotypes, markers["cM"].to_numpy(), inheritance)
        names = markers["marker"].to_numpy()
        suspects += [f"{names[i]} – {names[i + 1]}" for i in np.flatnonzero(broken)]
        broken_by_place[f"on chromosome {name}"] = broken[close]
    genome = np.concatenate(list(broken_by_place.values()))
    for place, broken in ({"in the genome": genome} | broken_by_place).items():
        if _too_many(broken):
            raise InputError(
                f"The positions in {source} do not match the genotypes: {broken.sum()} of "
                f"{len(broken)} pairs of close neighbours {place} are far less linked than their "
                "distance implies. The map may be shuffled, not in cM or for another cross, or "
                "the codes may not follow the same parent at every marker."
            )
    if suspects:
        message = (
            f"Less linked than {source} implies, so perhaps misplaced: {name_a_few(suspects)}."
        )
        warnings.warn(message, DataWarning, stacklevel=3)


def check_marker_order(cross: Cross, source: str) -> None:
    """Refuse an order in which neighbours are hardly more alike than any two markers.

    Unlike `check_linkage`, this does not depend on the distances being to scale.
    """
    scores = [_order_score(genotypes) for _, _, genotypes in cross.chromosomes()]
    judged = [score for score in scores if score is not None]
    if judged and np.median(judged) < _LEAST_ORDER_SCORE:
        raise InputError(
            f"The positions in {source} do not match the genotypes: neighbours are hardly more "
            "closely linked than any two markers of a chromosome. The map may be shuffled."
        )


def check_physical_order(markers: pd.DataFrame, source: str) -> None:
    """Local disagreement between bp and cM is usual. No agreement at all is a shuffled map."""
    placed = markers.dropna(subset="bp").astype({"bp": float}).groupby("chrom")[["cM", "bp"]]
    agreement = [
        abs(each.rank().corr().iat[0, 1]) for _, each in placed if each.nunique().min() >= 6
    ]
    if agreement and np.median(agreement) < 0.6:
        raise InputError(
            f"The positions in bp in {source} do not follow the order in cM (rank correlation "
            f"{np.median(agreement):.2f} in a typical chromosome). The map may be shuffled."
        )


def widely_typed(cross: Cross) -> Cross:
    """Without the markers that were typed in a few recombinants, which look unlinked by design."""
    typed = pd.Series(np.count_nonzero(cross.genotypes, axis=0))
    best = typed.groupby(cross.markers["chrom"]).transform("max")
    kept = (typed >= _LEAST_TYPED_SHARE * best).to_numpy()
    return replace(cross, markers=cross.markers[kept], genotypes=cross.genotypes[:, kept])


def _too_many(flags: np.ndarray) -> bool:
    return bool(flags.sum() >= max(_FEWEST_BROKEN, _MOST_BROKEN_SHARE * len(flags)))


def _order_score(genotypes: np.ndarray) -> float | None:
    """About 1 if neighbours are each other's closest markers, 0 if random, None if unknowable."""
    sample = genotypes[:, :: -(-genotypes.shape[1] // _MOST_MARKERS_SCORED)]
    alike = pd.DataFrame(np.where(_is_exact(sample), sample, np.nan)).corr(min_periods=20)
    alike = alike.mask(np.eye(len(alike), dtype=bool))
    neighbours = pd.Series(np.diagonal(alike, 1))
    if neighbours.count() < _FEWEST_PAIRS_SCORED:
        return None
    closest, typical = alike.max().mean(), alike.mean().mean()
    contrast = np.diff(np.arctanh(np.clip([typical, closest], -0.95, 0.95)))[0]
    if contrast * np.sqrt(_is_exact(sample).sum(axis=0).mean()) < _Z_SCORE:
        return None
    return float((neighbours.mean() - typical) / (closest - typical))


def _is_exact(genotypes: np.ndarray) -> np.ndarray:
    return (genotypes != MISSING) & (genotypes <= BB)


def _broken_links(
    genotypes: np.ndarray, cm: np.ndarray, inheritance: Inheritance
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of neighbours: is it close enough to judge, and does it fail?"""
    expected = inheritance.correlation(recombination_fractions(cm))
    observed, n = _neighbour_correlations(genotypes)
    close = (expected > 0.5) & (n > 10) & np.isfinite(observed)
    fisher = np.arctanh(np.clip([expected, observed], -0.95, 0.95))
    beyond_chance = (fisher[0] - fisher[1]) * np.sqrt(np.maximum(n - 3, 0)) > _Z_SCORE
    return close, close & beyond_chance & (expected - observed > _SHORTFALL)


def _neighbour_correlations(genotypes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    exact = _is_exact(genotypes)
    both = exact[:, :-1] & exact[:, 1:]
    n = both.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b = (
            both * (side - (side * both).sum(axis=0) / n)
            for side in (genotypes[:, :-1], genotypes[:, 1:])
        )
        return (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)), n
