"""The result of mapping one trait."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hsgmrf_genomics.analysis.predict import prediction_table
from hsgmrf_genomics.analysis.result import FIT, Files
from hsgmrf_genomics.annotation.candidates import genes_holding_half
from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.output.files import json_ready, replacing_file, write_bed, write_csv
from hsgmrf_genomics.io.output.folders import ANALYSIS, Writer
from hsgmrf_genomics.model.pairs import of_single_loci
from hsgmrf_genomics.qtl.epistasis.search import Pairs
from hsgmrf_genomics.qtl.figures import close_view_plot, effects_plot, genome_plot, pairs_plot
from hsgmrf_genomics.qtl.findings import QTLFindings
from hsgmrf_genomics.qtl.narrative import qtl_page
from hsgmrf_genomics.qtl.new_genotypes import read_new_samples
from hsgmrf_genomics.qtl.tables import sections
from hsgmrf_genomics.report.drawing import Drawing
from hsgmrf_genomics.report.page import Page, Section, plot_formats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hsgmrf_genomics.model.fitted import Fit


BRIEF = "brief"
PREDICTIONS, EFFECTS = "predictions.csv", "effects.csv"
_REGIONS, _BED, _GENES = "regions.csv", "regions.bed", "genes.csv"
INTERACTIONS, INTERACTION_GENES = "interactions.csv", "interaction_genes.csv"
_PLOTS_OF_REGIONS = {"effects": effects_plot, "region": close_view_plot}
_MOST_GENOTYPES_KEPT = 1_000_000


class Unphenotyped(NamedTuple):
    """The genotyped individuals that lack the trait. Their IDs index the covariates."""

    predictors: np.ndarray
    covariates: pd.DataFrame


def table_files(has_genes: bool) -> list[str]:
    """The files of its own that a result may write."""
    return [_REGIONS, _BED, *[_GENES] * has_genes, PREDICTIONS]


def plots_of_regions_in(folder: Path, formats: str | Iterable[str]) -> list[str]:
    """The files in `folder` that a result may want to write, however many regions it has."""
    endings = "|".join(plot_formats(formats))
    names = (path.name for path in folder.expanduser().glob("plot_*"))
    return sorted(
        filter(
            re.compile(rf"plot_(effects|map|pairs|region[1-9]\d*)\.({endings})").fullmatch, names
        )
    )


def genotypes_near_peaks(model: "Fit", X: pd.DataFrame) -> pd.DataFrame:
    """The columns of the loci that may be a region's peak at any level, as many as are light."""
    posterior = of_single_loci(model.posterior)
    graph = posterior.graph
    locus = pd.factorize(graph.nodes if graph.loci is None else graph.loci)[0]
    strength = np.bincount(locus, np.abs(posterior.mean) * posterior.x_sd / graph.extents())
    around = np.pad(strength, 1)
    is_summit = strength >= np.maximum(around[:-2], around[2:])
    count = max(_MOST_GENOTYPES_KEPT * len(strength) // X.size, 50)
    best = np.argsort(-strength * np.where(is_summit, 4, 1), kind="stable")[:count]
    kept = np.isin(locus, best)
    if "pairs" in model.metadata:
        pairs, held = Pairs.of(model.metadata["pairs"]), model.posterior.inclusion[graph.n_nodes :]
        kept[pairs.sides.columns[pairs.products[held > 0, ::2]]] = True
    return X.loc[:, kept].astype(np.float16)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QTLResult(QTLFindings):
    """QTL regions and their genes. Print it for an overview.

    Attributes
    ----------
    loci : name, chrom, cM, bp and is_marker of each predictor; its locus and term if there are
        several kinds of effect, and in a panel the allele that it counts.
    alleles : the two genotype codes; a positive effect means that the second raises the trait.
    annotation : all genes on the cross's chromosomes, if any were given.
    candidates : the IDs or names of the user's own genes.
    observed, peak_genotypes : the trait, and the predictors near the peaks, for the plots.
    """

    unphenotyped: Unphenotyped | None = None

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """A row for each genotyped individual without the trait; None if there is none."""
        if self.unphenotyped is None:
            return None
        predictors, covariates = self.unphenotyped
        return prediction_table(self.fit, predictors, covariates, self.level)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Also the suggestive stretches, and what became of the genes and the candidates."""
        places = self.suggestive.filter(["chrom", "start", "end", "peak", "probability"])
        own: dict[str, Any] = {"suggestive": places.to_dict("records")}
        if self.genes is not None and self.has_positions:
            own["genes_holding_half"] = genes_holding_half(self.genes).rename(str).to_dict()
        if self.pairs is not None:
            own["suggestive_pairs"] = self.pairs.suggestive.to_dict("records")
        if self.candidates:
            own["candidates"] = self.candidates_by_fate
        return super().summary | json_ready(own)

    def brief_files(self) -> Files:
        """Those that are small and quick. The rest can be made from them."""
        tables = {_REGIONS: self.regions, PREDICTIONS: self.predictions}
        tables[INTERACTIONS] = self.interactions
        writers: dict[str, Writer] = {
            name: partial(write_csv, table) for name, table in tables.items() if table is not None
        }
        summary = self.summary_of_fit()
        summary |= {BRIEF: True, ANALYSIS: self.analysis_digest(summary)}
        return writers | {FIT: self.fit.save} | self.other_files(), summary

    def plot(self, name: str | None = None, *, region: int | None = None) -> "Figure":
        """A figure, whose `savefig` writes PNG, SVG and PDF.

        Parameters
        ----------
        name : "genome", the default, is the evidence along the genome above a single-locus scan.
            "effects" is the trait by genotype or founder at each peak. "region" is a close view of
            each region with its genes. "pairs" is the trait by the genotypes of interacting pairs.
        region : the number of the one region to draw. Alone, it gives that region's close view.
        """
        from hsgmrf_genomics.report.figure import as_figure

        return as_figure(self.drawing(name, region))

    def drawing(self, name: str | None = None, region: int | None = None) -> Drawing:
        name = name or ("genome" if region is None else "region")
        if name == "genome":
            if region is not None:
                raise InputError(
                    "The genome plot shows all regions. Ask for 'region' or 'effects'."
                )
            return genome_plot(self)
        if name == "pairs":
            return pairs_plot(self)
        if name not in _PLOTS_OF_REGIONS:
            raise InputError(
                f"There is no plot {name!r}. Choose from genome, effects, region, pairs."
            )
        return _PLOTS_OF_REGIONS[name](self, self.regions_to_draw(region))

    def regions_to_draw(self, region: int | None) -> list[int]:
        numbers = self.regions["region"].tolist()
        if not numbers:
            raise InputError(f"No region was found at the {self.percent} level, so none is drawn.")
        if region is not None and region not in numbers:
            raise InputError(f"There is no region {region!r}. They run from 1 to {len(numbers)}.")
        return numbers if region is None else [region]

    def new_samples(self, samples: Any, covariates: Any) -> tuple[np.ndarray, pd.DataFrame]:
        return read_new_samples(self.fit, samples, covariates)

    def named_plots(self) -> dict[str, Callable[[], "Figure"]]:
        plots = {f"plot_region{n}": partial(self.plot, region=n) for n in self.regions["region"]}
        if plots and self.peak_genotypes is not None:
            plots["plot_effects"] = partial(self.plot, "effects")
        if self.interactions is not None and len(self.interactions):
            plots["plot_pairs"] = partial(self.plot, "pairs")
        return dict(plots)

    def page(self) -> Page:
        return qtl_page(self, *self._sections)

    @cached_property
    def _sections(self) -> tuple[list[Section], list[Section]]:
        """Kept, as a result that is written is also printed, and may list thousands of genes."""
        return sections(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {_REGIONS: self.regions, _GENES: self.genes, PREDICTIONS: self.predictions}
        tables |= {INTERACTIONS: self.interactions, INTERACTION_GENES: self.interaction_genes}
        return {name: table for name, table in tables.items() if table is not None}

    def other_files(self) -> dict[str, Writer]:
        return {_BED: partial(write_bed, self._intervals())} if "start_bp" in self.regions else {}

    def write_bed(self, path: str | os.PathLike[str]) -> None:
        """Write the regions that have a place in bp as BED, which is 0-based and half-open."""
        if "start_bp" not in self.regions:
            raise InputError(
                "BED is in bp, but the markers have no positions in bp. "
                "Give --map a table with the columns marker, chrom, cM and bp."
            )
        with replacing_file(Path(path).expanduser()) as draft:
            write_bed(self._intervals(), draft)

    def _intervals(self) -> pd.DataFrame:
        placed = self.regions.dropna(subset=["start_bp", "end_bp"])
        spelling = {}
        # A genome browser knows the annotation's names.
        if self.annotation is not None:
            chromosomes = self.annotation["chrom"].to_numpy()
            for name in placed["chrom"].unique():
                if (own := chromosomes == name).any():
                    spelling[name] = self.annotation["annotated_chrom"].iloc[own.argmax()]
        return placed.assign(
            chrom=[spelling.get(name, name) for name in placed["chrom"]],
            start=placed["start_bp"],
            end=placed["end_bp"],
            name=[f"region{number}_{self.trait}" for number in placed["region"]],
            score=placed["probability"],
        )
