"""Everything that is read and checked before sampling, once for all traits."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsgmrf_genomics.annotation import match_chromosomes, read_genes
from hsgmrf_genomics.errors import DataWarning, InputError, check_level, name_a_few
from hsgmrf_genomics.io.covariates import labels
from hsgmrf_genomics.io.table import TableSource
from hsgmrf_genomics.io.text import FilePath
from hsgmrf_genomics.qtl.assembly import check_map
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.design import Design, build_design, trait_and_covariates
from hsgmrf_genomics.qtl.probabilities import ProbabilityCross
from hsgmrf_genomics.qtl.reading import read_cross
from hsgmrf_genomics.report.page import counted

DEFAULT_PRIOR = "hs-map"


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The options of `map_qtl`, which describes them, and their defaults."""

    cross_type: str | None = None
    pheno: TableSource | None = None
    map: TableSource | None = None
    genotypes: str | Sequence[str] | None = None
    covariates: str | Sequence[str] = ()
    genes: TableSource | None = None
    step: float | None = None
    error_prob: float = 1e-4
    map_function: str = "haldane"
    prior: str = DEFAULT_PRIOR
    rule: str = "joint"
    level: float = 0.95
    seed: int | None = None
    jobs: int = 1
    n_draws: int | None = None
    cv: int | None = None
    groups: str | None = None
    verbose: bool = False


class Response(NamedTuple):
    """One trait, for the individuals that can be used."""

    y: pd.Series
    covariates: pd.DataFrame
    dropped: dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Study:
    cross: Cross
    design: Design
    annotation: pd.DataFrame | None
    files: dict[str, Path]
    options: Options

    @classmethod
    def read(cls, source: Cross | FilePath, options: Options) -> "Study":
        check_level(options.level)
        cross = _cross(source, options)
        annotation = None if options.genes is None else _annotation(options.genes, cross)
        design = _design(cross, options)
        given = {
            "cross": source,
            "pheno": options.pheno,
            "map": options.map,
            "genes": options.genes,
        }
        files = {
            role: Path(path).expanduser()
            for role, path in given.items()
            if isinstance(path, str | os.PathLike)
        }
        return cls(cross, design, annotation, files, options)

    def response(self, trait: str) -> Response:
        y, covariates, dropped = trait_and_covariates(self.cross, trait, self.options.covariates)
        if y.nunique() < 2:
            raise InputError(f"The trait {y.name!r} has the same value for every individual.")
        for name, column in self.design.covariates.loc[y.index].items():
            # The user's covariates may already hold sex, or the trait be known for one sex only.
            if _rank(covariates.assign(**{name: column})) > _rank(covariates):
                covariates[name] = column
        return Response(y, covariates, dropped)

    def all_responses(self) -> list[Response]:
        """Every numeric phenotype but the covariates. One that cannot be mapped gets a warning."""
        wanted, table = self.options.covariates, self.cross.as_table()
        covariates = {
            table.column(name) for name in ([wanted] if isinstance(wanted, str) else wanted)
        }
        responses = []
        for trait in self.cross.traits:
            try:
                responses += [] if trait in covariates else [self.response(trait)]
            except InputError as error:
                warnings.warn(f"Skipped {trait!r}. {error}", DataWarning, stacklevel=2)
        if not responses:
            raise InputError(f"{table.path} has no numeric trait that can be mapped.")
        return responses

    def groups(self, response: Response) -> pd.Series | None:
        """The label that keeps each individual in one fold with others."""
        if self.options.groups is None:
            return None
        table = self.cross.as_table()
        found = labels(table, table.column(self.options.groups))
        return found.set_axis(self.cross.phenotypes.index).loc[response.y.index]

    def notes(self, response: Response) -> list[str]:
        """What was understood, in sentences."""
        notes = list(self.cross.notes)
        if self.annotation is not None:
            chromosomes = counted(self.annotation["chrom"].nunique(), "chromosome")
            notes.append(
                f"Read {counted(len(self.annotation), 'gene')} on {chromosomes} of the map."
            )
        names = name_a_few(response.covariates.columns, 10)
        n_loci = len(self.design.loci)
        return [
            *notes,
            f"Mapped {response.y.name} in {len(response.y):,} individuals at {n_loci:,} "
            f"{'locus' if n_loci == 1 else 'loci'}{f', adjusted for {names}' if names else ''}.",
        ]


def _cross(source: Cross | FilePath, options: Options) -> Cross:
    reading = {name: getattr(options, name) for name in ("cross_type", "pheno", "map", "genotypes")}
    if not isinstance(source, Cross):
        return read_cross(source, **reading)
    if unused := [name for name, value in reading.items() if value is not None]:
        raise InputError(f"This cross is already read. Give {name_a_few(unused)} to read_cross.")
    check_map(source)
    return source


def _design(cross: Cross, options: Options) -> Design:
    if isinstance(cross, ProbabilityCross):
        return cross.design(options.step)
    return build_design(
        cross, step=options.step, error_prob=options.error_prob, map_function=options.map_function
    )


def _annotation(source: TableSource, cross: Cross) -> pd.DataFrame:
    placed = cross.markers.dropna(subset="bp")
    if placed.empty:
        raise InputError(
            "Genes are placed in bp, but the markers have no positions in bp. "
            "Give --map a table with the columns marker, chrom, cM and bp."
        )
    genes = match_chromosomes(read_genes(source), placed["chrom"])
    annotated = set(genes["chrom"])
    if bare := [name for name in cross.markers["chrom"].unique() if name not in annotated]:
        message = (
            f"No genes can be listed for chromosomes {name_a_few(bare)}: "
            "they are not in the annotation, or their markers have no positions in bp."
        )
        warnings.warn(message, DataWarning, stacklevel=4)
    return genes


def _rank(covariates: pd.DataFrame) -> int:
    varying = covariates.loc[:, covariates.nunique() > 1]
    return int(np.linalg.matrix_rank(varying.corr())) if varying.size else 0
