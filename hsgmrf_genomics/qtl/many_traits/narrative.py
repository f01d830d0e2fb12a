"""A run of many traits in words, tables and plots."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hsgmrf_genomics.errors import name_a_few
from hsgmrf_genomics.qtl.many_traits.hotspots import DISTANT, LOCAL, AllRegions
from hsgmrf_genomics.qtl.narrative import listed
from hsgmrf_genomics.report.overview import plot_eqtl, plot_regions_by_trait
from hsgmrf_genomics.report.page import Illustration, Page, Section, counted
from hsgmrf_genomics.report.sections import probability_cells, signed, without_blank_columns

DONE, FAILED, SKIPPED, PENDING = "done", "failed", "skipped", "pending"
_METHODS = (
    "Each trait was mapped alone, and its folder's summary.json has the settings. The bound on "
    "false regions holds within each trait, so among thousands of traits without a QTL a few get "
    "one. A region is local if its trait's gene lies within {reach} of it. A hotspot is where at "
    "least {threshold} traits peak within a window of {reach}, not counting local regions. Peaks "
    "at random places would give one in under 5% of studies (Poisson, with Bonferroni's "
    "correction)."
)
_LATER = "Each trait has a folder. If that has no report, make one with: hsgmrf report DIR/TRAIT"


def in_words(table: pd.DataFrame) -> str:
    counts = {
        "were done before": table["resumed"].sum(),
        "did not converge": (~table["converged"]).sum(),
        "were skipped": (table["status"] == SKIPPED).sum(),
        "failed": (table["status"] == FAILED).sum(),
    }
    remarks = "".join(f" Traits that {what}: {n:,}." for what, n in counts.items() if n)
    done, regions = (table["status"] == DONE).sum(), int(table["n_regions"].sum())
    return (
        f"Mapped {done:,} of {counted(len(table), 'trait')}: {counted(regions, 'region')}.{remarks}"
    )


def write_overview(
    table: pd.DataFrame,
    found: AllRegions,
    understood: Sequence[str],
    dropped: Sequence[str],
    path: Path,
) -> None:
    genome, is_cm = found.genome, found.genome.unit == "cM"
    unit, per_unit = ("cM", 1) if is_cm else ("Mb", 1e6)

    def in_unit(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(
            **frame.filter(regex="^(start|end|peak|min|max|.*position)$") / per_unit
        )

    regions, hotspots = in_unit(found.regions), in_unit(found.hotspots)
    extents, reach = in_unit(genome.extents), f"{genome.reach / per_unit:g} {unit}"
    genes = in_unit(genome.genes.add_prefix("gene_"))
    eqtl = regions.assign(is_local=found.kinds == LOCAL).join(genes, on="trait", how="inner")
    caption = "Local regions lie on the diagonal, and a hotspot is an upright band."
    by_gene = Illustration(
        "Local and distant eQTL", caption, lambda: plot_eqtl(extents, eqtl, unit)
    )
    unsettled = table["trait"][~table["converged"].fillna(True)]
    page = Page(
        title=f"QTL for {counted(len(table), 'trait')}",
        answer=_answer(table.assign(resumed=False), found),
        caption=(
            f"Above, how many traits peak within a window of {reach}, not counting local regions. "
            "Hotspots pass the brown line, and are shaded. Beneath, each trait's peaks."
        ),
        findings=_hotspots(hotspots, unit),
        remarks=[_LATER],
        illustrations=[by_gene] * bool(len(eqtl)),
        details=[_regions(regions, found, unit), _traits(table)],
        converged=unsettled.empty,
        convergence="The sampler converged for every trait that is done."
        if unsettled.empty
        else f"The sampler DID NOT CONVERGE for {name_a_few(unsettled)}.",
        understood=understood,
        dropped=dropped,
        methods=_METHODS.format(reach=reach, threshold=found.threshold),
        is_overview=True,
    )
    counts = in_unit(found.counts)
    page.write_html(
        plot_regions_by_trait(extents, regions, counts, found.threshold, hotspots, unit), path
    )


def _answer(table: pd.DataFrame, found: AllRegions) -> str:
    kinds, n_genes = found.kinds.value_counts(), len(found.genome.genes)
    eqtl = (
        f" Traits that are genes of the annotation: {n_genes:,}. Of their regions, "
        f"{kinds.get(LOCAL, 0):,} are local and {kinds.get(DISTANT, 0):,} distant."
    )
    hotspots = counted(len(found.hotspots), "hotspot") if len(found.hotspots) else "no hotspot"
    return f"{in_words(table)}{eqtl * bool(n_genes)} They show {hotspots}."


def _places(frame: pd.DataFrame, unit: str) -> dict[str, object]:
    ends = map("{:.1f}-{:.1f}".format, frame["start"], frame["end"])
    return {"Chr": frame["chrom"], unit: list(ends), "Peak": frame["peak"].map("{:.1f}".format)}


def _hotspots(hotspots: pd.DataFrame, unit: str) -> Section:
    cells = {
        "Hotspot": hotspots["hotspot"],
        **_places(hotspots, unit),
        "Traits": hotspots["n_traits"],
        "Local eQTL at the peak": [listed(each.split(";")) for each in hotspots["local_traits"]],
    }
    note = (
        "Traits that are correlated for any other reason, such as a batch, also peak together. "
        "hotspots.csv lists the traits. A gene with a local eQTL at the peak may regulate them."
    )
    table = without_blank_columns(pd.DataFrame(cells).astype(str))
    return Section("Hotspots", table, note * bool(len(table)), ["Hotspot", unit, "Peak", "Traits"])


def _regions(regions: pd.DataFrame, found: AllRegions, unit: str) -> Section:
    cells = {
        "Trait": regions["trait"],
        **_places(regions, unit),
        "Peak marker": regions["peak_marker"],
        "Effect": regions["effect"].map(signed).mask(regions["effect"].isna(), ""),
        "Probability": probability_cells(regions),
        "Variance": regions["variance_explained"].map("{:.1%}".format),
        "eQTL": found.kinds,
        "Hotspot": found.hotspot_numbers.astype("string").fillna(""),
    }
    numeric = [unit, "Peak", "Effect", "Probability", "Variance", "Hotspot"]
    table = without_blank_columns(pd.DataFrame(cells).astype(str))
    return Section("Regions", table, "", numeric, True, "Chr" * ("Chr" in table))


def _traits(table: pd.DataFrame) -> Section:
    """Only those that need a look."""
    table = table[table["status"].isin([FAILED, SKIPPED])]
    cells = {"Trait": table["trait"], "Status": table["status"], "Why": table["error"]}
    return Section("Traits that were not mapped", pd.DataFrame(cells), searchable=True)
