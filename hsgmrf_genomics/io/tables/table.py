"""The one reader for tables: CSV, TSV, gzip, workbooks and R's files, as people save them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.rdata import is_r_file, read_r_table
from hsgmrf_genomics.io.tables.grid import (
    cell_text,
    floats_and_text,
    read_grid,
    text_grid,
    with_index_as_columns,
)
from hsgmrf_genomics.io.tables.numbers import (
    BadNumber,
    is_missing,
    measurements,
    parse_numbers,
    proven_marks,
)
from hsgmrf_genomics.io.tables.surroundings import table_within
from hsgmrf_genomics.io.text import FilePath

_PUNCTUATION = re.compile(r"[\s_.#()\[\]-]")
TableSource: TypeAlias = FilePath | pd.DataFrame


def distinct_names(header: Sequence[str]) -> list[str]:
    """A second `name` becomes `name.2`, and an empty third name `column 3`."""
    taken, copies = set(header), Counter[str]()
    if len(taken - {""}) == len(header):
        return list(header)
    names = []
    for number, written in enumerate(header, 1):
        name = stem = written or f"column {number}"
        copies[written] += 1
        if not written or copies[written] > 1:
            suffix = 1
            while name in taken:
                suffix += 1
                name = f"{stem}.{suffix}"
            taken.add(name)
        names.append(name)
    return names


def spellings(names: Sequence[str]) -> list[list[str]]:
    """The names as written, without case, and also without spaces and punctuation."""
    folded = list(map(partial(unicodedata.normalize, "NFC"), map(str.casefold, names)))
    plain = map(partial(_PUNCTUATION.sub, ""), folded)
    return [list(names), folded, [bare or name for bare, name in zip(plain, folded, strict=True)]]


@dataclass(frozen=True, eq=False)
class Table:
    """Cells of stripped text that remember where they came from.

    ``cells`` is indexed by 1-based line number. Its columns are unique: a repeated name becomes
    ``name.2`` and an empty one ``column 3``. ``header`` keeps the names as written.
    ``row_word`` is what messages call a row: "column" if the file lies the other way round.
    ``notes`` say how it was matched to another, and ``is_plink`` that PLINK's codes hold in it.
    ``skipped`` lists the file's titles, units and totals, as a result's ``dropped`` does.
    ``unnamed_trait`` is the column beside the IDs, if the file has no other and no header.

    With ``keep_floats``, a DataFrame's columns of numbers are not turned into text. Read such a
    table through `text`, `missing` and `numbers`, which treat both kinds of column alike.
    """

    cells: pd.DataFrame
    path: str
    header: tuple[str, ...] = ()
    row_word: str = "line"
    whole: "Table | None" = field(default=None, repr=False)
    notes: tuple[str, ...] = ()
    is_plink: bool = False
    skipped: Mapping[str, list[str]] = field(default_factory=dict)
    unnamed_trait: str | None = None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, label: str, keep_floats: bool = False) -> "Table":
        """A DataFrame as a table. An index that is named or not of integers becomes a column."""
        frame = with_index_as_columns(frame)
        header, rows = [cell_text(name) for name in frame.columns], range(1, len(frame) + 1)
        if not keep_floats:
            return cls.from_grid(text_grid(frame), header, rows, label, "row")
        cells = floats_and_text(frame)
        cells.index, cells.columns = pd.Index(rows), distinct_names(header)
        return cls(cells, label, tuple(header), "row")

    @classmethod
    def from_grid(
        cls, grid: np.ndarray, header: Sequence[str], rows: Iterable[int], path: str, row_word: str
    ) -> "Table":
        cells = pd.DataFrame(grid, pd.Index(rows), distinct_names(header), dtype=grid.dtype)
        return cls(cells, path, tuple(header), row_word)

    def with_header(self, turn: bool = False) -> "Table":
        """A table that has no header, named by its first row or, turned, by its first column."""
        grid, lines = self.cells.to_numpy(), self.cells.index
        if turn:
            grid, lines = grid.T, pd.RangeIndex(1, grid.shape[1] + 1)
        row_word = "column" if turn else "line"
        return self.with_cells(grid[1:], list(grid[0]), lines[1:], row_word)

    def with_names(self, header: Sequence[str]) -> "Table":
        """For a file without a header, whose first line was taken for one."""
        grid = np.vstack([np.array(self.header, dtype=object), self.cells])
        return self.with_cells(grid, header, [self.cells.index.min() - 1, *self.cells.index])

    def with_cells(
        self, grid: np.ndarray, header: Sequence[str], rows: Iterable[int], row_word: str = "line"
    ) -> "Table":
        """The same file, laid out otherwise."""
        table = self.from_grid(grid, header, rows, self.path, row_word)
        return replace(table, skipped=self.skipped)

    def find_column(self, *aliases: str) -> str | None:
        """The column with the first of these names, whatever its case, spaces and punctuation.

        Columns of one name go by `name.1`, `name.2` and so on.
        """
        for alias in aliases:
            stem, _, number = alias.rpartition(".")
            if stem and number.isdigit() and alias not in self.header:
                copies = [at for at, name in enumerate(self.header) if name == stem]
                if alias in self.cells:
                    return alias
                if number == "1" and len(copies) > 1:
                    return str(self.cells.columns[copies[0]])
            for (wanted,), names in zip(spellings([alias]), self._spellings, strict=True):
                count = names.count(wanted) if wanted else 0
                if count > 1:
                    found = self.cells.columns[np.array(names) == wanted]
                    is_copy = self.header.count(found[0]) > 1
                    raise InputError(
                        f"{self.path} has {count} columns named {alias!r}. Rename all but one, or "
                        f"ask for them as {name_a_few([found[0] + '.1' * is_copy, *found[1:]])}, "
                        "from left to right."
                    )
                if count:
                    return str(self.cells.columns[names.index(wanted)])
        return None

    def find_trait(self, name: str) -> str | None:
        """As `find_column`, but a file's only trait goes by any name if it has none."""
        is_numbered = re.fullmatch(r"pheno\d+", name)
        return self.find_column(name) or (None if is_numbered else self.unnamed_trait)

    def column(self, *aliases: str) -> str:
        """The name of a column that must be there; see `find_column`."""
        name = self.find_column(*aliases)
        if name is None:
            raise InputError(
                f"{self.path} has no column named {' or '.join(map(repr, aliases))}. "
                f"Its columns are {name_a_few(self.cells.columns, 20)}.{self._where_else(aliases)}"
            )
        return name

    def numbers(self, columns: str | int | Iterable[str | int]) -> np.ndarray:
        """Floats, NaN where missing: (rows,) for one column, (rows, columns) for a list."""
        if isinstance(columns, str | int):
            cells = self.cells[columns]
            if cells.dtype == float:
                return cells.to_numpy(copy=True)
            return self._parsed(cells.to_frame())[:, 0]
        return _by_kind(self.cells[list(columns)], float, np.asarray, self._parsed)

    def missing(self, columns: Iterable[str]) -> np.ndarray:
        """(rows, columns) truth values."""
        block = self.cells[list(columns)]
        return _by_kind(block, bool, np.isnan, lambda text: is_missing(text.to_numpy()))

    def text(self, column: str) -> pd.Series:
        cells = self.cells[column]
        if cells.dtype != float:
            return cells
        return pd.Series(text_grid(cells.to_frame())[:, 0], cells.index, object, column)

    def part(
        self, rows: slice | list[int] = slice(None), columns: slice | list[int] = slice(None)
    ) -> "Table":
        """The rows and columns at these positions."""
        header = tuple(np.array(self.header, dtype=object)[columns]) if self.header else ()
        return replace(self, cells=self.cells.iloc[rows, columns], header=header, whole=self)

    def only(self, columns: Iterable[str]) -> "Table":
        return self.part(columns=self.cells.columns.get_indexer(list(columns)).tolist())

    def without(self, *columns: str | None) -> "Table":
        return self.part(columns=np.flatnonzero(~self.cells.columns.isin(columns)).tolist())

    def detached(self) -> "Table":
        """It reads '1,234' as its whole file does, without keeping that file in memory."""
        proof = pd.DataFrame([f"0{mark}5" for mark in sorted(self.decimal_marks)], dtype=object)
        return replace(self, whole=Table(proof, self.path))

    def with_floats(self) -> "Table":
        """Columns of measurements as floats, in an eighth of the memory of their text."""
        table, columns = self.detached(), {}
        is_text = (self.cells.dtypes != np.float64).to_numpy()
        texts = self.cells.loc[:, is_text]
        for name, column in zip(texts.columns, texts.to_numpy().T, strict=True):
            values = measurements(column, table.decimal_marks)
            columns[name] = pd.Series(column.copy(), dtype=object) if values is None else values
        floats = self.cells.loc[:, ~is_text]
        columns |= zip(floats.columns, floats.to_numpy().T, strict=True)
        cells = pd.DataFrame(columns, range(len(self.cells)))[self.cells.columns]
        return replace(table, cells=cells.set_axis(self.cells.index))

    def place(self, row: object, column: object) -> str:
        """Where a cell is, to start a message with."""
        name = repr(column) if isinstance(column, str) else str(int(str(column)) + 1)
        column_word = "row" if self.row_word == "column" else "column"
        return f"{self.path}, {self.row_word} {row}, {column_word} {name}"

    def _parsed(self, block: pd.DataFrame) -> np.ndarray:
        try:
            return parse_numbers(block.to_numpy(), lambda: self.decimal_marks)
        except BadNumber as bad:
            row, column = divmod(bad.position, block.shape[1])
            place = self.place(block.index[row], block.columns[column])
            cell = block.iat[row, column]
            may_be_unit = row == 0 and self.row_word == "line" and cell[:1].isalpha()
            hint = " If the line holds units, put them in brackets." * may_be_unit
            raise InputError(f"{place}: {cell!r} {bad.reason}.{hint}") from None

    def _where_else(self, names: Sequence[str]) -> str:
        if self.cells.iloc[:1].isin(names).any(axis=None):
            return " The name is in the row below these. Keep one row of names."
        if self.cells.iloc[:, :1].isin(names).any(axis=None):
            return " A row has that name. Turn the table, so that the row is a column."
        return ""

    @cached_property
    def _spellings(self) -> list[list[str]]:
        return spellings(self.header)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those that some cell of the whole table proves."""
        if self.whole:
            return self.whole.decimal_marks
        has_fractions = (self.cells.select_dtypes(float).to_numpy() % 1 > 0).any()
        marks = proven_marks(self.cells.select_dtypes(exclude=float).to_numpy())
        return marks | {"."} if has_fractions else marks


def read_table(
    path: FilePath, header: bool = True, keep: Callable[[str], bool] = lambda _: False
) -> Table:
    """Read a table. Without a header its columns are numbered from 0.

    `keep` says that a last row with this name, such as 'total', is a trait and not a sum.
    """
    label = str(path)
    if header and is_r_file(path):
        return Table.from_frame(read_r_table(path), label)
    grid, skipped = table_within(read_grid(path), label, header, keep)
    raw = Table(pd.DataFrame(grid.cells, index=grid.lines, dtype=object), label, skipped=skipped)
    return raw.with_header() if header else raw


def as_table(source: TableSource | Table, label: str, keep_floats: bool = False) -> Table:
    """A file or a DataFrame as a table. Messages call a DataFrame by ``label``."""
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(source, label, keep_floats)
    return source if isinstance(source, Table) else read_table(source)


def skipped_lines(*read: object) -> dict[str, list[str]]:
    """What the readers of these tables and DataFrames left out, by reason. Others have none."""
    found: dict[str, list[str]] = {}
    for each in read:
        if isinstance(each, Table):
            found |= each.skipped
        elif isinstance(each, pd.DataFrame):
            found |= each.attrs.get("skipped", {})
    return found


def with_skipped(frame: pd.DataFrame, skipped: Mapping[str, list[str]]) -> pd.DataFrame:
    """`frame`, for a reader to return: its `attrs` hold the lines that were left out, if any."""
    if skipped:
        frame.attrs["skipped"] = dict(skipped)
    return frame


def _by_kind(
    block: pd.DataFrame,
    dtype: type,
    of_floats: Callable[[np.ndarray], np.ndarray],
    of_text: Callable[[pd.DataFrame], np.ndarray],
) -> np.ndarray:
    """One array from a function of the columns of floats, and another of those of text."""
    is_float = (block.dtypes == np.float64).to_numpy()
    if not is_float.any():
        return of_text(block)
    values = np.empty(block.shape, dtype)
    values[:, is_float] = of_floats(block.iloc[:, is_float].to_numpy())
    if not is_float.all():
        values[:, ~is_float] = of_text(block.iloc[:, ~is_float])
    return values
