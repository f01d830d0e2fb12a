"""Covariates from a table's cells: numbers as they are, and labels as indicators."""

import warnings
from typing import TypeAlias

import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.io.numbers import is_missing, mostly_numbers
from hsgmrf_genomics.io.rows import cell_text
from hsgmrf_genomics.io.table import Table

Levels: TypeAlias = dict[str, list[str] | None]
"""The labels of each covariate, the baseline first; None for one that holds numbers."""


def labels(table: Table, column: str) -> pd.Series:
    """A column's text, NaN where missing."""
    cells = table.text(column)
    return cells.mask(is_missing(cells.to_numpy()))


def holds_numbers(table: Table, column: str) -> bool:
    """Whether most values are numbers, so that any other is a slip and not a label."""
    return mostly_numbers(table.cells[column].to_numpy())


def covariate_levels(table: Table) -> Levels:
    """How to code each column of `table`."""
    return {
        name: None if holds_numbers(table, name) else _levels(table.text(name))
        for name in table.cells
    }


def encode_covariates(table: Table, levels: Levels) -> pd.DataFrame:
    """A column for each number, and for each label but the baseline."""
    coded = {}
    for name, known in levels.items():
        column = table.column(name)
        cells = labels(table, column)
        # A saved fit may spell an accent otherwise than the reader does.
        wrong = cells.isna() if known is None else ~cells.isin(map(cell_text, known))
        if wrong.any():
            row, wanted = wrong.idxmax(), f"one of {name_a_few(known)}" if known else "a number"
            found = table.text(column)[row]
            raise InputError(f"{table.place(row, column)}: {found!r} is not {wanted}.")
        if known is None:
            coded[name] = table.numbers(column)
        else:
            for level in known[1:]:
                coded[f"{name}={level}"] = (cells == cell_text(level)).to_numpy(float)
    return pd.DataFrame(coded, index=range(len(table.cells)))


def _levels(column: pd.Series) -> list[str]:
    counts = column.value_counts()
    if len(counts) == len(column):
        raise InputError(f"The covariate {column.name!r} has another label for every sample.")
    plain = counts.index.str.normalize("NFKC").str.casefold().str.rstrip(".")
    if (alike := plain.duplicated(keep=False)).any():
        raise InputError(
            f"The covariate {column.name!r} has labels that look like spellings of one word: "
            f"{name_a_few(counts.index[alike])}. Spell them alike, or further apart."
        )
    if len(lone := counts.index[counts == 1]):
        message = f"In {column.name!r} only one sample has each of: {name_a_few(lone)}."
        warnings.warn(f"{message} Check the spelling.", DataWarning, stacklevel=4)
    return sorted(counts.index)
