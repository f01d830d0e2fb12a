"""The result of mapping one trait."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from hsgmrf_genomics.annotation import genes_in_regions
from hsgmrf_genomics.qtl.narrative import qtl_page
from hsgmrf_genomics.qtl.regions import find_regions
from hsgmrf_genomics.report.page import Page
from hsgmrf_genomics.report.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def table_files(has_genes: bool) -> list[str]:
    return ["regions.csv", "genes.csv"] if has_genes else ["regions.csv"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QTLResult(Result):
    """QTL regions and their genes. Print it for an overview.

    Attributes
    ----------
    loci : name, chrom, cM, bp and is_marker of each predictor.
    alleles : the two genotype codes; a positive effect means that the second raises the trait.
    annotation : all genes on the cross's chromosomes, if any were given.
    """

    loci: pd.DataFrame
    alleles: tuple[str, str]
    annotation: pd.DataFrame | None = None

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each locus: its posterior summary, then chrom, cM and, where known, bp."""
        places = self.loci[["name", "chrom", "cM", "bp"]].dropna(axis=1, how="all")
        return self.model.summary(self.level).merge(places, on="name", how="left")

    @cached_property
    def regions(self) -> pd.DataFrame:
        """A row for each QTL region, in map order."""
        return find_regions(self.model, self.loci, self.level, self.settings["rule"])

    @cached_property
    def genes(self) -> pd.DataFrame | None:
        """A row for each gene that overlaps a region; None if no annotation was given."""
        return None if self.annotation is None else genes_in_regions(self.annotation, self.regions)

    def plot(self) -> "Figure":
        from hsgmrf_genomics.report.genome import plot_genome

        effects = self.coefficients.rename(columns={"cM": "position"})
        return plot_genome(effects, self.regions, title=self.trait, ylabel="Effect per locus")

    def page(self) -> Page:
        return qtl_page(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        names = table_files(self.genes is not None)
        return dict(zip(names, [self.regions, self.genes], strict=False))
