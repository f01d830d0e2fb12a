"""A table with a row for each sample: what its rows are called, and which columns are meant."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.covariates import labels
from hsgmrf_genomics.io.frames import text_index
from hsgmrf_genomics.io.rows import cell_text
from hsgmrf_genomics.io.table import Table, TableSource, read_table
from hsgmrf_genomics.io.text import is_path

SampleSource: TypeAlias = TableSource | np.ndarray

_ID_NAME = re.compile(r"(sample|subject)[\s_.-]*(id|name|no|number)?|i?id|name", re.I)
# What pandas, R and readr call a column of row labels when they read it back.
_INDEX_NAME = re.compile(r"|X|index|row\.?names?|Unnamed: \d+|\.\.\.\d+")


@dataclass(frozen=True, eq=False)
class SampleTable:
    """A table, and what its rows are called: their IDs if `has_ids`, or else their numbers."""

    table: Table
    ids: pd.Index
    has_ids: bool
    is_array: bool = False

    @classmethod
    def read(cls, source: Any) -> Self:
        if is_path(source):
            table = read_table(source)
            return cls(table, *_ids(table))
        if np.ndim(source) != 2:
            raise InputError(f"The data must have a row for each sample, not {np.shape(source)}.")
        frame = pd.DataFrame(source)
        table = Table.from_frame(frame, "The table", keep_floats=True)
        if label_columns(table):
            return cls(table, *_ids(table))
        ids = text_index(frame)
        labelled = isinstance(source, pd.DataFrame)
        return cls(table, ids, labelled, is_array=not labelled)

    def unnamed_columns(self, count: int) -> list[str]:
        """An array's columns, which go by position and must be `count`; none for other tables."""
        columns = list(self.table.cells) if self.is_array else []
        if self.is_array and len(columns) != count:
            raise InputError(f"The array has {len(columns)} columns, but the fit has {count}.")
        return columns

    def exactly(self, names: list[str]) -> list[str]:
        """`names` as the table spells them, once it is sure that each names just one column."""
        names = [cell_text(name) for name in names]  # a saved fit may spell an accent otherwise
        path, count = self.table.path, Counter(self.table.header)
        if lacking := [name for name in names if not count[name]]:
            raise InputError(
                f"{path} lacks {len(lacking)} of the fit's {len(names)} columns: "
                f"{name_a_few(lacking)}."
            )
        if repeated := [name for name in names if count[name] > 1]:
            raise InputError(f"{path} has several columns named {name_a_few(repeated)}.")
        return names

    def columns_of(self, given: Any, role: str) -> Table:
        """The columns that `given` names, or its own values in the order of these rows."""
        if np.ndim(given) == 0:
            return self._named([given])
        several = role == "covariate" and isinstance(given, list | tuple)
        if several and all(isinstance(name, str) for name in given):
            return self._named(given)
        frame = pd.DataFrame(given)
        if frame.columns.inferred_type != "string":  # or they could pass for numbered predictors
            frame.columns = [role + f" {i}" * (frame.shape[1] > 1) for i in frame.columns]
        if role != "covariate" and frame.shape[1] != 1:
            raise InputError(f"The {role} must be one column, not {frame.shape[1]}.")
        if isinstance(given, pd.Series | pd.DataFrame):
            frame = self._in_row_order(frame, role)
        if len(frame) != len(self.ids):
            raise InputError(f"The {role} has {len(frame)} values for {len(self.ids)} samples.")
        return Table.from_frame(frame.reset_index(drop=True), f"The {role}", keep_floats=True)

    def _named(self, names: Iterable[Any]) -> Table:
        found = dict.fromkeys(self.table.column(cell_text(name)) for name in names)
        return self.table.part(columns=[self.table.cells.columns.get_loc(name) for name in found])

    def _in_row_order(self, frame: pd.DataFrame, role: str) -> pd.DataFrame:
        index = text_index(frame)
        if not self.has_ids or index.equals(self.ids):
            return frame
        if index.is_unique and self.ids.isin(index).all():
            return frame.iloc[index.get_indexer(self.ids)]
        if frame.index.equals(pd.RangeIndex(len(frame))):
            return frame
        lacking = self.ids[~self.ids.isin(index[~index.duplicated(keep=False)])]
        raise InputError(f"The {role} has no row, or several, for {name_a_few(lacking)}.")


def complete_numbers(table: Table, columns: Sequence[str]) -> np.ndarray:
    """(rows, columns) floats, of which none may be missing."""
    values = table.numbers(columns)
    if len(gaps := np.argwhere(np.isnan(values))):
        place = table.place(table.cells.index[gaps[0, 0]], columns[gaps[0, 1]])
        raise InputError(
            f"{place}: the value is missing ({len(gaps):,} in all). "
            "Fill them in, or remove their rows or columns."
        )
    return values


def label_columns(table: Table) -> list[str]:
    """The columns that name or number the rows, the IDs first. They are never predictors."""
    header = table.header
    ids, index = (
        list(compress(range(len(header)), map(name.fullmatch, header)))
        for name in (_ID_NAME, _INDEX_NAME)
    )
    index = [place for place in index if header[place] != "X" or _counts_rows(table, place)]
    return list(table.cells.columns[ids + index])


def _counts_rows(table: Table, place: int) -> bool:
    cells = table.text(table.cells.columns[place])
    return place == 0 and cells.is_unique and all(map(str.isdigit, cells))


def _ids(table: Table) -> tuple[pd.Index, bool]:
    for column in label_columns(table):
        if labels(table, column).notna().all():
            return pd.Index(table.text(column).to_numpy(), dtype=object), True
    return pd.Index([f"{table.row_word} {row}" for row in table.cells.index], dtype=object), False
