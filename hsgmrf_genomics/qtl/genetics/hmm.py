"""The hidden Markov model along one chromosome, at its markers and at pseudomarkers."""

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.qtl.genetics.crosstypes import Inheritance

USUAL_ERROR_PROB = 1e-4
"""R/qtl's default rate of genotyping errors."""

_LEAST_ERROR_PROB = 1e-50
_LEAST_STEP, _SAME_POSITION = 0.01, 1e-9
# In cM. Under a point mass, a large QTL in a wider gap would pass for two, one on each side.
WIDEST_GAP, WIDEST_GAP_FOR_POSITIONS = 2.5, 1.0
_MOST_ITERATIONS = 200
_TOLERANCE = 1e-6
# Too few loci for the forward terms to underflow, at any error rate that is estimated.
_LOCI_BETWEEN_SCALINGS = 32


def usable_error_prob(error_prob: float) -> float:
    if not 0 <= error_prob < 0.5:
        raise InputError(
            f"The genotyping error rate must be from 0 to below 0.5, not {error_prob}."
        )
    return max(error_prob, _LEAST_ERROR_PROB)


def posterior(
    codes: np.ndarray, inheritance: Inheritance, fractions: np.ndarray, error_prob: float
) -> np.ndarray:
    """(individuals, loci, states) from codes (individuals, loci) and accumulated fractions."""
    likelihood = inheritance.emissions(usable_error_prob(error_prob))[codes.T]
    left, right = _sweep(likelihood, inheritance.initial, inheritance.transitions(fractions))
    return _normalised(left * right).transpose(1, 0, 2)


def covariances(
    codes: np.ndarray,
    inheritance: Inheritance,
    fractions: np.ndarray,
    error_prob: float,
    loci: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """(individuals, m, m), of m codings at these `loci`, whose `values` are (individuals, m,
    states). It is filled in where the row's locus lies before the column's.
    """
    likelihood = inheritance.emissions(usable_error_prob(error_prob))[codes.T]
    steps = inheritance.transitions(fractions)
    left, right = _sweep(likelihood, inheritance.initial, steps)
    probabilities = _normalised(left * right)[loci].swapaxes(0, 1)
    centred = values - (probabilities * values).sum(axis=2, keepdims=True)
    carried, found = np.zeros_like(centred), np.zeros((len(codes), len(loci), len(loci)))
    ahead, own = likelihood * right, probabilities * centred
    for locus in range(loci.min(), loci.max()):
        carried[:, loci == locus] = own[:, loci == locus]
        # Given all markers, the states are still a Markov chain.
        carried = carried @ _normalised(steps[locus] * ahead[locus + 1, :, None])
        found[..., loci == locus + 1] = carried @ centred[:, loci == locus + 1].swapaxes(1, 2)
    return found


def estimate_fractions(
    codes: np.ndarray, inheritance: Inheritance, error_prob: float
) -> np.ndarray:
    """The most likely accumulated recombination fractions between neighbours, by EM."""
    likelihood = inheritance.emissions(error_prob)[codes.T]
    fractions = np.full(codes.shape[1] - 1, 0.1)
    for _ in range(_MOST_ITERATIONS):
        steps = inheritance.transitions(fractions)
        left, right = _sweep(likelihood, inheritance.initial, steps)
        before, after = left[:-1], (right * likelihood)[1:]
        recombined = (before @ (steps * inheritance.recombinant_share(fractions)) * after).sum(-1)
        updated = (recombined / (before @ steps * after).sum(-1)).mean(axis=1)
        previous, fractions = fractions, np.clip(updated, 1e-10, 0.5)
        if np.abs(fractions - previous).max(initial=0) < _TOLERANCE:
            break
    return fractions


def log_likelihoods(
    codes: np.ndarray, inheritance: Inheritance, fractions: np.ndarray, error_probs: np.ndarray
) -> np.ndarray:
    """For each error rate, with its own row of accumulated fractions."""
    emissions = np.array([inheritance.emissions(each).T for each in error_probs])
    steps = inheritance.transitions(fractions.T.ravel()).swapaxes(1, 2)
    steps = steps.reshape(-1, len(error_probs), *steps.shape[1:])
    by_locus, total = codes.T.astype(np.intp, order="C"), np.zeros(len(error_probs))
    left = inheritance.initial[:, None] * emissions[:, :, by_locus[0]]
    for locus, step in enumerate(steps, 1):
        left = step @ left
        left *= emissions.take(by_locus[locus], axis=2)
        if locus % _LOCI_BETWEEN_SCALINGS == 0:
            scale = left.sum(axis=1, keepdims=True)
            left, total = left / scale, total + np.log(scale).sum(axis=(1, 2))
    return total + np.log(left.sum(axis=1)).sum(axis=1)


def _sweep(
    likelihood: np.ndarray, initial: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The forward and backward terms, each (loci, individuals, states) and scaled per locus."""
    left, right = np.empty_like(likelihood), np.ones_like(likelihood)
    left[0] = _normalised(initial * likelihood[0])
    for locus, step in enumerate(steps):
        left[locus + 1] = _normalised(left[locus] @ step * likelihood[locus + 1])
    for locus in reversed(range(len(steps))):
        right[locus] = _normalised((right[locus + 1] * likelihood[locus + 1]) @ steps[locus].T)
    return left, right


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / np.einsum("...i->...", weights)[..., None]  # `sum` is slow on so few states


def with_pseudomarkers(
    chromosome: str, markers: pd.DataFrame, step: float | None, widest_gap: float
) -> pd.DataFrame:
    """The loci: name, chrom, cM, bp and is_marker.

    A positive `step` adds a pseudomarker every so many cM from the first marker on. None adds
    just enough, evenly spaced, to leave no gap wider than `widest_gap`.
    """
    if step and not _LEAST_STEP <= step < np.inf:
        raise InputError(f"The step must be 0 or at least {_LEAST_STEP} cM, not {step}.")
    loci = markers.rename(columns={"marker": "name"}).assign(is_marker=True)
    cm = markers["cM"].to_numpy()
    offsets = _gap_fillers(cm - cm[0], widest_gap) if step is None else _grid(cm - cm[0], step)
    if len(offsets):
        pseudomarkers = {
            "name": [f"c{chromosome}.loc{offset:.10g}" for offset in offsets],
            "chrom": chromosome,
            "cM": cm[0] + offsets,
            "bp": _interpolate_bp(markers, cm[0] + offsets),
            "is_marker": False,
        }
        loci = pd.concat([loci, pd.DataFrame(pseudomarkers)])
    return loci.sort_values("cM", kind="stable", ignore_index=True)


def _gap_fillers(marker_offsets: np.ndarray, widest_gap: float) -> np.ndarray:
    pieces = np.ceil(np.diff(marker_offsets) / widest_gap - _SAME_POSITION).astype(int)
    gaps = zip(marker_offsets, marker_offsets[1:], pieces, strict=False)
    inside = [np.linspace(left, right, count + 1)[1:-1] for left, right, count in gaps if count > 1]
    return np.concatenate([np.empty(0), *inside]).round(2)


def _grid(marker_offsets: np.ndarray, step: float) -> np.ndarray:
    """The multiples of the step up to the last marker, except those that fall on a marker."""
    grid = np.arange(0, marker_offsets[-1], step, dtype=float) if step else np.empty(0)
    following = marker_offsets[np.searchsorted(marker_offsets, grid - _SAME_POSITION)]
    return grid[following - grid > _SAME_POSITION]


def _interpolate_bp(markers: pd.DataFrame, cm: np.ndarray) -> pd.Series:
    known = markers.dropna(subset="bp")
    bp = np.full(len(cm), np.nan)
    if len(known):
        bp = np.interp(cm, known["cM"], known["bp"].to_numpy(float), left=np.nan, right=np.nan)
    return pd.Series(bp).round().astype("Int64")
