"""The one reader for tables: CSV, TSV, gzip and workbooks, as people save them."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.io.numbers import BadNumber, is_missing, parse_numbers, proven_marks
from hsgmrf_genomics.io.rows import Rows, cell_text, extent, read_rows
from hsgmrf_genomics.io.text import FilePath, read_text

__all__ = ["Table", "TableSource", "as_table", "is_missing", "read_table", "read_text"]

TableSource: TypeAlias = FilePath | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Table:
    """Cells of stripped text that remember where they came from.

    ``cells`` is indexed by 1-based line number. Its columns are unique: a repeated name becomes
    ``name.2`` and an empty one ``column 3``. ``header`` keeps the names as written.
    ``row_word`` is what messages call a row: "column" if the file lies the other way round.
    """

    cells: pd.DataFrame
    path: str
    header: tuple[str, ...] = ()
    row_word: str = "line"
    whole: "Table | None" = field(default=None, repr=False)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, label: str) -> "Table":
        """A DataFrame as a table. An index that is named or not of integers becomes a column."""
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            names = [name or "" for name in frame.index.names]
            frame = frame.reset_index(names=names, allow_duplicates=True)
        grid = np.frompyfunc(cell_text, 1, 1)(frame.to_numpy(dtype=object))
        grid[frame.isna().to_numpy(dtype=bool)] = ""
        header = [cell_text(name) for name in frame.columns]
        return cls.from_grid(grid, header, range(1, len(frame) + 1), label, "row")

    @classmethod
    def from_grid(
        cls, grid: np.ndarray, header: Sequence[str], rows: Iterable[int], path: str, row_word: str
    ) -> "Table":
        cells = pd.DataFrame(grid, index=list(rows), columns=_unique(header), dtype=object)
        return cls(cells, path, tuple(header), row_word)

    def find_column(self, *aliases: str) -> str | None:
        """The column with the first of these names, whatever its case, spaces and punctuation."""
        for alias in aliases:
            for spell in (str, str.casefold, _plain):
                wanted = spell(alias)
                found = [i for i, name in enumerate(self.header) if name and spell(name) == wanted]
                if len(found) > 1:
                    raise InputError(
                        f"{self.path} has {len(found)} columns named {alias!r}. Rename all but one."
                    )
                if found:
                    return str(self.cells.columns[found[0]])
        return None

    def column(self, *aliases: str) -> str:
        """The name of a column that must be there; see `find_column`."""
        name = self.find_column(*aliases)
        if name is None:
            raise InputError(
                f"{self.path} has no column named {' or '.join(map(repr, aliases))}. "
                f"Its columns are {name_a_few(self.cells.columns, 20)}."
            )
        return name

    def numbers(self, columns: str | int | Iterable[str | int]) -> np.ndarray:
        """Floats, NaN where missing: (rows,) for one column, (rows, columns) for a list."""
        if isinstance(columns, str | int):
            return self.numbers([columns])[:, 0]
        block = self.cells[list(columns)]
        try:
            return parse_numbers(block.to_numpy(), lambda: self._decimal_marks)
        except BadNumber as bad:
            row, column = divmod(bad.position, block.shape[1])
            place = self.place(block.index[row], block.columns[column])
            raise InputError(f"{place}: {block.iat[row, column]!r} {bad.reason}.") from None

    def part(
        self, rows: slice | list[int] = slice(None), columns: slice | list[int] = slice(None)
    ) -> "Table":
        """The rows and columns at these positions."""
        header = tuple(np.array(self.header, dtype=object)[columns]) if self.header else ()
        return replace(self, cells=self.cells.iloc[rows, columns], header=header, whole=self)

    def without(self, column: str | None) -> "Table":
        return self.part(columns=[i for i, name in enumerate(self.cells) if name != column])

    def place(self, row: object, column: object) -> str:
        """Where a cell is, to start a message with."""
        name = repr(column) if isinstance(column, str) else str(int(str(column)) + 1)
        column_word = "row" if self.row_word == "column" else "column"
        return f"{self.path}, {self.row_word} {row}, {column_word} {name}"

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return self.whole._decimal_marks if self.whole else proven_marks(self.cells.to_numpy())


def read_table(path: FilePath, header: bool = True) -> Table:
    """Read a table. Without a header its columns are numbered from 0."""
    rows, label = read_rows(path), str(path)
    _name_row_labels(rows)
    grid, lines = _rectangle(rows, label, header), list(rows)
    if not header:
        return Table(pd.DataFrame(grid, index=lines, dtype=object), label)
    return Table.from_grid(grid[1:], list(grid[0]), lines[1:], label, "line")


def as_table(source: TableSource, label: str) -> Table:
    """A file or a DataFrame as a table. Messages call a DataFrame by ``label``."""
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(source, label)
    return read_table(source)


def _name_row_labels(rows: Rows) -> None:
    """R's write.table leaves out the header's cell above the row names: put it back."""
    first, *body = rows.values()
    one_longer = bool(body) and all(len(row) == len(first) + 1 for row in body)
    if one_longer and any(row[-1] for row in body) and len({row[0] for row in body}) == len(body):
        first.insert(0, "")


def _rectangle(rows: Rows, label: str, header: bool) -> np.ndarray:
    first_line = next(iter(rows))
    extents = {line: extent(row) for line, row in rows.items()}
    width = max(extents.values())
    if header and width > (named := len(rows[first_line])):
        line = next(line for line in rows if extents[line] > named)
        raise InputError(
            f"{label}, line {line} has {extents[line]} cells, but the header on line {first_line} "
            f"has {named}. Look for a separator inside a value, or a title above the header."
        )
    if short := [line for line, row in rows.items() if len(row) < width]:
        message = (
            f"{label} has lines with fewer than {width} cells: {name_a_few(short)}. "
            "Their last cells were taken as empty."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    grid = np.full((len(rows), width), "", dtype=object)
    for cells, row in zip(grid, rows.values(), strict=True):
        cells[: len(row)] = row[:width]
    return grid


def _unique(header: Sequence[str]) -> list[str]:
    taken, copies = set(header), Counter[str]()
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


def _plain(name: str) -> str:
    return re.sub(r"[\s_.#()\[\]-]", "", name.casefold()) or name
