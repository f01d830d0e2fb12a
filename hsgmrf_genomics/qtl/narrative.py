"""A QTL result in plain words and short tables."""

from typing import TYPE_CHECKING

import pandas as pd

from hsgmrf_genomics.qtl.crosstypes import CROSS_TYPES
from hsgmrf_genomics.report.page import Page, Section, counted
from hsgmrf_genomics.report.result import RULES_IN_WORDS

if TYPE_CHECKING:
    from hsgmrf_genomics.qtl.result import QTLResult

_GENE_HEADINGS = {
    "region": "Region",
    "gene_id": "Gene",
    "name": "Name",
    "chrom": "Chr",
    "start": "Start (bp)",
    "end": "End (bp)",
    "strand": "Strand",
    "description": "Description",
}


def qtl_page(result: "QTLResult") -> Page:
    return result.page_with(
        title=f"QTL for {result.trait}",
        answer=_answer(result),
        caption=(
            f"The posterior mean effect of each locus (line) and its {result.percent} interval "
            "(band). Regions are shaded and numbered. Linked loci share a QTL's effect between "
            "them."
        ),
        findings=_regions(result),
        details=[] if result.genes is None else [_genes(result.genes)],
        methods=_methods(result),
    )


def _answer(result: "QTLResult") -> str:
    regions = result.regions
    if regions.empty:
        return (
            f"No region affects {result.trait} at the {result.percent} credible level. "
            "QTL too small for this cross to detect may still exist."
        )
    top = regions.loc[regions["variance_explained"].idxmax()]
    genes = "" if result.genes is None else f", holding {counted(len(result.genes), 'gene')}"
    return (
        f"Found {counted(len(regions), 'region')} for {result.trait} at the {result.percent} "
        f"credible level{genes}. {'It' if len(regions) == 1 else 'The strongest'} peaks at "
        f"{top['peak']:.1f} cM on chromosome {top['chrom']} and explains about "
        f"{top['variance_explained']:.0%} of the variance; there, genotype "
        f"{result.alleles[int(top['effect'] > 0)]!r} has the higher value."
    )


def _regions(result: "QTLResult") -> Section:
    regions = result.regions
    columns = {
        "Region": _cells("{region}", regions),
        "Chr": regions["chrom"],
        "cM": _cells("{start:.1f}-{end:.1f}", regions),
        "Peak": _cells("{peak:.1f}", regions),
        "Peak marker": regions["peak_marker"],
    }
    if "start_bp" in regions:
        megabases = regions[["start_bp", "end_bp"]].astype(float).dropna() / 1e6
        columns["Mb"] = _cells("{start_bp:.2f}-{end_bp:.2f}", megabases)
    columns["Effect"] = _cells("{effect:+#.3g}", regions)
    columns["Probability"] = _cells("{probability:.3f}", regions).replace("1.000", ">0.999")
    columns["Variance"] = _cells("{variance_explained:.1%}", regions)
    if result.annotation is not None and result.genes is not None:
        searched = regions["start_bp"].notna() & regions["chrom"].isin(result.annotation["chrom"])
        counts = regions["region"][searched].map(result.genes["region"].value_counts())
        columns["Genes"] = counts.fillna(0).map("{:,.0f}".format).astype(object)
    numeric = [name for name in columns if name not in ("Chr", "Peak marker")]
    note = "" if regions.empty else f"The effect is {_effect(result)}, in the trait's units."
    return Section("Regions", pd.DataFrame(columns).fillna("unknown"), note, numeric)


def _genes(genes: pd.DataFrame) -> Section:
    cells = genes.assign(
        start=genes["start"].map("{:,}".format), end=genes["end"].map("{:,}".format)
    )
    return Section(
        "Genes in the regions",
        cells[list(_GENE_HEADINGS)].astype(str).rename(columns=_GENE_HEADINGS),
        note=(
            "No annotated gene overlaps a region."
            if genes.empty
            else "These are candidates by position only. Coordinates are 1-based and inclusive."
        ),
        numeric=["Region", "Start (bp)", "End (bp)"],
        searchable=True,
    )


def _methods(result: "QTLResult") -> str:
    settings, n_markers = result.summary["settings"], int(result.loci["is_marker"].sum())
    n_between = len(result.loci) - n_markers
    grid = f" and {counted(n_between, 'pseudomarker')}" if n_between else ""
    covariates = ", ".join(settings["covariates"])
    adjusted = f", with unpenalised covariates ({covariates})" if covariates else ""
    return (
        f"We mapped {result.trait} in {CROSS_TYPES[settings['cross_type']]} "
        f"(n = {result.summary['n_samples']:,}). Genotype probabilities at "
        f"{counted(n_markers, 'marker')}{grid} came from a hidden Markov model (genotyping error "
        f"rate {settings['error_prob']:g}, map function {settings['map_function']}). The trait was "
        f"regressed on the expected additive genotypes of all loci at once{adjusted}, under the "
        f"{settings['prior']} shrinkage prior. Effects are {_effect(result)}. The credible level "
        f"was {result.percent}. Regions are {RULES_IN_WORDS[settings['rule']]}, extended halfway "
        f"to the next locus on each side. {result.sampling_in_words()}"
    )


def _effect(result: "QTLResult") -> str:
    first, second = result.alleles
    difference = f"the mean of genotype {second!r} minus that of {first!r}"
    return difference if result.settings["cross_type"] == "bc" else f"{difference}, halved"


def _cells(template: str, frame: pd.DataFrame) -> pd.Series:
    texts = [template.format(**row) for row in frame.to_dict("records")]
    return pd.Series(texts, frame.index, dtype=object)
