"""Noise that differs between samples or is shared by relatives, and the rotation that undoes it.

The noise has the covariance σ²(diag(1/weights) + ratio·kinship). The ratio is estimated once,
by REML with the covariates and, under a point mass, the plainest QTL, and then held.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import linalg
from scipy.special import ndtri

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.model.threads import blocks, in_threads
from hsgmrf_genomics.sampler.compiled import Floats

Kinship = Floats | Literal["markers"] | None
LD_REACH = 256
MARKERS_AT_ONCE = 8 * LD_REACH
RATIOS = np.append(0, np.geomspace(1e-3, 30, 200))
# A locus must raise the log likelihood by this much more than the log of their number.
SEARCH_MARGIN, MOST_PLAIN_QTL = 2, 10
# A kinship matrix that was saved with few digits has slightly negative eigenvalues.
LEAST_EIGENVALUE = -0.05
# The conversion from a binary trait's variance overshoots where relatives are very alike.
MOST_OF_A_LIABILITY = 0.8


def visible_share(cases: float) -> float:
    """Of a liability's variance, in a binary trait with this share of cases."""
    return float(np.exp(-(ndtri(cases) ** 2)) / (2 * np.pi * cases * (1 - cases)))


def marker_kinship(X: Floats, jobs: int = 1) -> tuple[Floats, Floats]:
    """The kinship, and each standardised marker's share of the polygenic variance, summing to 1.

    A share is inverse to the marker's LD score, the sum of its squared correlations with the
    markers around it. Otherwise a block of near copies would dominate the kinship and absorb its
    own QTL.
    """
    (n, p), weights = X.shape, np.empty(X.shape[1])

    def part_of_kinship(part: slice) -> np.ndarray:
        first = max(part.start - LD_REACH, 0)
        # Single precision halves the time, and is far finer than a kinship is known.
        near = X[:, first : part.stop + LD_REACH].astype(np.float32)
        own, scores = near[:, part.start - first : part.stop - first], np.zeros(near.shape[1])
        for block in blocks(near.shape[1], LD_REACH):
            later = near[:, block.start : block.stop + LD_REACH]
            squares = (near[:, block].T @ later / (n - 1)) ** 2
            scores[block] += squares.sum(axis=1)
            scores[block.stop : block.stop + LD_REACH] += squares[:, LD_REACH:].sum(axis=0)
        weights[part] = own.any(axis=0) / np.maximum(
            scores[part.start - first :][: own.shape[1]], 1
        )
        own *= np.sqrt(weights[part])
        return own @ own.T

    kinship = sum(in_threads(part_of_kinship, blocks(p, MARKERS_AT_ONCE), jobs), np.zeros((n, n)))
    total = max(weights.sum(), 1e-300)
    return kinship / total, weights / total


@dataclass(frozen=True)
class Rotation:
    """Multiplies by axesᵀ·diag(root_weights), after which the noise of any trait is independent."""

    root_weights: Floats
    axes: Floats | None = None
    eigenvalues: Floats | None = None

    @classmethod
    def of(cls, weights: Floats, kinship: Floats | None) -> Self:
        """Only the lower triangle of `kinship` is read."""
        root_weights = np.sqrt(weights / weights.mean())
        if kinship is None or not kinship.any():
            return cls(root_weights)
        scaled = kinship / np.abs(kinship.diagonal()).mean() * np.outer(root_weights, root_weights)
        eigenvalues, axes = linalg.eigh(scaled, overwrite_a=True, driver="evd")
        if eigenvalues[0] < LEAST_EIGENVALUE * max(eigenvalues[-1] ** 0.5, 1):
            raise InputError(
                "The kinship matrix is not a covariance: it has an eigenvalue of "
                f"{eigenvalues[0]:.2g} times its mean diagonal. Is it a matrix of distances?"
            )
        return cls(root_weights, axes, np.maximum(eigenvalues, 0))

    def apply(self, matrix: Floats) -> Floats:
        """The rotated (n, m) matrix. It may be `matrix` itself, overwritten."""
        matrix *= self.root_weights[:, None]
        return matrix if self.axes is None else (matrix.T @ self.axes).T

    def apply_to_predictors(self, X: Floats, jobs: int) -> Floats:
        """In place, and in single precision, which is that of their grid."""
        X *= self.root_weights[:, None]
        if self.axes is not None:
            axes = self.axes.astype(np.float32)

            def rotate(part: slice) -> None:
                X.T[part] = X.T[part].astype(np.float32) @ axes

            list(in_threads(rotate, blocks(X.shape[1], MARKERS_AT_ONCE // 2), jobs))
        return X


@dataclass(frozen=True)
class Whitening:
    """Multiplies rotated data by diag(shrink), after which one trait's noise has equal variance."""

    shrink: Floats
    ratio: float
    log_likelihood: Floats | None = None  # of each of `RATIOS`, with no QTL
    visible: float = 1.0  # the share of the liability's variance that a binary trait shows

    @classmethod
    def of(
        cls,
        rotation: Rotation,
        unpenalised: Floats,
        y: Floats,
        loci: Floats | None,
        visible: float = 1.0,
    ) -> Self:
        """With the rotated `loci`, the ratio is that of what their plain QTL leave unexplained.

        A binary trait's is taken to its liability's (Dempster and Lerner 1950).
        """
        if (eigenvalues := rotation.eigenvalues) is None:
            return cls(np.ones(len(y)), 0.0, None, visible)
        rotated = rotation.apply(np.column_stack([unpenalised, y]))
        profile = left = _log_likelihoods(rotated, eigenvalues, RATIOS, restricted=True)
        if loci is not None:
            rotated = _with_plain_qtl(rotated, eigenvalues, loci)
            left = _log_likelihoods(rotated, eigenvalues, RATIOS, restricted=True)
        ratio = RATIOS[left.argmax()]
        if visible < 1:
            share = min(ratio / (1 + ratio) / visible, MOST_OF_A_LIABILITY)
            ratio = share / (1 - share)
        return cls((1 + ratio * eigenvalues) ** -0.5, float(ratio), profile, visible)

    def shared_variance(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws of the share of variance that the kinship explains, under a uniform prior."""
        if self.log_likelihood is None:
            return np.zeros(count)
        shares = RATIOS / (1 + RATIOS)
        possible = np.where(shares < self.visible, self.log_likelihood, -np.inf)
        weights = np.gradient(shares) * np.exp(possible - possible.max())
        return rng.choice(shares, count, p=weights / weights.sum()) / self.visible

    def apply(self, rotated: Floats) -> Floats:
        """Overwrites the (n, m) matrix."""
        rotated *= self.shrink[:, None]
        return rotated


def _with_plain_qtl(rotated: Floats, eigenvalues: Floats, loci: Floats) -> Floats:
    """Add loci by forward selection in the mixed model, each charged for the search.

    Without them the kinship would take over a large QTL, most of all where markers are few.
    """
    ratios, charge = RATIOS[::5], np.log(loci.shape[1]) + SEARCH_MARGIN
    now = _log_likelihoods(rotated, eigenvalues, ratios, restricted=False)
    for _ in range(min(MOST_PLAIN_QTL, (len(rotated) - rotated.shape[1]) // 10)):
        shrink = (1 + ratios[now.argmax()] * eigenvalues[:, None]) ** -0.5
        # The last of these is the trait's residual.
        products = (np.linalg.qr(shrink * rotated).Q * shrink).T @ loci
        squares = np.hstack([shrink[:, 0] ** 2 @ loci[:, at] ** 2 for at in blocks(loci.shape[1])])
        left = squares - (products[:-1] ** 2).sum(axis=0)
        best = (products[-1] ** 2 / np.where(left > 1e-6 * squares, left, np.inf)).argmax()
        wider = np.insert(rotated, -1, loci[:, best], axis=1)
        then = _log_likelihoods(wider, eigenvalues, ratios, restricted=False)
        if then.max() - now.max() <= charge:
            break
        rotated, now = wider, then
    return rotated


def _log_likelihoods(
    rotated: Floats, eigenvalues: Floats, ratios: Floats, restricted: bool
) -> Floats:
    """`rotated` holds the unpenalised columns and then the trait, on the kinship's axes."""
    variances = 1 + np.outer(ratios, eigenvalues)
    pivots = [np.linalg.qr(rotated / np.sqrt(each)[:, None]).R.diagonal() for each in variances]
    log_pivots = np.log(np.maximum(np.abs(pivots), 1e-300))
    freedom = len(rotated) - restricted * (rotated.shape[1] - 1)
    of_fixed_effects = restricted * log_pivots[:, :-1].sum(axis=1)
    return -np.log(variances).sum(axis=1) / 2 - of_fixed_effects - freedom * log_pivots[:, -1]
