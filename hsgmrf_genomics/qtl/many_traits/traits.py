"""Part a study into what all traits share and what each has of its own.

A trait's part has only the columns that it needs, so the cost of a trait does not depend on how
many others there are.
"""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.numbers import is_missing
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.phenotypes import phenotype_column
from hsgmrf_genomics.qtl.response import covariate_names
from hsgmrf_genomics.qtl.study import Study


class Trait(NamedTuple):
    """`phenotypes` holds the trait, the covariates, the weights and the groups."""

    name: str
    phenotypes: Table


class Traits:
    """The traits that were asked for by name or, given None, all that hold numbers."""

    def __init__(self, study: Study, asked: Sequence[str] | None) -> None:
        self._table = table = study.cross.as_table()
        options = study.options
        adjusting = covariate_names(table, options.covariates)
        if options.weights is not None:
            adjusting.append(phenotype_column(table, options.weights, "column"))
        self._common = adjusting + (
            [] if options.groups is None else [table.column(options.groups)]
        )
        self._written = Counter(table.header)
        self.were_named = asked is not None
        if asked is None:
            self.names = [name for name in study.cross.traits if name not in adjusting]
        else:
            self.names = list(dict.fromkeys(map(self._column, asked)))
        if not self.names:
            raise (
                InputError("Name at least one trait.") if self.were_named else self.none_mappable()
            )

    def __getitem__(self, name: str) -> Trait:
        table = self._table
        places = sorted({table.cells.columns.get_loc(each) for each in (*self._common, name)})
        header = tuple(table.header[place] for place in places)
        narrow = Table(table.cells.iloc[:, places], table.path, header, table.row_word)
        # It reads '1,234' as the whole file does, without carrying that file to a worker.
        vars(narrow)["decimal_marks"] = table.decimal_marks
        return Trait(name, narrow)

    def by_samples(self, names: Sequence[str]) -> list[str]:
        """Traits that lack the same individuals come together, as they share linear algebra."""
        groups: dict[bytes, list[str]] = {}
        for name in names:
            lacking = is_missing(self._table.cells[name].to_numpy())
            groups.setdefault(lacking.tobytes(), []).append(name)
        return [name for group in groups.values() for name in group]

    def none_mappable(self) -> InputError:
        return InputError(f"{self._table.path} has no numeric trait that can be mapped.")

    def _column(self, name: str) -> str:
        # Looking for another spelling reads the whole header, which an exact name is spared.
        return name if self._written[name] == 1 else phenotype_column(self._table, name, "trait")


def with_phenotypes(study: Study, table: Table | None) -> Study:
    """The study with only these phenotypes. The genotypes are neither copied nor checked again."""
    cross = copy.copy(study.cross)
    vars(cross)["phenotype_table"] = table
    if isinstance(cross, Cross):
        vars(cross)["phenotypes"] = cross.phenotypes.iloc[:, :0]
    return replace(study, cross=cross, options=replace(study.options, pheno=None))
