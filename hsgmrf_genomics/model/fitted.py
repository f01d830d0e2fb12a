"""A fitted model: its summaries, regions and predictions, and its file."""

from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any, Self

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, check_level, name_a_few
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.io.text import FilePath
from hsgmrf_genomics.model import inputs
from hsgmrf_genomics.model.modules import find_modules
from hsgmrf_genomics.model.posterior import (
    Posterior,
    credible_interval,
    polygenic_mean,
    pooled,
    predictive_draws,
)
from hsgmrf_genomics.model.priors import PRIORS
from hsgmrf_genomics.model.regions import find_regions
from hsgmrf_genomics.model.settings import Settings
from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.spelling import in_callers_spelling

FitFile = FilePath | BytesIO


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A posterior with the settings that gave it. `HSGMRFRegressor` describes its methods."""

    posterior: Posterior
    settings: Settings
    metadata: dict[str, Any] = field(default_factory=dict)  # JSON values, saved with the fit
    # What was done to the data, and the samples that were discounted. Neither is saved.
    notes: list[str] = field(default_factory=list)
    outliers: list[Any] = field(default_factory=list)

    @classmethod
    def load(cls, path: FitFile) -> Self:
        from hsgmrf_genomics.model.storage import read_fit  # HDF5 is slow to import

        posterior, settings, metadata = read_fit(path)
        return cls(posterior, Settings(seed=posterior.seed, **settings), metadata)

    def save(self, path: FitFile) -> None:
        from hsgmrf_genomics.model.storage import write_fit

        write_fit(path, self.posterior, self.settings.saved(), self.metadata)

    @property
    def graph(self) -> Graph:
        return self.posterior.graph

    @property
    def seed(self) -> int:
        return self.posterior.seed

    @property
    def coef(self) -> Floats:
        return self.posterior.mean

    @property
    def covariate_coef(self) -> Floats:
        return pooled(self.posterior.covariate).mean(axis=0)

    @property
    def intercept(self) -> float:
        return float(self.posterior.intercept.mean())

    @property
    def converged(self) -> bool:
        shortfall = self.settings.targets.shortfall(self.posterior.ess, self.posterior.rhat)
        return bool((shortfall <= 1).all())

    @property
    def constant_columns(self) -> list[str]:
        return [str(name) for name in self.graph.nodes[self.posterior.x_sd == 0]]

    def at_level(self, level: float) -> Self:
        """With another default level for its regions, which its file keeps too."""
        return replace(self, settings=replace(self.settings, level=level))

    def predict(self, X: Any, covariates: Any = None) -> Floats:
        """The posterior mean of the trait, which for a binary one is the probability of a 1."""
        matrix, unpenalised = self._new_samples(X, covariates)
        if self._binary or self.posterior.trait_knots.size:
            batches = predictive_draws(self.posterior, matrix, unpenalised, self._binary, False)
            return np.concatenate([draws.mean(axis=0) for draws in batches])
        mean = self.intercept + matrix @ self.coef + unpenalised @ self.covariate_coef
        return mean + polygenic_mean(self.posterior, matrix)

    def predict_interval(
        self, X: Any, covariates: Any = None, *, level: float = 0.95, noise: bool = True
    ) -> Floats:
        """(n, 2) equal-tailed bounds on a new observation, or with noise=False on its mean."""
        samples = self._new_samples(X, covariates)
        batches = predictive_draws(self.posterior, *samples, self._binary, noise)
        return np.vstack([credible_interval(draws, level, "equal-tailed") for draws in batches])

    def interval(self, level: float = 0.95, kind: str = "hpd") -> Floats:
        """(p, 2) bounds on the coefficients: highest density ("hpd") or "equal-tailed"."""
        return credible_interval(pooled(self.posterior.coefficient), level, kind)

    def summary(self, level: float = 0.95, kind: str = "hpd") -> pd.DataFrame:
        """A row for each predictor. It is `selected` when its interval excludes zero."""
        bounds = self.interval(level, kind)
        table = pd.DataFrame(
            {
                "name": self.graph.nodes,
                "mean": self.coef,
                "sd": self.posterior.sd,
                "lower": bounds[:, 0],
                "upper": bounds[:, 1],
                "selected": self.posterior.selected(bounds),
                "ess": self.posterior.ess,
                "rhat": self.posterior.rhat,
            }
        )
        if self.posterior.spike:
            table["pip" if self.posterior.has_positions else "inclusion"] = self.posterior.inclusion
        return table

    def regions(
        self, level: float | None = None, rule: str | None = None, widest: float | None = None
    ) -> pd.DataFrame:
        """Connected sets of predictors that hold an effect, a row each."""
        level = self.settings.level if level is None else level
        rule = self.settings.rule if rule is None else rule
        if rule == "hpd" and PRIORS[self.settings.prior].has_modules:
            return find_modules(self.posterior, check_level(level))
        return find_regions(self.posterior, level, rule, widest)

    def convergence_note(self) -> str:
        """Whether the chains converged, in a sentence or two."""
        ess, rhat, settings = self.posterior.ess, self.posterior.rhat, self.settings
        figures = f"lowest bulk ESS {ess.min():.0f}, highest R-hat {rhat.max():.3f}"
        if self.converged:
            return f"The chains converged: {figures}."
        shortfall = settings.targets.shortfall(ess, rhat)
        worst = self.graph.nodes[np.argsort(-shortfall)[: (shortfall > 1).sum()]]
        return (
            f"The chains did not converge in {self.posterior.n_sweeps:,} sweeps, warm-up "
            f"included: {figures}, against targets of {settings.target_ess:g} and "
            f"{settings.target_rhat:g}. Results for {name_a_few(worst)} are unreliable. "
            f"{in_callers_spelling(self.longer_run())}"
        )

    def longer_run(self) -> str:
        """How to sample several times as long, in no more memory."""
        n_draws, max_sweeps = self.settings.n_draws, self.settings.max_sweeps
        more = f"--max-sweeps {4 * (n_draws or max_sweeps)}"
        if n_draws is None:
            return f"For a longer run in the same memory, give {more}."
        also = f" and give {more}" if 4 * n_draws > max_sweeps else ""
        return f"To sample until convergence, leave out --draws{also}."

    def describe(self) -> dict[str, Any]:
        """The sizes, settings and diagnostics of the fit, as JSON values."""
        posterior = self.posterior
        return {
            "n_samples": posterior.n_samples,
            "n_lines": posterior.n_lines,
            "n_tied_left_out": posterior.n_tied_left_out,
            "n_predictors": self.graph.n_nodes,
            "converged": self.converged,
            "seed": self.seed,
            "settings": self.settings.saved(),
            "diagnostics": {
                "min_ess": float(posterior.ess.min()),
                "max_rhat": float(posterior.rhat.max()),
                "n_chains": posterior.noise_sd.shape[0],
                "n_draws": posterior.noise_sd.shape[1],
                "n_sweeps": posterior.n_sweeps,
            },
            "noise_sd": float(posterior.noise_sd.mean()),
            "kinship_share": posterior.kinship_ratio / (1 + posterior.kinship_ratio),
            "heritability": posterior.heritability_summary(self.settings.level),
            "fitted_by_ranks": bool(posterior.trait_knots.size),
            "constant_columns": self.constant_columns,
        }

    @property
    def _binary(self) -> bool:
        return self.settings.family == "binary"

    def _new_samples(self, X: Any, covariates: Any) -> tuple[Floats, Floats]:
        if self.posterior.joint:
            raise InputError("This fit has several traits. Use hsgmrf_genomics.predict with it.")
        wanted = self.posterior.covariate_names
        matrix = inputs.predictor_matrix(inputs.in_column_order(X, self.graph.nodes))
        if matrix.shape[1] != self.graph.n_nodes:
            raise InputError(
                f"The fit has {self.graph.n_nodes} predictors, but X has {matrix.shape[1]} columns."
            )
        covariates = inputs.in_column_order(covariates, wanted)
        unpenalised, names = inputs.covariate_matrix(covariates, X, len(matrix))
        renamed = isinstance(covariates, pd.DataFrame) and list(names) != list(wanted)
        if len(names) != len(wanted) or renamed:
            raise InputError(
                f"The fit has the covariates [{name_a_few(wanted)}], "
                f"but the new samples have [{name_a_few(names)}]."
            )
        return matrix, unpenalised
