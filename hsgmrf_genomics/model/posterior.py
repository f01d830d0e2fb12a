"""A fitted posterior, its credible intervals and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from hsgmrf_genomics.errors import InputError, check_level
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model.joint.draws import JointDraws
from hsgmrf_genomics.model.robust import TraitScale, on_trait_scale
from hsgmrf_genomics.sampler.compiled import Floats, Ints

COLUMNS_AT_ONCE, ROWS_AT_ONCE = 256, 512
LEAST_INCLUSION = 0.5
# Each draw of the polygenic effects is given several errors, up to this many in all.
PREDICTIONS_WITH_KINSHIP = 500

# (chains, draws, p) or, under a point mass, a sparse (pooled draws, p).
Draws: TypeAlias = Floats | sparse.csc_array


def credible_interval(draws: Draws, level: float, kind: str = "hpd") -> Floats:
    """(m, 2) bounds from (draws, m): the shortest interval ("hpd") or "equal-tailed"."""
    check_level(level)
    if kind not in ("hpd", "equal-tailed"):
        raise InputError(f"kind must be 'hpd' or 'equal-tailed', not {kind!r}.")
    bounds, columns = np.zeros((draws.shape[1], 2)), np.arange(draws.shape[1])
    if isinstance(draws, sparse.csc_array):  # fewer effects than fill one tail leave both at zero
        columns = np.flatnonzero(np.diff(draws.indptr) > (1 - level) / 2 * draws.shape[0] - 2)
    for first in range(0, len(columns), COLUMNS_AT_ONCE):
        batch = columns[first : first + COLUMNS_AT_ONCE]
        ordered = np.ascontiguousarray(dense(draws[:, batch]).T)
        ordered.sort()
        bounds[batch] = (
            _shortest(ordered, level)
            if kind == "hpd"
            else np.quantile(ordered, [(1 - level) / 2, (1 + level) / 2], axis=1).T
        )
    return bounds


def _shortest(ordered: Floats, level: float) -> Floats:
    n_draws = ordered.shape[1]
    span = int(level * n_draws)
    start = np.argmin(ordered[:, span:] - ordered[:, : n_draws - span], axis=1)
    return np.take_along_axis(ordered, start[:, None] + [0, span], axis=1)


@dataclass(frozen=True, eq=False)
class Posterior:
    """All that a fit knows. Draws have the shape (chains, draws, ...) and the user's units."""

    graph: Graph
    covariate_names: pd.Index
    coefficient: Draws
    covariate: Floats
    intercept: Floats
    noise_sd: Floats
    global_scale: Floats  # for each term of the prior, on the standardised scale
    ess: Floats
    rhat: Floats
    x_sd: Floats
    y_sd: float  # of a binary trait's liability
    standard_error: float  # of a typical predictor's standardised effect, were it alone
    # Its cross product is the standardised predictors' covariance. For QTL, see `root_along_map`.
    covariance_root: Floats
    kinship_ratio: float  # the variance that relatives share, over the noise's
    # With kinship from the markers: draws of each one's polygenic effect and, last, of their
    # intercept, for `evenly_spaced` pooled draws. Otherwise it has no rows.
    polygenic: Floats
    n_samples: int
    n_sweeps: int
    seed: int
    spike: bool  # whether the draws are exactly zero for the predictors that they leave out
    has_positions: bool = False  # whether a draw's effects are each one QTL's, at its locus
    # (2, knots): the fitted scale and the trait's, if the trait was fitted by its ranks.
    trait_knots: Floats = field(default_factory=lambda: np.empty((2, 0)))
    # Draws of the share of variance that the predictors and the kinship explain, after covariates.
    heritability: Floats = field(default_factory=lambda: np.empty(0))
    # The LOD score of each predictor's locus, were it alone. Only along a map.
    lod: Floats = field(default_factory=lambda: np.empty(0))
    ld_reach: int = 0  # the loci that a region may span, where no distance limits it
    n_lines: int = 0  # that replicates were pooled into
    n_tied_left_out: int = 0  # samples that shared one value, which nothing explained
    tied_value: float = 0.0
    # Of several traits. The coefficients above are then of their mean, once standardised.
    joint: JointDraws | None = None

    def __post_init__(self) -> None:
        if self.spike and not isinstance(self.coefficient, sparse.csc_array):
            object.__setattr__(self, "coefficient", sparse.csc_array(pooled(self.coefficient)))

    def all_draws(self) -> Floats:
        """(chains, draws, p), with every zero spelt out."""
        return dense(self.coefficient).reshape(*self.noise_sd.shape, -1)

    def draws_of(self, columns: Ints) -> Floats:
        """A new (pooled draws, columns) array."""
        return dense(pooled(self.coefficient)[:, columns])

    @cached_property
    def mean(self) -> Floats:
        return pooled(self.coefficient).mean(axis=0)

    @cached_property
    def sd(self) -> Floats:
        draws = pooled(self.coefficient)
        if isinstance(draws, sparse.csc_array):
            (count, p), column = draws.shape, draws.tocoo().col
            squares = np.bincount(column, (draws.data - self.mean[column]) ** 2, p)
            return np.sqrt((squares + count * (1 - self.inclusion) * self.mean**2) / (count - 1))
        # In batches, as NumPy would copy all of the draws.
        batches = np.hsplit(draws, list(range(COLUMNS_AT_ONCE, draws.shape[1], COLUMNS_AT_ONCE)))
        return np.concatenate([batch.std(axis=0, ddof=1) for batch in batches])

    @cached_property
    def inclusion(self) -> Floats:
        """The probability that each coefficient is not zero."""
        return (pooled(self.coefficient) != 0).sum(axis=0) / self.noise_sd.size

    def selected(self, bounds: Floats) -> np.ndarray:
        """The paper's rules: by inclusion under a spike, and otherwise by the (p, 2) bounds."""
        if self.spike:
            return self.inclusion > LEAST_INCLUSION
        return (bounds[:, 0] > 0) | (bounds[:, 1] < 0)

    def heritability_summary(self, level: float) -> dict[str, float] | None:
        """The mean, lower and upper; None for a fit that was saved without them."""
        if not self.heritability.size:
            return None
        lower, upper = np.quantile(self.heritability, [(1 - level) / 2, (1 + level) / 2])
        return {
            "mean": float(self.heritability.mean()),
            "lower": float(lower),
            "upper": float(upper),
        }

    def standardised(self, columns: Ints, signs: Floats | float = 1.0) -> Floats:
        """(all draws, columns): effects in trait sds for a predictor's sd, times `signs`."""
        effects = self.draws_of(columns)
        effects *= signs * self.x_sd[columns] / self.y_sd
        return effects

    def variance_explained(self, columns: Ints) -> float:
        """The posterior mean variance of these columns' part of the fit, over the trait's."""
        effects, root = self.standardised(columns), self.covariance_root[:, columns]
        return float(np.sum((effects.T @ effects) * (root.T @ root)) / len(effects))


def dense(draws: Draws) -> Floats:
    return draws if isinstance(draws, np.ndarray) else draws.toarray()


def pooled(draws: Draws) -> Any:
    """The chains one after another, as sparse draws already are."""
    if not isinstance(draws, np.ndarray):
        return draws
    return draws.reshape(draws.shape[0] * draws.shape[1], *draws.shape[2:])


def evenly_spaced(count: int, total: int) -> Ints:
    """That many positions among `total`, or all of them if they are fewer."""
    count = min(count, total)
    return np.arange(count) * total // count


def polygenic_mean(posterior: Posterior, X: Floats) -> Floats | float:
    if not len(posterior.polygenic):
        return 0.0
    mean = posterior.polygenic.mean(axis=0, dtype=float)
    return X @ mean[:-1] + mean[-1]


def predictive_draws(
    posterior: Posterior, X: Floats, covariates: Floats, binary: bool, noise: bool
) -> Iterator[Floats]:
    """(draws, rows) for a batch of rows at a time. A binary trait gives probabilities."""
    polygenic, total, repeats = posterior.polygenic, posterior.noise_sd.size, 1
    kept = evenly_spaced(len(polygenic), total) if len(polygenic) else slice(None)
    slopes, intercept = pooled(posterior.coefficient)[kept], pooled(posterior.intercept)[kept]
    if len(polygenic):
        slopes, intercept = dense(slopes) + polygenic[:, :-1], intercept + polygenic[:, -1]
        repeats = min(PREDICTIONS_WITH_KINSHIP, total) // len(polygenic)
    # What a given kinship explained is unknown for a new sample, and so is part of its noise.
    variance = (noise and not binary) + (0 if len(polygenic) else posterior.kinship_ratio)
    # One error for each draw, shared by all samples, so that no row depends on the others.
    errors = np.random.default_rng(posterior.seed).standard_normal((repeats, len(intercept)))
    intercept = intercept + np.sqrt(variance) * pooled(posterior.noise_sd)[kept] * errors
    for first in range(0, len(X), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        adjustment = pooled(posterior.covariate)[kept] @ covariates[rows].T
        draws = pooled(intercept[..., None] + slopes @ X[rows].T + adjustment)
        knots, tied = posterior.trait_knots, posterior.n_tied_left_out / posterior.n_samples
        if noise:
            draws = on_trait_scale(draws, knots, tied, posterior.tied_value)
        else:
            if knots.size:
                draws = TraitScale(*knots).mean(draws, posterior.noise_sd.mean())
            draws += tied * (posterior.tied_value - draws)
        yield ndtr(draws) if binary else draws
