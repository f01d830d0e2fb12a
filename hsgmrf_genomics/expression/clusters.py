"""Small, tight clusters of co-expressed genes, found without a genes × genes matrix."""

import numpy as np

from hsgmrf_genomics.sampler.compiled import Floats, Ints

_CORRELATIONS_AT_ONCE = 4_000_000


def unit_profiles(values: Floats) -> Floats:
    """From (samples, genes) to a row for each gene, so that dot products are correlations.

    A gene that does not vary becomes zero.
    """
    profiles = np.array(values.T, dtype=float, order="C")
    varies = np.ptp(profiles, axis=1) > 0
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.where(varies, np.linalg.norm(profiles, axis=1), np.inf)[:, None]
    return profiles


def tight_clusters(profiles: Floats, min_correlation: float, max_size: int) -> list[Ints]:
    """Average linkage on correlation of either sign. Genes that join no cluster are left out.

    The mean correlation between two clusters is the dot product of their mean profiles, so only
    those are kept. A merge never brings a third cluster closer, so all pairs of mutual nearest
    neighbours can merge at once.
    """
    centres, size = profiles.copy(), np.ones(len(profiles), int)
    label, nearest, closeness = np.arange(len(size)), np.zeros_like(size), np.zeros(len(size))
    growing = stale = np.arange(len(size))
    while len(growing) > 1:
        nearest[stale], closeness[stale] = _nearest(centres, size, stale, growing, max_size)
        growing = growing[closeness[growing] >= min_correlation]
        if not len(growing):
            break
        kept = _mutual(growing, nearest, closeness)
        absorbed = nearest[kept]
        for into, other in zip(kept, absorbed, strict=True):
            share = size[other] / (size[into] + size[other])
            aligned = np.sign(centres[into] @ centres[other]) * centres[other]
            centres[into] += share * (aligned - centres[into])
            size[into] += size[other]
            label[label == other] = into
        growing = np.setdiff1d(growing, absorbed)
        changed = np.concatenate([kept, absorbed])
        stale = growing[np.isin(nearest[growing], changed)]
    return [np.flatnonzero(label == first) for first in np.flatnonzero(np.bincount(label) > 1)]


def _nearest(
    centres: Floats, size: Ints, asking: Ints, candidates: Ints, max_size: int
) -> tuple[Ints, Floats]:
    """For each asking cluster, the closest candidate that it has room for, and how close."""
    nearest, closeness = np.empty_like(asking), np.empty(len(asking))
    others, step = centres[candidates].T, max(_CORRELATIONS_AT_ONCE // len(candidates), 1)
    for first in range(0, len(asking), step):
        part = slice(first, first + step)
        rows = asking[part]
        block = centres[rows] @ others
        np.abs(block, out=block)
        if size[candidates].max() + size[rows].max() > max_size:
            block[size[candidates] > max_size - size[rows, None]] = 0
        block[np.arange(len(rows)), np.searchsorted(candidates, rows)] = 0
        best = block.argmax(axis=1)
        nearest[part], closeness[part] = candidates[best], block[np.arange(len(rows)), best]
    return nearest, closeness


def _mutual(growing: Ints, nearest: Ints, closeness: Floats) -> Ints:
    """One of each pair of mutual nearest neighbours."""
    partner = nearest[growing]
    found = growing[(nearest[partner] == growing) & (growing < partner)]
    # Rounding can turn a tie among copies of a gene into a ring with no mutual pair.
    return found if len(found) else growing[[closeness[growing].argmax()]]
