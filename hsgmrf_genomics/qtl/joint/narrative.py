"""A joint result in words, short tables and plots."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
import pandas as pd

from hsgmrf_genomics.model.joint.regions import CONSISTENT, SPECIFIC, TRADE_OFF, UNCERTAIN
from hsgmrf_genomics.qtl.figures import genome_caption, illustrations
from hsgmrf_genomics.qtl.joint.findings import JointFindings
from hsgmrf_genomics.qtl.narrative import (
    effects_in_words,
    listed,
    methods_paragraph,
    remarks_on_places,
)
from hsgmrf_genomics.qtl.tables import regions_section
from hsgmrf_genomics.report.drawing import Drawing
from hsgmrf_genomics.report.page import Illustration, Page, Section, counted
from hsgmrf_genomics.report.sections import signed
from hsgmrf_genomics.report.sentences import criterion_in_words
from hsgmrf_genomics.report.traits import plot_curves, plot_map

_KINDS = {
    CONSISTENT: ("is consistent", "are consistent"),
    SPECIFIC: ("is specific to some {}s", "are specific to some {}s"),
    TRADE_OFF: ("is a trade-off", "are trade-offs"),
    UNCERTAIN: ("has no clear pattern", "have no clear pattern"),
}
_MODEL = (
    "A QTL had one position and a normal effect on each trait, and all other loci had none. The "
    "number and the positions of the QTL, the sharing of their effects among the traits, and the "
    "covariance of the noise were sampled with the effects. Missing values were marginalised."
)
_GRAPH = " Effects could follow a horseshoe Gaussian Markov random field on the traits' graph."
# Traits whose sds differ by this factor share a scale only in sds.
_UNLIKE_UNITS = 5
_NEARBY_CM, _NEARBY_BP, _MOST_RUNS, _MOST_CURVES, _MOST_ROWS = 25, 5e6, 3, 16, 2000


def joint_page(result: JointFindings, highlights: list[Section], details: list[Section]) -> Page:
    regions, noun = result.regions, result.noun
    raises, lowers = (_with_sign(result, sign) for sign in (1, -1))
    pattern = [
        each.pattern + f" ({each.pattern_probability:.2f})" * (each.pattern != UNCERTAIN)
        for each in regions.itertuples()
    ]
    cells = {"Pattern": pattern, "Raises": raises, "Lowers": lowers}
    if _has_terms(result):
        cells = {"Of": list(regions["term"]), **cells}
    note = (
        f"{effects_in_words(result)} Raises and Lowers list the {noun}s in which its sign has a "
        f"probability of {result.percent} or more, given a QTL. Variance is for the {noun} where "
        "it is largest."
    )
    findings = regions_section(
        result, note, {name: pd.Series(each, dtype=object) for name, each in cells.items()}
    )
    model = _MODEL + _GRAPH * bool(result.settings["trait_graph"])
    return result.page_with(
        title=f"QTL for {result.trait}",
        answer=_answer(result),
        caption=genome_caption(result),
        findings=findings,
        remarks=list(
            filter(
                None, [_likely_trade_offs(result), _one_or_two(result), *remarks_on_places(result)]
            )
        ),
        highlights=highlights,
        illustrations=[*_illustrations(result), *illustrations(result)],
        details=[*_effects_section(result), *details],
        methods=methods_paragraph(result, model),
    )


def _has_terms(result: JointFindings) -> bool:
    return "term" in result.regions and bool(result.regions["term"].ne("additive").any())


def _answer(result: JointFindings) -> str:
    regions, level = result.regions, criterion_in_words(result, "joint")
    if regions.empty:
        return f"No region was found {level}. QTL too small for this study may still exist."
    counts = regions["pattern"].value_counts()
    kinds = [
        f"{counts[name]} {words[int(counts[name] > 1)].format(result.noun)}"
        for name, words in _KINDS.items()
        if name in counts
    ]
    return (
        f"Found {counted(len(regions), 'region')} {level}: {', '.join(kinds)}. "
        f"{effects_in_words(result).partition('. ')[0].rstrip('.')}."
    )


def _is_sure(result: JointFindings) -> np.ndarray:
    """Of each effect's sign, given that the region holds a QTL."""
    least = result.level * result.regions[["probability"]].to_numpy()
    return result.by_region_and_trait("probability") >= least


def _with_sign(result: JointFindings, sign: int) -> list[str]:
    """By region. Along a chain, a run of traits is named by its ends."""
    traits, cells = result.traits, []
    for has_sign in _is_sure(result) & (sign * result.by_region_and_trait("effect") > 0):
        runs = [[name] for name, has in zip(traits, has_sign, strict=True) if has]
        if result.settings["times"] is not None:
            pairs = groupby(zip(traits, has_sign, strict=True), lambda pair: pair[1])
            runs = [[name for name, _ in run] for has, run in pairs if has]
        names = [run[0] + f" to {run[-1]}" * (len(run) > 1) for run in runs]
        rest = f" and {len(names) - _MOST_RUNS} more" * (len(names) > _MOST_RUNS)
        cells.append("all" if has_sign.all() else ", ".join(names[:_MOST_RUNS]) + rest or "-")
    return cells


def _likely_trade_offs(result: JointFindings) -> str:
    regions = result.regions[result.regions["pattern"] == UNCERTAIN]
    likely = regions[regions["p_trade_off"] > 0.5].sort_values("p_trade_off", ascending=False)
    places = [f"region {each.region} ({each.p_trade_off:.2f})" for each in likely.itertuples()]
    words = "Likelier than not to be trade-offs, but short of the level (probability)"
    return f"{words}: {listed(places)}." if places else ""


def _one_or_two(result: JointFindings) -> str:
    """Whether signals in several traits come from one QTL, and whether neighbours are two."""
    regions, sentences = result.regions, []
    is_double = regions["p_two_qtl"] > 0.5
    is_single = regions["probability"] - regions["p_two_qtl"] > 0.5
    is_shared = _is_sure(result).sum(axis=1) > 1
    single = [
        f"region {each.region} ({each.probability - each.p_two_qtl:.2f})"
        for each in regions[is_shared & is_single].itertuples()
    ]
    if single:
        sentences.append(
            f"One QTL acting on several {result.noun}s is likelier than two linked ones "
            f"(probability): {listed(single)}."
        )
    reach = _NEARBY_CM if result.loci["cM"].notna().any() else _NEARBY_BP
    pairs = [
        (left.region, right.region)
        for left, right in pairwise(regions.itertuples())
        if left.chrom == right.chrom and right.peak - left.peak <= reach
    ]
    if pairs:
        both = [f"{a} and {b} ({_share_with_both(result, a, b):.2f})" for a, b in pairs]
        sentences.append(f"These neighbours are two QTL and not one (probability): {listed(both)}.")
    alone = regions[is_double & ~regions["region"].isin(np.ravel(pairs))]
    if double := [f"{each.region} ({each.p_two_qtl:.2f})" for each in alone.itertuples()]:
        sentences.append(
            "A second QTL probably lies in or beside these regions, so their effects may be those "
            f"of two (probability): {listed(double)}."
        )
    return " ".join(sentences)


def _share_with_both(result: JointFindings, *numbers: int) -> float:
    qtl, names = (
        result.qtl_in_draws,
        pd.Index(result.loci.get("locus", result.loci["name"]).unique()),
    )
    members = (names.get_indexer(result.sets_of_loci["members"][n - 1]) for n in numbers)
    return (
        len(np.intersect1d(*(qtl["draw"][qtl["locus"].isin(m)] for m in members))) / result.n_draws
    )


def _effects_section(result: JointFindings) -> list[Section]:
    if not 0 < len(effects := result.effects) <= _MOST_ROWS:
        return []
    names = ("effect", "lower", "upper", "probability")
    effects = effects.assign(**{name: result.by_region_and_trait(name).ravel() for name in names})
    cells = {
        "Region": effects["region"].astype(str),
        result.noun.capitalize(): effects[result.noun],
        **{name.capitalize(): effects[name].map(signed) for name in names[:3]},
        "Probability of its sign": effects["probability"].map("{:.3f}".format),
        "Variance": effects["variance_explained"].map("{:.1%}".format),
    }
    note = "They are of the kind that the regions' table names." * _has_terms(result)
    numeric = [name for name in cells if name != result.noun.capitalize()]
    return [Section("Effects", pd.DataFrame(cells), note, numeric, True, "Region")]


def _illustrations(result: JointFindings) -> list[Illustration]:
    if result.regions.empty:
        return []
    numbers, noun = result.regions["region"].tolist(), result.noun
    strongest = sorted(result.regions.nlargest(_MOST_CURVES, "variance_explained")["region"])
    return [
        Illustration(
            f"Regions by {noun}",
            f"Each effect in standard deviations of its {noun}. It is in full colour where its "
            f"sign has a probability of {result.percent} or more, and pale elsewhere.",
            lambda: map_plot(result, numbers),
        ),
        Illustration(
            "Effects",
            f"Each region's effects, with their {result.percent} intervals."
            + f" These are the {_MOST_CURVES} strongest." * (len(numbers) > _MOST_CURVES),
            lambda: curves_plot(result, strongest),
        ),
    ]


def _titles(result: JointFindings, numbers: Sequence[int]) -> list[str]:
    return [
        f"{each.region}: chr {each.chrom}, {result.position_in_words(each.peak)}"
        + (f", {each.term}" if getattr(each, "term", "additive") != "additive" else "")
        for each in result.regions.iloc[np.subtract(numbers, 1)].itertuples()
    ]


def map_plot(result: JointFindings, numbers: Sequence[int]) -> Drawing:
    rows = np.subtract(numbers, 1)
    in_sds = result.by_region_and_trait("effect")[rows] / result.joint.trait_sd
    patterns = list(result.regions["pattern"].iloc[rows])
    return plot_map(
        in_sds, _is_sure(result)[rows], _titles(result, numbers), patterns, result.traits
    )


def curves_plot(result: JointFindings, numbers: Sequence[int]) -> Drawing:
    parts = [result.by_region_and_trait(name) for name in ("effect", "lower", "upper")]
    curves = np.stack(parts, axis=1)[np.subtract(numbers, 1)]
    sds, label = result.joint.trait_sd, "Effect"
    if result.settings["times"] is None and sds.max() > _UNLIKE_UNITS * sds.min():
        curves, label = curves / sds, "Effect (sd)"
    titles = _titles(result, numbers)
    return plot_curves(curves, titles, result.traits, result.settings["times"], label)
