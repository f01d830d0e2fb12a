"""Take the data to the sampler's unitless scale, and its draws back to the user's units."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.model.relatedness import (
    Kinship,
    Rotation,
    Whitening,
    marker_kinship,
    visible_share,
)
from hsgmrf_genomics.model.threads import blocks, in_threads
from hsgmrf_genomics.sampler.compiled import Floats, Ints

# A column whose values differ by less than this share of their size differs by rounding alone.
ROUNDING = 1e-13
# A standardised column with less than this left once others explain it adds nothing to them.
EXPLAINED = 1e-9
# Rounding to this grid, far below any noise, gives the same draws for a seed in any units.
GRID = 2.0**-24
DRAWS_AT_ONCE = 16


def standardise(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Columns of mean 0 and sd 1, the means, and the sds. A constant column has sd 0 and is 0."""
    scaled = np.array(matrix, float, order="F")
    low, high = scaled.min(axis=0), scaled.max(axis=0)
    size = np.maximum(high, -low)
    size[size == 0] = 1
    scaled /= size  # so that squares cannot overflow
    constant = high / size - low / size <= ROUNDING
    mean = scaled.mean(axis=0)
    scaled -= mean
    sd = np.where(constant, 0, np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / (len(scaled) - 1)))
    scaled *= reciprocal(sd)
    return scaled, mean * size, sd * size


def reciprocal(values: Floats) -> Floats:
    """1 / values, with 0 for 0."""
    return np.divide(1, values, out=np.zeros(values.shape), where=values != 0)


class Observations(NamedTuple):
    """Checked inputs in the user's units, a row for each sample."""

    X: Floats
    y: Floats
    covariates: Floats
    covariate_names: pd.Index
    weights: Floats
    kinship: Kinship
    binary: bool = False
    replicates: Ints | None = None  # each row's line
    selectively_typed: bool = False
    n_markers: int | None = None  # the first columns, if not all tell the kinship

    def rows(self, kept: np.ndarray) -> "Observations":
        if kept.all():
            return self
        by_row = {
            name: getattr(self, name) for name in ("X", "y", "covariates", "weights", "replicates")
        }
        taken = {name: values[kept] for name, values in by_row.items() if values is not None}
        if isinstance(self.kinship, np.ndarray):
            taken["kinship"] = self.kinship[np.ix_(kept, kept)]
        return self._replace(**taken)


class Predictors(NamedTuple):
    """The costly part of `Scaled`, which does not depend on the trait or the covariates."""

    X: Floats  # standardised and rotated
    mean: Floats
    sd: Floats
    polygenic_shares: Floats
    rotation: Rotation

    @classmethod
    def of(cls, given: Observations, jobs: int = 1) -> Self:
        X, (mean, sd) = np.empty(given.X.shape, order="F"), np.empty((2, given.X.shape[1]))

        def fill(part: slice) -> None:
            scaled, mean[part], sd[part] = standardise(given.X[:, part])
            X[:, part] = on_grid(scaled)

        list(in_threads(fill, blocks(len(sd)), jobs))
        kinship, shares = given.kinship, np.empty(0)
        if isinstance(kinship, str):
            shares = np.zeros(len(sd))
            kinship, shares[: given.n_markers] = marker_kinship(X[:, : given.n_markers], jobs)
        rotation = Rotation.of(given.weights, kinship)
        return cls(rotation.apply_to_predictors(X, jobs), mean, sd, shares, rotation)


class SharedPredictors:
    """Lets the fits of several traits do that work once. Their inputs must not change in place."""

    def __init__(self) -> None:
        self._last: tuple[Observations, Predictors] | None = None

    def of(self, given: Observations, jobs: int) -> Predictors:
        """Their X is the caller's to overwrite."""
        if self._last is None or not all(
            np.array_equal(getattr(self._last[0], name), getattr(given, name))
            for name in ("weights", "kinship", "X")
        ):
            self._last = None  # first, so that two are never held at once
            self._last = given, Predictors.of(given, jobs)
        return self._last[1]._replace(X=self._last[1].X.copy(order="K"))


@dataclass(frozen=True)
class Scaled:
    """Standardised, whitened data with the intercept and the covariates projected out."""

    X: Floats
    y: Floats
    x_mean: Floats
    x_sd: Floats
    y_mean: float
    y_unit: float  # one unit of y here, in the user's units
    polygenic_shares: Floats  # by predictor, where they gave the kinship
    rotation: Rotation
    whitening: Whitening
    basis: Floats  # (n, directions): orthonormal, spanning what was projected out
    from_basis: Floats  # to the intercept and the covariates' coefficients
    x_on_basis: Floats
    y_on_basis: Floats

    @classmethod
    def of(cls, given: Observations, predictors: Predictors, are_loci: bool = False) -> Self:
        """Overwrites the predictors' X. `are_loci` says that a few of them are single QTL."""
        trait, (y_mean,), (y_sd,) = standardise(given.y[:, None])
        if y_sd == 0:
            raise InputError(f"The trait is {y_mean:g} in every sample, so nothing can explain it.")
        unpenalised, to_user = unpenalised_columns(given.covariates, given.covariate_names)
        X, x_mean, x_sd, shares, rotation = predictors
        n, loci = len(X), X if are_loci else None
        visible = visible_share(given.y.mean()) if given.binary else 1.0
        whitening = Whitening.of(rotation, unpenalised, on_grid(trait.copy())[:, 0], loci, visible)

        X, y = whitening.apply(X), whitening.apply(rotation.apply(trait))[:, 0]
        basis, triangle = np.linalg.qr(whitening.apply(rotation.apply(unpenalised)))
        x_on_basis, y_on_basis = basis.T @ X, basis.T @ y
        X = linalg.blas.dgemm(-1.0, basis, x_on_basis, 1.0, X, overwrite_c=True)
        y = y - basis @ y_on_basis
        if y.std() < EXPLAINED:
            raise InputError("The covariates explain the trait exactly. Is the trait among them?")
        # The noise prior is stated for a trait of unit variance, whatever the covariates took.
        left_sd = np.sqrt(y @ y / (n - 1))
        if given.selectively_typed:
            X = as_if_typed_at_random(X, y[:, None])
        y_mean, y_unit = (0.0, 1.0) if given.binary else (y_mean, y_sd * left_sd)
        return cls(
            X=on_grid(X),
            y=on_grid(y / left_sd),
            x_mean=x_mean,
            x_sd=x_sd,
            y_mean=y_mean,
            y_unit=y_unit,
            polygenic_shares=shares,
            rotation=rotation,
            whitening=whitening,
            basis=basis,
            from_basis=to_user @ np.linalg.inv(triangle),
            x_on_basis=x_on_basis,
            y_on_basis=y_on_basis / left_sd,
        )

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.y) - self.basis.shape[1]

    def coefficients(self, effects: Floats) -> Floats:
        """Standardised effects (..., p) in the user's units."""
        scaled = effects * (self.y_unit * reciprocal(self.x_sd))
        scaled += 0.0  # a constant column's zero has no sign
        return scaled

    def sparse_coefficients(self, effects: sparse.csr_array) -> sparse.csc_array:
        scaled = (effects * (self.y_unit * reciprocal(self.x_sd))).tocsc()
        scaled.eliminate_zeros()
        scaled.data = shortened_digits(scaled.data)
        return scaled

    def overwrite_with_coefficients(self, draws: Floats) -> Floats:
        """As `coefficients` of the first p columns, but written over `draws`."""
        p, rows = len(self.x_sd), draws.reshape(-1, draws.shape[-1])
        packed = rows.ravel()[: len(rows) * p].reshape(-1, p)
        for first in range(0, len(rows), DRAWS_AT_ONCE):
            batch = slice(first, first + DRAWS_AT_ONCE)
            packed[batch] = self.coefficients(rows[batch, :p])
        return packed.reshape(*draws.shape[:-1], p)

    def unpenalised(self, effects: Floats, on_basis: Floats) -> tuple[Floats, Floats]:
        """The intercept and the covariates' coefficients in the user's units.

        `on_basis` (..., directions) is the whole fit's part along the basis.
        """
        draws = self.y_unit * (on_basis - effects @ self.x_on_basis.T) @ self.from_basis.T
        centring = effects @ (self.x_mean * self.y_unit * reciprocal(self.x_sd))
        return self.y_mean + draws[..., 0] - centring, draws[..., 1:]


def as_if_typed_at_random(X: Floats, traits: Floats) -> Floats:
    """Where only a trait's extremes were genotyped, a locus's score xᵀy varies more than xᵀx says.

    Keep the score, and raise xᵀx to that variance. To second order, this is the likelihood with
    the missing genotypes summed out, so effects are not inflated either.
    """
    squares = np.einsum("ij,ij->j", X, X)
    directions, basis = traits / np.linalg.norm(traits, axis=0), linalg.orth(traits)
    variances = len(X) * np.einsum("ij,ij,it->tj", X, X, directions**2).max(axis=0)
    stretch = np.sqrt(np.maximum(variances * reciprocal(squares), 1))
    along = basis @ (basis.T @ X)
    return np.asfortranarray(stretch * (X - along) + along)


def covariance_root(X: Floats) -> Floats:
    """Of the standardised columns. It is rotated, so that a saved fit holds no sample's values."""
    columns = on_grid(standardise(X)[0]).astype(np.float32)
    return linalg.qr(columns, mode="raw", overwrite_a=True)[1] / (len(X) - 1) ** 0.5


def shortened_digits(draws: Floats) -> Floats:
    """Seven digits, in any units. Further ones say nothing of a draw, and would double its file."""
    digits, exponents = np.frexp(draws)
    return np.ldexp(digits.astype(np.float32).astype(float), exponents)


def on_grid(values: Floats) -> Floats:
    for part in blocks(values.shape[-1]):
        block = values[..., part]
        block *= 1 / GRID
        np.rint(block, out=block)
        block *= GRID
    return values


def unpenalised_columns(covariates: Floats, names: pd.Index | None = None) -> tuple[Floats, Floats]:
    """Ones and the standardised covariates, and the matrix that takes their coefficients back.

    Covariates that add nothing to the others get a coefficient of zero, and a warning if they
    have `names`.
    """
    n = len(covariates)
    if not covariates.size:
        return np.ones((n, 1)), np.ones((1, 1))
    scaled, mean, sd = standardise(covariates)
    triangle, order = linalg.qr(scaled, mode="r", pivoting=True)
    rank = int((np.abs(np.diag(triangle)) > EXPLAINED * np.sqrt(n)).sum())
    if n < rank + 3:
        raise InputError(f"{n} samples are too few for {rank} covariates.")
    if names is not None and rank < len(names):
        message = "Left out covariates that are constant or that the others determine: {}."
        warnings.warn(message.format(name_a_few(names[order[rank:]])), DataWarning, stacklevel=4)
    kept = np.sort(order[:rank])
    to_user = np.zeros((1 + covariates.shape[1], 1 + rank))
    to_user[0] = [1, *(-mean[kept] / sd[kept])]
    to_user[1 + kept, 1 + np.arange(rank)] = 1 / sd[kept]
    return np.column_stack([np.ones(n), scaled[:, kept]]), to_user
