"""Cross-validation and the comparison of priors: checked before any sampling, and then run."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pandas as pd

from hsgmrf_genomics.errors import ConvergenceWarning, InputError, check_level
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.limits import check_size
from hsgmrf_genomics.model.engine import fit
from hsgmrf_genomics.model.findings import Finder, LinkedSets
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.model.inputs import Data, in_row_order
from hsgmrf_genomics.model.priors import PRIORS, check_prior
from hsgmrf_genomics.model.settings import Settings, settle_seed
from hsgmrf_genomics.model.validation.comparison import Comparison
from hsgmrf_genomics.model.validation.cross_validation import (
    CrossValidation,
    Folds,
    cross_validate_fit,
    plan_folds,
    quietly,
)

ALL = "all"
DEFAULT_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Validation:
    """What is to be done beside the main fit. Without folds, that is nothing."""

    data: Data
    folds: Folds | None
    alternatives: tuple[str, ...]

    @classmethod
    def plan(
        cls,
        data: Data,
        settings: Settings,
        *,
        cv: int | None = None,
        groups: Any = None,
        compare: str | Sequence[str] | None = None,
    ) -> Self:
        """Refuse what could not be finished."""
        given, alternatives = data.given, alternative_priors(settings.prior, compare)
        count = fold_count(cv, alternatives)
        folds = plan_folds(
            given.X, count, seed=settings.seed, groups=groups, replicates=given.replicates
        )
        if alternatives:
            _check_comparison(data, settings, alternatives)
        return cls(data, folds, alternatives)

    def run(self, main: Fit, finder: Finder) -> tuple[CrossValidation | None, Comparison | None]:
        """`main` is the fit to all of the data."""
        if self.folds is None:
            return None, None
        own = cross_validate_fit(self.data, main.settings, self.folds).without(main.outliers)
        if not self.alternatives:
            return own, None
        fits, cv = {main.settings.prior: main}, {main.settings.prior: own}
        for number, prior in enumerate(self.alternatives, 1):
            settings = replace(main.settings, prior=prior)
            if settings.verbose:
                line = f"Comparison {number} of {len(self.alternatives)}: {prior}"
                print(line, file=sys.stderr, flush=True)
            fits[prior], converged = quietly(partial(fit, self.data, settings))
            if not converged:
                note = f"With the prior {prior}: {fits[prior].convergence_note()}"
                warnings.warn(note, ConvergenceWarning, stacklevel=3)
            cv[prior] = cross_validate_fit(self.data, settings, self.folds).without(main.outliers)
        return own, Comparison(fits, cv, main.settings.level, finder)


def compare_priors(
    X: Any,
    y: Any,
    graph: Graph | None = None,
    *,
    priors: str | Sequence[str] = ("hs-gmrf", "hs"),
    cv: int = DEFAULT_FOLDS,
    groups: Any = None,
    covariates: Any = None,
    weights: Any = None,
    kinship: str | None = None,
    level: float = 0.95,
    random_state: Any = None,
    **settings: Any,
) -> Comparison:
    """Fit each prior to all samples, and cross-validate each on the same folds.

    Parameters
    ----------
    X, y, graph, covariates, weights : as for `HSGMRFRegressor` and its `fit`.
    priors : names in `PRIORS`, or "all". The others are measured against the first.
    cv, groups : the number of folds, and labels for the samples that must share a fold.
    kinship : "markers" or None. A given matrix cannot predict the samples that are held out.
    level : the credible level of the selections.
    random_state : a seed for the folds and for every fit.
    settings : further options of `HSGMRFRegressor`, such as `n_jobs`, `n_draws` or `family`.
    """
    check_level(level)
    if "prior" in settings:
        raise InputError("Name the priors in `priors`, with the main one first.")
    if len(names := prior_names(priors)) < 2:
        raise InputError(f"Name at least two priors to compare, or {ALL!r}.")
    if cv is None:
        raise InputError("A comparison needs a number of folds in `cv`.")
    chosen = Settings(prior=names[0], seed=settle_seed(random_state), **settings)
    data = Data.of(X, y, covariates, graph=graph, weights=weights, kinship=kinship)
    labels = in_row_order(groups, X, "groups")
    validation = Validation.plan(data, chosen, cv=cv, groups=labels, compare=names)
    _, comparison = validation.run(fit(data, chosen), LinkedSets())
    assert comparison is not None
    return comparison.at_level(level)


def prior_names(priors: Any) -> list[str]:
    """Each name once, from a list or from text such as "hs,lasso", with "all" spelt out."""
    if priors is None:
        return []
    given = priors.split(",") if isinstance(priors, str) else priors
    if not pd.api.types.is_list_like(given):
        raise InputError(f"Give the priors to compare as names, or {ALL!r}, not {priors!r}.")
    names = (str(name).strip() for name in given)
    return list(
        dict.fromkeys(each for name in names for each in (PRIORS if name == ALL else [name]))
    )


def alternative_priors(main: str, compare: str | Sequence[str] | None) -> tuple[str, ...]:
    """The priors that `compare` names besides the main one, each once. All names are checked."""
    names = prior_names(compare)
    for name in (main, *names):
        check_prior(name)
    alternatives = tuple(name for name in names if name != main)
    if names and not alternatives:
        raise InputError(f"{main!r} is the main prior. Name another to compare it with, or {ALL}.")
    return alternatives


def fold_count(cv: int | None, alternatives: Sequence[str]) -> int | None:
    """A comparison implies cross-validation."""
    return DEFAULT_FOLDS if cv is None and alternatives else cv


def _check_comparison(data: Data, settings: Settings, alternatives: Sequence[str]) -> None:
    kinship, (n, p), graph = data.given.kinship, data.given.X.shape, data.graph()
    if not isinstance(kinship, str | None):
        raise InputError(
            "A given kinship does not enter predictions, so it cannot be cross-validated. "
            "Compare priors with the kinship 'markers', or with none."
        )
    for prior in (settings.prior, *alternatives):
        PRIORS[prior].check(prior, graph, n)
    # Every prior's draws are kept, but only one prior's are in the two copies that this counts.
    chains = settings.n_chains * (2 + len(alternatives)) // 2
    check_size(n, p, p, chains, settings.n_draws, kinship is not None)
