"""Part a study into its traits, and map one wherever this runs, handing back its files as bytes.

A trait's part has only the columns that it needs, so the cost of a trait does not depend on how
many others there are.
"""

import errno
import tempfile
import threading
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from hsgmrf_genomics.analysis.result import Files
from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.output.files import write_csv
from hsgmrf_genomics.io.output.folders import write_files
from hsgmrf_genomics.io.samples.ids import by_individual, observations_of
from hsgmrf_genomics.io.tables.numbers import is_missing
from hsgmrf_genomics.io.tables.table import Table
from hsgmrf_genomics.model.scaling import SharedPredictors
from hsgmrf_genomics.qtl.genotypes.phenotypes import phenotype_column
from hsgmrf_genomics.qtl.mapping import fit_trait
from hsgmrf_genomics.qtl.response import option_columns
from hsgmrf_genomics.qtl.result import QTLResult
from hsgmrf_genomics.qtl.study import Study
from hsgmrf_genomics.spelling import INTERFACE, Interface, called_from

REGIONS = "regions.csv"
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT)
# Matplotlib, warning filters and BLAS's thread limit belong to the process, not to a thread.
_ONE_AT_A_TIME = threading.Lock()


class Trait(NamedTuple):
    """`phenotypes` holds the trait, the covariates, the weights and the groups."""

    name: str
    phenotypes: Table


class Traits:
    """The traits that were asked for by name or, given None, all that hold numbers or two words."""

    def __init__(self, study: Study, asked: Sequence[str] | None) -> None:
        table, self._owners = observations_of(study.cross.as_table())
        self._table = table
        covariates, weights, groups = option_columns(table, study.options)
        self._common = covariates + weights + groups
        self._written = Counter(table.header)
        self.were_named = asked is not None
        if asked is None:
            columns = [name for name in study.cross.traits if name not in self._common]
        else:
            columns = list(map(self._column, asked))
        # The first of several columns of one name is asked for by its number.
        self._columns = {name + ".1" * (self._written[name] > 1): name for name in columns}
        self.names = list(self._columns)
        if not self.names:
            raise (
                InputError("Name at least one trait.") if self.were_named else self.none_mappable()
            )

    def __getitem__(self, name: str) -> Trait:
        table = self._table
        needed = {*self._common, self._columns[name]}
        if any(self._written[each] != 1 for each in needed):  # their numbers must not change
            names = {table.header[table.cells.columns.get_loc(each)] for each in needed}
            needed = set(table.cells.columns[np.isin(table.header, list(names))])
        places = sorted(map(table.cells.columns.get_loc, needed))
        header = tuple(table.header[place] for place in places)
        narrow = replace(table, cells=table.cells.iloc[:, places], header=header, whole=table)
        return Trait(name, by_individual(narrow.detached(), self._owners))

    def by_samples(self, names: Sequence[str]) -> list[str]:
        """Traits that lack the same individuals come together, as they share linear algebra."""
        groups: dict[bytes, list[str]] = {}
        for name in names:
            lacking = is_missing(self._table.cells[self._columns[name]].to_numpy())
            groups.setdefault(lacking.tobytes(), []).append(name)
        return [name for group in groups.values() for name in group]

    def none_mappable(self) -> InputError:
        return InputError(f"{self._table.path} has no numeric trait that can be mapped.")

    def _column(self, name: str) -> str:
        # Looking for another spelling reads the whole header, which an exact name is spared.
        return name if self._written[name] == 1 else phenotype_column(self._table, name, "trait")


def with_phenotypes(study: Study, table: Table | None) -> Study:
    """The study with only these phenotypes. The genotypes are neither copied nor checked again."""
    cross = study.cross.with_phenotypes(table)
    return replace(study, cross=cross, options=replace(study.options, pheno=None))


@dataclass(frozen=True)
class Outcome:
    """A trait's files and its result in words, or why there are none.

    It is `unmappable` if its values were refused before any sampling.
    """

    trait: str
    files: dict[str, bytes] = field(default_factory=dict)
    text: str = ""
    error: str | None = None
    unmappable: bool = False
    warned: list[tuple[type[Warning], str]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Work:
    """What is sent to a worker once: a study without phenotypes, and which files are wanted."""

    study: Study
    files: Literal["all", "brief", "regions"]
    scratch: str | None = None
    is_wordy: bool = True
    interface: Interface = field(default_factory=INTERFACE.get)
    # Filled in where the work is done, and gone with it.
    shared: SharedPredictors = field(default_factory=SharedPredictors, init=False)

    def for_worker(self, jobs: int, scratch: str) -> "Work":
        """It shows no progress. `scratch` is a folder that others clear if the worker is killed."""
        options = replace(self.study.options, jobs=jobs, verbose=False)
        return replace(self, study=replace(self.study, options=options), scratch=scratch)

    def __call__(self, trait: Trait) -> Outcome:
        with (
            _ONE_AT_A_TIME,
            called_from(self.interface),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always")
            try:
                outcome = self._map(trait)
            except Exception as error:
                if isinstance(error, OSError) and error.errno in _DISK_IS_FULL:
                    raise
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                outcome = Outcome(trait.name, error=f"{kind}{error}")
            warned = [(each.category, str(each.message)) for each in caught]
        return replace(outcome, warned=warned)

    def _map(self, trait: Trait) -> Outcome:
        study = with_phenotypes(self.study, trait.phenotypes)
        try:
            response = study.response(trait.name)
        except InputError as error:
            return Outcome(trait.name, error=str(error), unmappable=True)
        result = fit_trait(study, response, self.shared)
        return Outcome(trait.name, self._files(result), self._in_words(result))

    def _in_words(self, result: QTLResult) -> str:
        if self.is_wordy:
            return str(result)
        peaks = zip(result.regions["chrom"], result.regions["peak"], strict=True)
        places = [f"chr {chrom} at {result.position_in_words(peak)}" for chrom, peak in peaks]
        doubt = " The sampler DID NOT CONVERGE." * (not result.converged)
        return f"{result.trait}: {', '.join(places) or 'no region'}.{doubt}"

    def _files(self, result: QTLResult) -> dict[str, bytes]:
        files: Files
        if self.files == "regions":
            files = {REGIONS: partial(write_csv, result.regions)}, result.summary_of_fit()
        else:
            files = result.files() if self.files == "all" else result.brief_files()
        with tempfile.TemporaryDirectory(prefix="hsgmrf-", dir=self.scratch) as scratch:
            write_files(Path(scratch), *files)
            return {path.name: path.read_bytes() for path in Path(scratch).iterdir()}
