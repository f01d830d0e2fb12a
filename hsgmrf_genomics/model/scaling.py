"""Take the data to the sampler's unitless scale, and its draws back to the user's units."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.sampler.compiled import Floats

# A column whose values differ by less than this share of their size differs by rounding alone.
ROUNDING = 1e-13
# A standardised column with less than this left once others explain it adds nothing to them.
EXPLAINED = 1e-9
# Rounding to this grid, far below any noise, gives the same draws for a seed in any units.
GRID = 2.0**-24


def standardise(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Columns of mean 0 and sd 1, the means, and the sds. A constant column has sd 0 and is 0."""
    size = np.abs(matrix).max(axis=0)
    size[size == 0] = 1
    scaled = np.divide(matrix, size, order="F")  # so that squares cannot overflow
    constant = np.ptp(scaled, axis=0) <= ROUNDING
    mean = scaled.mean(axis=0)
    scaled -= mean
    sd = np.where(constant, 0, np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / (len(scaled) - 1)))
    scaled *= reciprocal(sd)
    return scaled, mean * size, sd * size


def reciprocal(values: Floats) -> Floats:
    """1 / values, with 0 for 0."""
    return np.divide(1, values, out=np.zeros(len(values)), where=values != 0)


@dataclass(frozen=True)
class Scaled:
    """Standardised predictors and trait with the intercept and the covariates projected out."""

    X: Floats
    y: Floats
    x_mean: Floats
    x_sd: Floats
    y_mean: float
    y_sd: float
    covariate_mean: Floats
    # With an orthonormal basis B of the centred covariates W: W @ from_basis = B.
    from_basis: Floats
    x_on_basis: Floats
    y_on_basis: Floats

    @classmethod
    def of(cls, X: Floats, y: Floats, covariates: Floats, covariate_names: pd.Index) -> Self:
        X, x_mean, x_sd = standardise(X)
        trait, (y_mean,), (y_sd,) = standardise(y[:, None])
        if y_sd == 0:
            raise InputError(f"The trait is {y_mean:g} in every sample, so nothing can explain it.")
        basis, from_basis, covariate_mean = _covariate_basis(covariates, covariate_names)
        if len(y) < basis.shape[1] + 3:
            raise InputError(f"{len(y)} samples are too few for {basis.shape[1]} covariates.")
        x_on_basis, y_on_basis = basis.T @ X, basis.T @ trait[:, 0]
        if basis.size:
            X -= basis @ x_on_basis
        left = trait[:, 0] - basis @ y_on_basis
        if left.std() < EXPLAINED:
            raise InputError("The covariates explain the trait exactly. Is the trait among them?")
        # The noise prior is stated for a trait of unit variance, whatever the covariates took.
        left_sd = left.std(ddof=1)
        X, left = _on_grid(X), _on_grid(left / left_sd)
        return cls(
            *(X, left, x_mean, x_sd, y_mean, y_sd * left_sd),
            *(covariate_mean, from_basis, x_on_basis, y_on_basis / left_sd),
        )

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.y) - 1 - len(self.y_on_basis)

    def unpenalised_draws(
        self, effects: Floats, noise_sd: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The intercept and the covariates' coefficients in the user's units.

        Each is drawn given one draw of the standardised effects (..., p) and noise sd (...).
        """
        noise = noise_sd[..., None] * rng.standard_normal(
            (*noise_sd.shape, 1 + len(self.y_on_basis))
        )
        on_basis = self.y_on_basis - effects @ self.x_on_basis.T + noise[..., 1:]
        coefficients = on_basis @ self.from_basis.T
        offset = (
            effects @ (self.x_mean * reciprocal(self.x_sd)) + coefficients @ self.covariate_mean
        )
        intercept = self.y_mean + self.y_sd * (noise[..., 0] / np.sqrt(len(self.y)) - offset)
        return intercept, self.y_sd * coefficients


def _on_grid(values: Floats) -> Floats:
    values /= GRID
    np.round(values, out=values)
    values *= GRID
    return values


def _covariate_basis(covariates: Floats, names: pd.Index) -> tuple[Floats, Floats, Floats]:
    """Covariates that add nothing to the others get a coefficient of zero."""
    if not covariates.size:
        return covariates, np.empty((0, 0)), np.empty(0)
    scaled, mean, sd = standardise(covariates)
    basis, triangle, order = linalg.qr(scaled, mode="economic", pivoting=True)
    rank = int((np.abs(np.diag(triangle)) > EXPLAINED * np.sqrt(len(scaled))).sum())
    if rank < len(names):
        message = "Left out covariates that are constant or that the others determine: {}."
        warnings.warn(message.format(name_a_few(names[order[rank:]])), DataWarning, stacklevel=5)
    from_basis = np.zeros((len(names), rank))
    from_basis[order[:rank]] = np.linalg.inv(triangle[:rank, :rank]) / sd[order[:rank], None]
    return basis[:, :rank], from_basis, mean
