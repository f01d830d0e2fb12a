"""The scikit-learn estimator: a front door to the engine and its `Fit`."""

from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.limits import FEWEST_SAMPLES
from hsgmrf_genomics.model import engine
from hsgmrf_genomics.model.fitted import Fit, FitFile
from hsgmrf_genomics.model.inputs import Data, check_numeric, in_column_order
from hsgmrf_genomics.model.settings import Settings, settle_seed
from hsgmrf_genomics.options import MAX_SWEEPS
from hsgmrf_genomics.sampler.compiled import Floats


class HSGMRFRegressor(RegressorMixin, BaseEstimator):
    """Bayesian linear regression that shrinks effects, and their differences along a graph.

    Parameters
    ----------
    graph : links between the predictors, matched to a DataFrame's columns by name. None has none.
    prior : a name in `PRIORS`. "hs-gmrf" is Denis and Tadesse's, and "hs" the plain horseshoe.
        The paper also compares "hs-gmrf-unsigned", "lasso", "fused-lasso" and "ising". Under
        "point-mass", the default for QTL, each effect lies at one locus.
    family : "gaussian"; "robust", which leaves out outliers and fits a skewed trait by its ranks;
        or "binary" for a trait of 0 and 1, whose effects are on the probit scale.
    signs : "auto" keeps the graph's signs and takes the others from the predictors'
        correlations, "correlation" takes all from there, and "off" makes all positive.
    n_draws : draws to keep per chain. None runs until the chains have converged.
    n_chains : number of chains.
    target_ess, target_rhat : what every coefficient must reach to count as converged.
    max_sweeps : where a chain stops, after warm-up, if it has not converged.
    level, rule : the defaults of `regions`.
    random_state : a seed. It gives the same draws whatever `n_jobs` is.
    n_jobs : chains to run at once; -1 uses every core.
    verbose : show progress on standard error.

    Attributes
    ----------
    coef_, intercept_, covariate_coef_ : posterior means, in the units of the data.
    draws_ : (chains, draws, p) draws of the coefficients.
    inclusion_ : under "point-mass" and "ising" only, each predictor's probability of inclusion.
    posterior_ : every draw, the noise sd's among them.
    ess_, rhat_, converged_ : bulk ESS and R-hat by coefficient, and whether all met the targets.
    graph_ : the graph as fitted, in column order and with every sign settled.
    notes_, outliers_ : what was done to the trait, in sentences, and the samples that were
        discounted. They name samples, so they are not saved.
    seed_ : the seed that repeats this fit.
    metadata_ : a dictionary of JSON values that is saved with the fit.
    """

    def __init__(
        self,
        graph: Graph | None = None,
        *,
        prior: str = "hs-gmrf",
        family: str = "gaussian",
        signs: str = "auto",
        n_draws: int | None = None,
        n_chains: int = 4,
        target_ess: float = 400,
        target_rhat: float = 1.01,
        max_sweeps: int = MAX_SWEEPS,
        level: float = 0.95,
        rule: str = "joint",
        random_state: Any = None,
        n_jobs: int | None = 1,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.prior = prior
        self.family = family
        self.signs = signs
        self.n_draws = n_draws
        self.n_chains = n_chains
        self.target_ess = target_ess
        self.target_rhat = target_rhat
        self.max_sweeps = max_sweeps
        self.level = level
        self.rule = rule
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def of(cls, fit: Fit) -> Self:
        """The estimator that stands for a fit of the engine's."""
        if fit.posterior.joint:
            raise InputError(
                "A fit of several traits is no estimator. Its effects are in effects.csv and the "
                "result's effect_draws(), and hsgmrf_genomics.predict takes it."
            )
        settings, names = asdict(fit.settings), fit.graph.nodes
        model = cls(fit.graph, random_state=settings.pop("seed"), **settings)
        model.n_features_in_ = len(names)
        if names.inferred_type == "string":
            model.feature_names_in_ = names.to_numpy(dtype=object)
        return model._adopt(fit)

    def fit(
        self,
        X: Any,
        y: Any,
        covariates: Any = None,
        *,
        weights: Any = None,
        kinship: Any = None,
        replicates: Any = None,
        selectively_typed: bool = False,
    ) -> Self:
        """Draw from the posterior.

        `covariates` are numeric columns that are not shrunk. A sample of twice the weight has half
        the noise variance. `kinship` is an (n, n) covariance among relatives, or "markers" to
        compute it from X. Rows with one label in `replicates` share a line effect.
        `selectively_typed` says that genotypes are missing by the trait, as when only its extremes
        were typed. Tables with text IDs are matched to X's rows by ID.
        """
        settings = self._settings()
        if y is None:
            raise InputError("HSGMRFRegressor requires y to be passed, but the target y is None.")
        X = self._validated(X, reset=True, ensure_min_samples=FEWEST_SAMPLES)
        if np.asarray(y).ndim > 1:
            column_or_1d(y, warn=True)  # for scikit-learn's own warning or error
        data = Data.of(
            X,
            y,
            covariates,
            graph=self.graph,
            weights=weights,
            kinship=kinship,
            replicates=replicates,
            selectively_typed=selectively_typed,
        )
        return self._adopt(engine.fit(data, settings))

    @property
    def fit_(self) -> Fit:
        """With the level, the rule and the metadata as they are now."""
        check_is_fitted(self)
        settings = replace(self._fit.settings, level=self.level, rule=self.rule)
        return replace(self._fit, settings=settings, metadata=self.metadata_)

    @property
    def draws_(self) -> Floats:
        return self.posterior_.all_draws()

    @property
    def inclusion_(self) -> Floats:
        if not self.posterior_.spike:
            raise AttributeError("Only a fit whose prior has a point mass has inclusion_.")
        return self.posterior_.inclusion

    def predict(self, X: Any, covariates: Any = None) -> Floats:
        """The posterior mean of the trait, which for a binary one is the probability of a 1."""
        return self.fit_.predict(self._new_samples(X), covariates)

    def predict_interval(
        self, X: Any, covariates: Any = None, *, level: float = 0.95, noise: bool = True
    ) -> Floats:
        """(n, 2) equal-tailed bounds on a new observation, or with noise=False on its mean.

        For a binary trait they are bounds on the probability.
        """
        return self.fit_.predict_interval(
            self._new_samples(X), covariates, level=level, noise=noise
        )

    def interval(self, level: float = 0.95, kind: str = "hpd") -> Floats:
        """(p, 2) bounds on the coefficients: highest density ("hpd") or "equal-tailed"."""
        return self.fit_.interval(level, kind)

    def summary(self, level: float = 0.95, kind: str = "hpd") -> pd.DataFrame:
        """A row for each predictor. It is `selected` when its interval excludes zero.

        Under a prior with a point mass it is selected when its probability of inclusion is above
        0.5, at any level. That is the added column `pip` or, under "ising", `inclusion`.
        """
        return self.fit_.summary(level, kind)

    def regions(
        self, level: float | None = None, rule: str | None = None, widest: float | None = None
    ) -> pd.DataFrame:
        """Connected sets of predictors that hold an effect, a row each.

        The "joint" rule picks narrow sets whose summed effect is likely to be real, so that the
        expected share of false ones is at most 1 - level. It passes over sets wider than
        `widest`, in the graph's positions, unless they are very likely; by default the graph
        sets that limit. Under "point-mass" a set's probability is that a QTL lies in it, and its
        `credible_set` lists the likeliest loci. The "hpd" rule is the paper's: linked
        predictors that are all `selected` in the summary, or under "modules" its modules. The rule
        "bands" is the joint one, made stricter for spectra.

        The columns are `first`, `last`, `peak` and `members` (names); the summed `effect`, with
        its HPD bounds `lower` and `upper`; the `probability` that the set holds an effect; and
        `variance_explained`, the variance of its part of the fit over the trait's.
        """
        return self.fit_.regions(level, rule, widest)

    def convergence_note(self) -> str:
        """Whether the chains converged, in a sentence or two."""
        return self.fit_.convergence_note()

    def describe(self) -> dict[str, Any]:
        """The sizes, settings and diagnostics of the fit, as JSON values."""
        return self.fit_.describe()

    def save(self, path: FitFile) -> None:
        """Write the fit as netCDF, for `load_fit`, ArviZ or xarray."""
        self.fit_.save(path)

    def _settings(self) -> Settings:
        settings = self.get_params(deep=False)
        del settings["graph"]
        return Settings(seed=settle_seed(settings.pop("random_state")), **settings)

    def _adopt(self, fit: Fit) -> Self:
        self._fit, posterior = fit, fit.posterior
        self.posterior_, self.metadata_ = posterior, fit.metadata
        self.notes_, self.outliers_ = fit.notes, fit.outliers
        self.graph_, self.seed_, self.converged_ = fit.graph, fit.seed, fit.converged
        self.ess_, self.rhat_ = posterior.ess, posterior.rhat
        self.coef_, self.intercept_ = fit.coef, fit.intercept
        self.covariate_coef_ = fit.covariate_coef
        return self

    def _validated(self, X: Any, **checks: Any) -> Any:
        """After scikit-learn's checks. A DataFrame keeps its labels, for matching by ID."""
        check_numeric(X, "X")
        matrix = validate_data(self, X, dtype=np.float64, ensure_all_finite=False, **checks)
        return pd.DataFrame(matrix, *X.axes, copy=False) if isinstance(X, pd.DataFrame) else matrix

    def _new_samples(self, X: Any) -> Any:
        return self._validated(in_column_order(X, self.graph_.nodes), reset=False)


def load_fit(path: FitFile) -> HSGMRFRegressor:
    """Open a fit that `HSGMRFRegressor.save` wrote, or the one in a folder of results."""
    return HSGMRFRegressor.of(Fit.load(path))
