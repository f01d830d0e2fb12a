"""Phenotypes: telling numbers from labels, and matching them to genotyped individuals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.covariates import holds_numbers, labels
from hsgmrf_genomics.io.ids import find_id_column, match_ids, read_ids
from hsgmrf_genomics.io.table import Table, TableSource, as_table


def trait_names(table: Table) -> list[str]:
    names = [name for name in table.cells if name.casefold() not in ("id", "sex", "pgm")]
    return [name for name in names if holds_numbers(table, name)]


def typed_phenotypes(table: Table) -> pd.DataFrame:
    """Floats for the columns that are all numbers, text for the others."""

    def typed(column: str) -> np.ndarray:
        try:
            return table.numbers(column)
        except InputError:
            return labels(table, column).to_numpy()

    return pd.DataFrame({name: typed(name) for name in table.cells}, index=range(len(table.cells)))


def align_phenotypes(table: Table, ids: list[str], wanted: list[str]) -> tuple[Table, list[str]]:
    """A row for each wanted ID, empty if it has none; and the IDs that were not wanted."""
    rows = match_ids(ids, wanted)
    if (rows < 0).all():
        raise InputError(
            f"No ID in {table.path} ({name_a_few(ids, 3)}) is among the genotyped individuals "
            f"({name_a_few(wanted, 3)})."
        )
    cells, is_float = table.cells.iloc[rows].copy(), (table.cells.dtypes == np.float64).to_numpy()
    for columns, blank in ((is_float, np.nan), (~is_float, "")):
        # By position, as pandas 3 cannot take a mask of the columns if the only one is text.
        if columns.any():
            cells.iloc[rows < 0, np.flatnonzero(columns)] = blank
    unwanted = np.delete(np.array(ids, dtype=object), rows[rows >= 0])
    return replace(table, cells=cells), list(unwanted)


def matched_phenotypes(pheno: TableSource | None, wanted: list[str]) -> tuple[Table, list[str]]:
    """Read a table with a column of IDs, and align it."""
    if pheno is None:
        return Table(pd.DataFrame(index=range(len(wanted))), "the phenotype table"), []
    table = as_table(pheno, "the phenotype table", keep_floats=True)
    if (column := find_id_column(table, "IID")) is None:
        raise InputError(
            f"{table.path} needs the IDs ({name_a_few(wanted, 3)}) as row names, "
            "or in a column named id or IID."
        )
    if (family := table.find_column("FID")) and not table.cells[column].is_unique:
        joined = table.text(family) + "_" + table.text(column)
        table = replace(table, cells=table.cells.assign(**{column: joined}))
    return align_phenotypes(table.without(column), read_ids(table, column), wanted)


def with_columns_of(table: Table, other: Table, names: Sequence[str]) -> Table:
    """Add those of `names` that only `other`, which has the same rows, holds."""
    for name in names:
        if (column := other.find_column(name)) and not table.find_column(name):
            cells = table.cells.assign(**{name: other.cells[column].to_numpy()})
            table = replace(table, cells=cells, header=(*table.header, name))
    return table


def phenotype_column(table: Table, name: str, role: str) -> str:
    if column := table.find_column(name) or (name in table.cells and name):
        return column
    if table.cells.columns.empty:
        raise InputError(f"{table.path} has no phenotypes. Give their file with --pheno.")
    raise InputError(
        f"There is no {role} named {name!r} in {table.path}. "
        f"Its phenotypes are {name_a_few(table.cells.columns, 30)}."
    )
