"""The sentences that the results of all adapters word alike."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from hsgmrf_genomics.errors import name_a_few
from hsgmrf_genomics.io.output.runs import PROGRAM, version
from hsgmrf_genomics.report.page import counted

if TYPE_CHECKING:
    from hsgmrf_genomics.model.fitted import Fit


class Findings(Protocol):
    """What the sentences need to know of any analysis."""

    @property
    def fit(self) -> "Fit": ...
    @property
    def percent(self) -> str: ...
    @property
    def settings(self) -> Mapping[str, Any]: ...
    @property
    def dropped(self) -> Mapping[str, Sequence[str]]: ...


OUTLIERS = "outlying values of the trait, which were discounted"
KINSHIP = {
    "markers": "computed from the predictors",
    "families": "computed from the likeness that runs across chromosomes",
    "given": "given as a matrix",
}
_RULES_IN_WORDS = {
    "joint": (
        "narrow sets of neighbours whose summed effect is likely to be real, chosen so that the "
        "expected share of false ones is at most one minus the level"
    ),
    "positions": (
        "narrow stretches that are likely to hold a QTL, chosen so that the expected share of "
        "those without one is at most one minus the level"
    ),
    "hpd": "neighbours whose highest-density intervals all exclude zero",
    "inclusion": "neighbours whose posterior probabilities of inclusion all exceed 0.5",
}


def dropped_in_words(dropped: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"{why} ({len(who)}): {name_a_few(who)}." for why, who in dropped.items()]


def convergence_in_words(result: Findings) -> str:
    n_chains, n_draws = result.fit.posterior.noise_sd.shape
    figures = (
        f"with {n_chains} chains of {n_draws:,} kept draws, the largest R-hat is "
        f"{result.fit.posterior.rhat.max():.3f} and the smallest effective sample size is "
        f"{result.fit.posterior.ess.min():,.0f} (seed {result.fit.seed})."
    )
    if result.fit.converged:
        return f"The sampler converged: {figures}"
    model = result.fit
    stop = (
        ""
        if model.settings.n_draws
        else f" It stopped at its limit of {model.settings.max_sweeps:,} sweeps."
    )
    provisional = f"The results are provisional.{stop} {model.longer_run()}"
    return f"The sampler DID NOT CONVERGE: {figures} {provisional}"


def criterion_in_words(result: Findings, rule: str) -> str:
    """What it took to be selected, to end a sentence with."""
    if _selects_by_inclusion(result, rule):
        return "at an inclusion probability over 0.5"
    return f"at the {result.percent} credible level"


def rule_in_words(result: Findings, rule: str) -> str:
    """What a region is, for a methods paragraph."""
    if rule == "joint" and result.fit.posterior.has_positions:
        return _RULES_IN_WORDS["positions"]
    return _RULES_IN_WORDS["inclusion" if _selects_by_inclusion(result, rule) else rule]


def _selects_by_inclusion(result: Findings, rule: str) -> bool:
    return rule == "hpd" and result.fit.posterior.spike


def covariates_in_words(result: Findings) -> str:
    """A clause for the sentence that says what was regressed on what."""
    covariates = ", ".join(result.settings["covariates"])
    return f", with unpenalised covariates ({covariates})" if covariates else ""


def _likelihood_in_words(result: Findings) -> list[str]:
    """What was made of the trait and its noise."""
    posterior, family = result.fit.posterior, result.fit.settings.family
    sentences = ["The trait is binary, and was fitted by a probit model."] * (family == "binary")
    if posterior.joint:
        if family == "robust":
            sentences.append("Each trait was checked for outliers, and fitted by ranks if skewed.")
    elif tied := posterior.n_tied_left_out:
        sentences.append(f"The {tied:,} samples that share one value of the trait were left out.")
    if posterior.trait_knots.size:
        sentences.append(
            "As the trait was not normal, it was fitted by its ranks, as normal scores scaled "
            "to its own units."
        )
    elif outliers := result.dropped.get(OUTLIERS):
        sentences.append(
            f"We left out {counted(len(outliers), 'outlier')} found by robust regression."
        )
    elif family == "robust" and not posterior.joint:
        sentences.append("A check for outliers and skew left the trait's values as they were.")
    if posterior.n_lines:
        sentences.append(f"Replicates were fitted as {posterior.n_lines:,} weighted means.")
    if weights := result.settings.get("weights"):
        sentences.append(f"Samples were weighted by {weights}.")
    if kinship := KINSHIP.get(result.settings.get("kinship", "")):
        how = "covariance sampled" if posterior.joint else "variance estimated by REML"
        sentences.append(f"A polygenic term had the kinship {kinship}, with its {how}.")
    return sentences


def sampling_in_words(result: Findings) -> str:
    """The end of a methods paragraph."""
    n_chains, n_draws = result.fit.posterior.noise_sd.shape
    judged = (
        "each region's position and effect, each chromosome's summed effects, and the noise"
        if result.fit.posterior.has_positions
        else "every coefficient"
    )
    return "".join(f"{sentence} " for sentence in _likelihood_in_words(result)) + (
        f"The credible level was {result.percent}. "
        f"The posterior was sampled by MCMC with {PROGRAM} {version(PROGRAM)} ({n_chains} "
        f"chains, {n_draws:,} draws kept from each, seed {result.fit.seed}), and convergence "
        f"was judged by R-hat and the bulk effective sample size of {judged}."
    )
