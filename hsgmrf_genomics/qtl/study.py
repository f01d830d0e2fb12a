"""Everything that is read and checked before sampling, once for all traits."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.analysis.pipeline import check_options
from hsgmrf_genomics.analysis.response import MARKERS, NONE, Kinship, Response, read_kinship
from hsgmrf_genomics.analysis.result import check_result_folder
from hsgmrf_genomics.annotation import match_chromosomes, read_genes
from hsgmrf_genomics.annotation.candidates import read_candidates
from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.io.genotypes.r_crosses import read_r_genotypes
from hsgmrf_genomics.io.rdata import Qtl2Probabilities, is_r_file
from hsgmrf_genomics.io.tables.table import TableSource, skipped_lines
from hsgmrf_genomics.io.text import is_path
from hsgmrf_genomics.model.priors import PRIORS
from hsgmrf_genomics.options import QTLOptions
from hsgmrf_genomics.qtl.design import Design, Genotypes
from hsgmrf_genomics.qtl.genetics.hmm import USUAL_ERROR_PROB, WIDEST_GAP, WIDEST_GAP_FOR_POSITIONS
from hsgmrf_genomics.qtl.genotypes.panel import Panel, read_panel
from hsgmrf_genomics.qtl.kinship import family_kinship
from hsgmrf_genomics.qtl.probabilities import cross_from_probabilities
from hsgmrf_genomics.qtl.reading.crosses import read_cross
from hsgmrf_genomics.qtl.reading.panels import is_panel, is_table_of_a_panel
from hsgmrf_genomics.qtl.reading.r_objects import cross_from_r
from hsgmrf_genomics.qtl.response import build_response
from hsgmrf_genomics.qtl.result import (
    EFFECTS,
    INTERACTION_GENES,
    INTERACTIONS,
    plots_of_regions_in,
    table_files,
)
from hsgmrf_genomics.report.page import counted

Constant = Callable[[list[str]], dict[str, list[str]]]
_CROSS_OPTIONS = ("cross_type", "pheno", "map", "genotypes")
_PROBABILITY_OPTIONS = ("cross_type", "pheno", "map")
_PANEL_OPTIONS = ("pheno", "map", "min_maf")
_UNRELATED = "The chromosomes show no families or other structure, so no kinship was fitted."


@dataclass(frozen=True, eq=False)
class Study:
    cross: Genotypes
    design: Design
    kinship: Kinship
    annotation: pd.DataFrame | None
    candidates: tuple[str, ...]
    files: dict[str, Path]
    options: QTLOptions
    skipped_lines: dict[str, list[str]]
    error_prob: float
    """The rate of genotyping errors behind the design: stated, or else estimated."""
    own_notes: list[str]

    @classmethod
    def read(cls, source: Genotypes | TableSource, options: QTLOptions) -> "Study":
        check_options(options)
        if options.rule == "bands":
            raise InputError("The rule 'bands' is for spectra. Give --rule joint or --rule hpd.")
        if options.rule == "hpd" and PRIORS[options.prior].has_positions:
            # A QTL's probability is spread over its loci, so no single interval would exclude zero.
            options = replace(options, prior="hs-map")
        genes = None if options.genes is None else read_genes(options.genes)
        cross = read_genotypes(source, options, () if genes is None else genes["chrom"].unique())
        annotation = None if genes is None else _annotation(genes, cross)
        candidates = read_candidates(options.candidates, annotation)
        kinship = read_kinship(options, cross.individuals, MARKERS if cross.needs_kinship else NONE)
        error_prob, error_notes = _error_prob(cross, options)
        gap = WIDEST_GAP_FOR_POSITIONS if PRIORS[options.prior].has_positions else WIDEST_GAP
        hmm = {"error_prob": error_prob, "map_function": options.map_function, "widest_gap": gap}
        given = {
            "cross": source,
            "pheno": options.pheno,
            "map": options.map,
            "genes": options.genes,
            "kinship": options.kinship if isinstance(kinship, pd.DataFrame) else None,
            "trait_graph": None if is_chain(options.trait_graph) else options.trait_graph,
        }
        files = {role: Path(path).expanduser() for role, path in given.items() if is_path(path)}
        # One candidate may be given by its name.
        if is_path(listed := options.candidates) and Path(listed).expanduser().exists():
            files["candidates"] = Path(listed).expanduser()
        design, notes = cross.design(options.dominance, step=options.step, **hmm), [*error_notes]
        # Only the kinship of all markers can predict the individuals that a fold holds out.
        is_usual = options.kinship is None and options.cv is None
        if is_usual and cross.needs_kinship and design.follows_parents:
            kinship = family_kinship(design)
            notes += [_UNRELATED] * (kinship is None)
        return cls(
            cross=cross,
            design=design,
            kinship=kinship,
            annotation=annotation,
            candidates=candidates,
            files=files,
            options=options,
            skipped_lines=skipped_lines(genes),
            error_prob=error_prob,
            own_notes=notes,
        )

    def response(self, trait: str) -> Response:
        if isinstance(trait, list | tuple | pd.Series | np.ndarray):
            raise InputError(
                "The trait is one column's name. For several traits, use map_traits or map_joint."
            )
        return build_response(self.cross, self.design, trait, self.kinship, self.options)

    def check_folder(self, folder: Path, joint: bool = False) -> None:
        """Refuse, before sampling, a folder that a trait's result could not be written to."""
        own_files = table_files(self.annotation is not None)
        own_files += [EFFECTS] * (joint or self.options.interact is not None)
        own_files += [INTERACTIONS, INTERACTION_GENES] * self.options.epistasis
        own_files += plots_of_regions_in(folder, self.options.plots)
        check_result_folder(folder, own_files, self.options, self.files.values())

    def predictors(self, ids: pd.Index) -> tuple[pd.DataFrame, Constant]:
        """Of these individuals, and a function that says why those of some names do not vary."""
        X, rare = self.design.dosage, self.cross.rare_loci(ids)
        X = X if X.index.equals(ids) else X.loc[ids]
        at_rare = X.columns[self.design.columns["locus"].isin(rare)]
        return X * ~X.columns.isin(at_rare) if rare else X, lambda names: {
            "markers with too few carriers among those with the trait": rare,
            "loci that do not vary": list(pd.Index(names).difference(at_rare, sort=False)),
        }

    @property
    def inputs(self) -> list[Path]:
        return [path.resolve() for path in self.files.values()]

    @property
    def metadata(self) -> dict[str, object]:
        """What a fit needs to prepare new individuals."""
        loci = self.design.loci.to_dict("list")
        return {"adapter": "qtl", "alleles": self.cross.alleles, "loci": loci}

    @property
    def dropped(self) -> dict[str, list[str]]:
        return {**self.skipped_lines, **self.cross.dropped}

    def settings(self, covariates: Iterable[str]) -> dict[str, object]:
        options = self.options
        return {
            "inputs": self.files,
            "cross_type": self.cross.cross_type,
            "genotypes": options.genotypes,
            "covariates": list(covariates),
            "dominance": self.design.has_dominance,
            "rule": options.rule,
            "probabilities_given": self.cross.probabilities_given,
            "step": options.step,
            "error_prob": self.error_prob,
            "map_function": options.map_function,
        }

    @property
    def notes(self) -> list[str]:
        """What was understood, in sentences."""
        notes = [*self.cross.notes, *self.own_notes]
        if self.annotation is not None:
            chromosomes = counted(self.annotation["chrom"].nunique(), "chromosome")
            notes.append(
                f"Read {counted(len(self.annotation), 'gene')} on {chromosomes} of the map."
            )
        if self.design.has_dominance:
            notes.append("Each locus with heterozygotes has an additive and a dominance effect.")
        return notes

    def mapped_in_words(self, what: str, covariates: pd.DataFrame) -> str:
        """The IDs index the covariates."""
        names, n_loci = name_a_few(covariates.columns, 10), self.design.columns["locus"].nunique()
        return (
            f"Mapped {what} in {covariates.index.nunique():,} individuals at {n_loci:,} "
            f"{'locus' if n_loci == 1 else 'loci'}{f', adjusted for {names}' if names else ''}."
        )


def is_chain(trait_graph: object) -> bool:
    return isinstance(trait_graph, str) and trait_graph.casefold() == "chain"


def read_genotypes(
    source: Genotypes | TableSource, options: QTLOptions, annotated: Iterable[str]
) -> Genotypes:
    """With the reader of its format. `annotated` are the chromosomes that have genes."""
    values = {name: getattr(options, name) for name in (*_CROSS_OPTIONS, *_PANEL_OPTIONS)}
    given = {name: value for name, value in values.items() if value is not None}
    if isinstance(source, Genotypes):
        if given:
            raise InputError(f"This cross is already read. Give {name_a_few(given)} to its reader.")
        return source.checked()
    saved = read_r_genotypes(source) if is_r_file(source) else None
    if isinstance(saved, Qtl2Probabilities):
        given = _only(given, _PROBABILITY_OPTIONS, "A file of probabilities")
        return cross_from_probabilities(saved, **given)
    if saved is not None:
        return cross_from_r(saved, **_only(given, _PROBABILITY_OPTIONS, "A cross from R"))
    if options.cross_type == Panel.cross_type:
        del given["cross_type"]
    elif not is_panel(source) and (
        options.cross_type or options.genotypes or not is_table_of_a_panel(source, options.map)
    ):
        return read_cross(source, **_only(given, _CROSS_OPTIONS, "A cross"))
    return read_panel(source, annotated=annotated, **_only(given, _PANEL_OPTIONS, "A panel"))


def _error_prob(cross: Genotypes, options: QTLOptions) -> tuple[float, list[str]]:
    if options.error_prob is not None:
        return options.error_prob, []
    if (estimate := cross.estimate_error_prob(options.map_function)) is None:
        return USUAL_ERROR_PROB, []
    rate = f"{100 * estimate:.2g}%"
    if estimate > USUAL_ERROR_PROB:
        return estimate, [f"The rate of genotyping errors was estimated at {rate}."]
    return estimate, [f"The cross shows no genotyping errors beyond the usual rate of {rate}."]


def _only(given: dict[str, Any], known: tuple[str, ...], kind: str) -> dict[str, Any]:
    if unused := given.keys() - set(known):
        raise InputError(f"{kind} takes no {name_a_few(sorted(unused))}.")
    return given


def _annotation(genes: pd.DataFrame, cross: Genotypes) -> pd.DataFrame:
    placed = cross.markers.dropna(subset="bp")
    if placed.empty:
        raise InputError(
            "Genes are placed in bp, but the markers have no positions in bp. "
            "Give --map a table with the columns marker, chrom, cM and bp."
        )
    genes = match_chromosomes(genes, placed["chrom"])
    annotated = set(genes["chrom"])
    if bare := [name for name in cross.markers["chrom"].unique() if name not in annotated]:
        message = (
            f"No genes can be listed for chromosomes {name_a_few(bare)}: "
            "they are not in the annotation, or their markers have no positions in bp."
        )
        warnings.warn(message, DataWarning, stacklevel=5)
    return genes
