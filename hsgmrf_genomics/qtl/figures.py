"""What each plot of a QTL result shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.graph import ADDITIVE, DOMINANCE
from hsgmrf_genomics.qtl.design import distinct_loci, map_positions, map_unit
from hsgmrf_genomics.qtl.findings import QTLFindings
from hsgmrf_genomics.qtl.genetics.crosstypes import (
    CONTRASTS,
    FOUR_WAY,
    MULTI_PARENT,
    has_three_genotypes,
    is_backcross,
)
from hsgmrf_genomics.qtl.regions import filled_bp
from hsgmrf_genomics.qtl.tables import gene_names
from hsgmrf_genomics.report.drawing import Drawing
from hsgmrf_genomics.report.genome import plot_genome
from hsgmrf_genomics.report.page import Illustration
from hsgmrf_genomics.report.peaks import CloseView, Groups, plot_close_views, plot_groups
from hsgmrf_genomics.report.sentences import OUTLIERS

# A locus's own probability falls as the map gets denser. That within this many cM does not.
NEARBY_CM = 5
# An individual counts under a genotype, or under a founder of which it has a copy, from here.
LIKELY_GENOTYPE, LIKELY_FOUNDER = 0.75, 0.4
# The report shows the strongest regions, up to so many close views and groups of individuals.
_MOST_CLOSE_VIEWS, _MOST_GROUPS, _FLANKING_LOCI = 4, 40, 4


def genome_plot(found: QTLFindings) -> Drawing:
    unit, per_unit = ("cM", 1) if map_unit(found.loci) == "cM" else ("Mb", 1e6)
    regions = found.regions.assign(**(found.regions[["start", "end", "peak"]] / per_unit))
    effects = found.coefficients.assign(position=map_positions(found.loci) / per_unit)
    label = "Effect per locus"
    if found.has_positions:
        reach, label = _reach(found), "Probability of a QTL"
        effects = effects.loc[distinct_loci(found.loci).index, ["chrom", "position"]]
        nearby = _probability_within(found, reach)
        effects = effects.assign(mean=nearby, lower=0.0, upper=nearby)
        label += f"\nwithin {reach} cM" if reach else ""
    return plot_genome(
        effects,
        regions,
        title=found.trait,
        ylabel=label,
        unit=unit,
        scan=_scan(found),
        as_points=found.is_panel,
        least_top=float(found.has_positions),
    )


def genome_caption(found: QTLFindings) -> str:
    where = f"within {_reach(found)} cM of each position" if _reach(found) else "at each locus"
    caption = (
        f"The probability that a QTL lies {where}, with all loci fitted together."
        if found.has_positions
        else f"The posterior mean effect of each locus (line) and its {found.percent} interval "
        "(band). Linked loci share a QTL's effect between them."
    )
    if _scan(found) is not None:
        scan = "each marker's p-value" if found.is_panel else "each locus's LOD score"
        caption += (
            f" Beneath is {scan} when it is tested alone, with the fit's covariates, any kinship, "
            "and its scale of the trait."
        )
    return caption + (
        "" if found.regions.empty else " Regions are shaded, and numbered at their peaks."
    )


def _reach(found: QTLFindings) -> int:
    return 0 if found.is_panel or map_unit(found.loci) != "cM" else NEARBY_CM


def _probability_within(found: QTLFindings, reach: float) -> np.ndarray:
    """For each distinct locus, the share of draws with a QTL within `reach` of it."""
    loci, qtl = distinct_loci(found.loci), found.qtl_in_draws
    first = qtl["locus"].to_numpy()
    stop = first + 1
    if reach:
        position = map_positions(loci)
        line = position + pd.factorize(loci["chrom"])[0] * (np.ptp(position) + 3 * reach)
        reach += 1e-6  # or rounding would decide on a locus at just that distance
        first, stop = line.searchsorted([line[first] - reach, line[first] + reach])
        # A draw counts once where two of its QTL are near.
        first[1:] = np.maximum(first[1:], np.where(np.diff(qtl["draw"]) == 0, stop[:-1], 0))
    opened, closed = (np.bincount(each, minlength=len(loci) + 1) for each in (first, stop))
    return np.cumsum(opened - closed)[:-1] / found.n_draws


def _scan(found: QTLFindings) -> pd.Series | None:
    """Of the distinct loci. Fits that earlier releases saved have none."""
    if not found.fit.posterior.lod.size:
        return None
    lod = pd.Series(found.fit.posterior.lod)[distinct_loci(found.loci).index]
    if not found.is_panel:
        return lod.rename("LOD")
    # With two degrees of freedom, the likelihood ratio test's -log10 p is the LOD itself.
    if not found.settings["dominance"]:
        lod = -(log_ndtr(-np.sqrt(2 * np.log(10) * lod.clip(0))) + np.log(2)) / np.log(10)
    return lod.rename("−log₁₀ p")


def illustrations(found: QTLFindings) -> list[Illustration]:
    """The report's further plots, of the strongest regions."""
    pairs = []
    if found.pairs is not None and len(found.pairs.table):
        caption = "The trait as it was measured, by the genotypes at each pair's two peaks."
        pairs = [Illustration("The trait by two genotypes", caption, lambda: pairs_plot(found))]
    if found.regions.empty:
        return pairs
    strongest = found.regions.sort_values("variance_explained", ascending=False)["region"].tolist()

    def of_strongest(count: int, name: str) -> tuple[list[int], str]:
        rest = f" These are the {count} strongest regions; plot({name!r}, region=N) draws any."
        return sorted(strongest[:count]), rest * (count < len(strongest))

    near, rest = of_strongest(_MOST_CLOSE_VIEWS, "region")
    genes = " The best genes are named, and any candidates of yours are in red."
    caption = f"Each region (shaded) and its surroundings.{genes * (found.genes is not None)}{rest}"
    plots = [Illustration("Close views", caption, lambda: close_view_plot(found, near))]
    if found.peak_genotypes is not None:
        by = "founder" if found.settings["cross_type"] == MULTI_PARENT else "genotype"
        chosen, rest = of_strongest(max(_MOST_GROUPS // max(len(found.alleles), 4), 4), "effects")
        caption = (
            f"The trait as it was measured, by {by} at each peak, with each group's mean, two "
            f"standard errors either side, and size. Individuals of uncertain {by} are left out. "
            f"Unlike the effects, these means allow for no covariate, replicate or other QTL.{rest}"
        )
        plots.insert(
            0, Illustration(f"The trait by {by}", caption, lambda: effects_plot(found, chosen))
        )
    return plots + pairs


def effects_plot(found: QTLFindings, numbers: Sequence[int]) -> Drawing:
    trait, X = _observed(found)
    loci = found.loci.assign(position=map_positions(found.loci))
    loci = loci.assign(locus=loci.get("locus", loci["name"]), term=loci.get("term", ADDITIVE))
    kept, panels = loci[loci["name"].isin(X.columns)], []
    for region in _rows(found, numbers):
        peak = found.sets_of_loci["peak"][region.region - 1]
        near = kept[kept["chrom"] == region.chrom]
        if near.empty:
            raise InputError(f"Map the trait at this level to see region {region.region}'s peak.")
        if peak not in set(near["locus"]):
            peak = near["locus"][(near["position"] - region.peak).abs().idxmin()]
        own = near[near["locus"] == peak]
        values = {each.term: X[each.name].to_numpy(float) for each in own.itertuples()}
        members = _members(found, own.iloc[0], values)
        place = found.position_in_words(own["position"].iloc[0])
        title = f"Region {region.region}\nchr {region.chrom}, {place}"
        if found.is_panel:
            title = f"Region {region.region}, chr {region.chrom}\n{peak}"
        panels.append(Groups(title, {name: trait[rows] for name, rows in members.items()}))
    return plot_groups(panels, found.trait)


def pairs_plot(found: QTLFindings) -> Drawing:
    if found.pairs is None or found.pairs.table.empty:
        raise InputError(f"No pair of loci was found at the {found.percent} level to draw.")
    (trait, X), panels = _observed(found), []
    for pair in found.pairs.table.itertuples():
        classes = []
        for own, weights in found.pairs.peaks(pair.pair):
            values = X[own["name"]].to_numpy(float)
            if found.settings["cross_type"] == MULTI_PARENT:
                classes.append({"low": values @ weights < 0, "high": values @ weights > 0})
            else:
                terms = dict(zip(own.get("term", [ADDITIVE]), values.T, strict=True))
                classes.append(_members(found, own.iloc[0], terms))
        first, second = (each.items() for each in classes)
        groups = {f"{a}, {b}": trait[of_a & of_b] for a, of_a in first for b, of_b in second}
        panels.append(Groups(f"Pair {pair.pair}\nchr {pair.chrom1}, chr {pair.chrom2}", groups))
    return plot_groups(panels, found.trait)


def _observed(found: QTLFindings) -> tuple[np.ndarray, pd.DataFrame]:
    """The trait and the genotypes near the peaks, without the outliers."""
    if found.peak_genotypes is None or found.observed is None:
        raise InputError("This result was saved without its genotypes. Map the trait again.")
    inliers = ~found.observed.index.isin(found.dropped.get(OUTLIERS, ()))
    return found.observed.to_numpy(float)[inliers], found.peak_genotypes[inliers]


def _members(
    found: QTLFindings, locus: pd.Series, values: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Which individuals have each genotype or founder, from the locus's predictors by term."""
    design = found.settings["cross_type"]
    if design == MULTI_PARENT:
        return {founder: share >= LIKELY_FOUNDER for founder, share in values.items()}
    if found.is_panel:
        other, counted = locus["other_allele"], locus["allele"]
        names = [f"{other}/{other}", f"{other}/{counted}", f"{counted}/{counted}"]
        return {name: values[ADDITIVE] == copies for copies, name in enumerate(names)}
    if design == FOUR_WAY:
        mother, father = (
            {term[-1]: 0.5 - values[term], term[0]: 0.5 + values[term]} for term in CONTRASTS
        )
        likely = {m + f: mother[m] * father[f] for f in father for m in mother}
    else:
        (first, second), dosage = found.alleles, values[ADDITIVE] * (1 + is_backcross(design))
        het = values.get(DOMINANCE, (1 - np.abs(dosage)) * has_three_genotypes(design))
        middle = {"het": het} if has_three_genotypes(design) else {}
        likely = {first: (1 - het - dosage) / 2, **middle, second: (1 - het + dosage) / 2}
    return {name: probability >= LIKELY_GENOTYPE for name, probability in likely.items()}


def close_view_plot(found: QTLFindings, numbers: Sequence[int]) -> Drawing:
    loci, scan = distinct_loci(found.loci), _scan(found)
    tracks = pd.DataFrame({} if scan is None else {scan.name: scan}, index=loci.index)
    if found.has_positions:
        tracks["Locus's\nprobability"] = _probability_within(found, 0)
    else:
        by_locus = found.coefficients.groupby(
            found.loci.get("locus", found.loci["name"]).to_numpy(), sort=False
        )
        tracks["Largest effect"] = by_locus["mean"].agg(lambda own: max(own, key=abs)).to_numpy()
    views = []
    for region in _rows(found, numbers):
        chromosome = loci[loci["chrom"] == region.chrom]
        in_bp = pd.notna(getattr(region, "start_bp", None))
        position = (filled_bp(chromosome) / 1e6 if in_bp else chromosome["cM"]).dropna()
        position = position.sort_values(kind="stable")
        start, end = (
            (region.start_bp / 1e6, region.end_bp / 1e6) if in_bp else (region.start, region.end)
        )
        first, stop = position.searchsorted(start), position.searchsorted(end, "right")
        flank = max(_FLANKING_LOCI, (stop - first) // 4)
        position = position.iloc[max(first - flank, 0) : stop + flank]
        title = f"Region {region.region}, chromosome {region.chrom}"
        shown = tracks.loc[position.index].assign(position=position)
        genes = _genes(found, region.region) if in_bp else None
        views.append(CloseView(title, "Mb" if in_bp else "cM", start, end, shown, genes))
    return plot_close_views(views, found.is_panel)


def _genes(found: QTLFindings, number: int) -> pd.DataFrame | None:
    if found.genes is None or (genes := found.genes[found.genes["region"] == number]).empty:
        return None
    if "rank" in genes:
        genes = genes.sort_values("rank")
    else:
        peak = found.regions["peak_bp"].astype(float)[number - 1]
        genes = genes.iloc[np.argsort(np.abs((genes["start"] + genes["end"]) / 2 - peak))]
    return genes.assign(
        start=genes["start"] / 1e6,
        end=genes["end"] / 1e6,
        label=gene_names(genes),
        candidate=genes.get("candidate", False),
    )


def _rows(found: QTLFindings, numbers: Sequence[int]) -> list[Any]:
    return list(found.regions[found.regions["region"].isin(numbers)].itertuples())
