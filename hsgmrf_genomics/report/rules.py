"""How a fit's regions were chosen, for the methods paragraphs."""

from typing import TYPE_CHECKING

from hsgmrf_genomics.report.result import RULES_IN_WORDS

if TYPE_CHECKING:
    from hsgmrf_genomics.model import HSGMRFRegressor


def rule_in_words(model: "HSGMRFRegressor", rule: str) -> str:
    if rule == "hpd" and model.posterior_.spike:
        return "neighbours whose posterior probabilities of inclusion all exceed 0.5"
    return RULES_IN_WORDS[rule]
