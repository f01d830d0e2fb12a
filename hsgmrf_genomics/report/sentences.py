"""The sentences that the results of all adapters word alike."""

from importlib.metadata import version
from typing import TYPE_CHECKING

from hsgmrf_genomics.errors import name_a_few
from hsgmrf_genomics.io.output import PROGRAM

if TYPE_CHECKING:
    from hsgmrf_genomics.report.result import Result

_RULES_IN_WORDS = {
    "joint": (
        "narrow sets of neighbours whose summed effect is likely to be real, chosen so that the "
        "expected share of false ones is at most one minus the level"
    ),
    "hpd": "neighbours whose highest-density intervals all exclude zero",
    "inclusion": "neighbours whose posterior probabilities of inclusion all exceed 0.5",
}


def dropped_in_words(result: "Result") -> list[str]:
    return [f"{why} ({len(who)}): {name_a_few(who)}." for why, who in result.dropped.items()]


def convergence_in_words(result: "Result") -> str:
    n_chains, n_draws, _ = result.model.draws_.shape
    figures = (
        f"after {n_chains} chains of {n_draws:,} draws, the largest R-hat is "
        f"{result.coefficients['rhat'].max():.3f} and the smallest effective sample size is "
        f"{result.coefficients['ess'].min():,.0f} (seed {result.model.seed_})."
    )
    if result.converged:
        return f"The sampler converged: {figures}"
    remedy = (
        f"It stopped at its limit; --draws above {result.model.max_sweeps} gives a longer run."
        if result.model.n_draws is None
        else "Raise --draws, or leave it out to sample until convergence."
    )
    return f"The sampler DID NOT CONVERGE: {figures} The results are provisional. {remedy}"


def criterion_in_words(result: "Result", rule: str) -> str:
    """What it took to be selected, to end a sentence with."""
    if _selects_by_inclusion(result, rule):
        return "at an inclusion probability over 0.5"
    return f"at the {result.percent} credible level"


def rule_in_words(result: "Result", rule: str) -> str:
    """What a region is, for a methods paragraph."""
    return _RULES_IN_WORDS["inclusion" if _selects_by_inclusion(result, rule) else rule]


def _selects_by_inclusion(result: "Result", rule: str) -> bool:
    return rule == "hpd" and result.model.posterior_.spike


def covariates_in_words(result: "Result") -> str:
    """A clause for the sentence that says what was regressed on what."""
    covariates = ", ".join(result.settings["covariates"])
    return f", with unpenalised covariates ({covariates})" if covariates else ""


def sampling_in_words(result: "Result") -> str:
    """The end of a methods paragraph."""
    n_chains, n_draws, _ = result.model.draws_.shape
    return (
        f"The credible level was {result.percent}. "
        f"The posterior was sampled by MCMC with {PROGRAM} {version(PROGRAM)} ({n_chains} "
        f"chains, {n_draws:,} draws kept from each, seed {result.model.seed_}), and convergence "
        "was judged by R-hat and the bulk effective sample size of every coefficient."
    )
