"""From a delimited file or a workbook to the rows of its table."""

import csv
import io
import warnings
from collections import Counter
from itertools import islice
from statistics import median_high

from hsgmrf_genomics.errors import DataWarning, InputError
from hsgmrf_genomics.io.text import FilePath, decode, read_bytes

Rows = dict[int, list[str]]
"""Stripped cells by 1-based line number."""

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# In order of preference: a comma may also be a decimal mark.
_SEPARATORS = "\t;,"
_LINES_SAMPLED = 40
_MOST_TITLE_CELLS = 4


def read_rows(path: FilePath) -> Rows:
    """The rows of a file, without empty rows, comments and the titles above the table."""
    content, label = read_bytes(path), str(path)
    if content.startswith(_WORKBOOK_SIGNATURES):
        rows = _workbook_rows(content, label)
    else:
        rows = _delimited_rows(decode(content, label), label)
    rows = {line: row for line, row in rows.items() if any(row)}
    if not rows:
        raise InputError(f"{label} is empty.")
    return _without_remarks(_without_margin(rows))


def cell_text(value: object) -> str:
    """A typed value as a text file would hold it, so that the ID 7.0 is the ID 7."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def extent(row: list[str]) -> int:
    """The number of cells up to the last filled one."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1]), 0)


def _workbook_rows(content: bytes, label: str) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.height]
    except CalamineError as error:
        raise InputError(f"{label} is not a table or a readable workbook: {error}.") from error
    if len(sheets) > 1:
        message = f"{label} has {len(sheets)} sheets. Only {sheets[0].name!r} was read."
        warnings.warn(message, DataWarning, stacklevel=2)
    values = sheets[0].to_python(skip_empty_area=False) if sheets else []
    return {line: [cell_text(value) for value in row] for line, row in enumerate(values, 1)}


def _delimited_rows(text: str, label: str) -> Rows:
    lines = text.split("\n")
    rows: Rows = {}
    line = 1
    try:
        separator = _find_separator(lines)
        reader = csv.reader(
            (f"{each.strip() if separator == ' ' else each}\n" for each in lines),
            delimiter=separator,
            skipinitialspace=True,
        )
        for row in reader:
            if reader.line_num == len(lines) and row and row[-1].endswith("\n"):
                raise csv.Error("a quotation mark is never closed")
            rows[line] = list(map(str.strip, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{label}, line {line}: {error}.") from error
    return rows


def _find_separator(lines: list[str]) -> str:
    filled = (line for line in lines if line.strip() and not line.startswith("# "))
    # A slice of a line is enough to see, and stays below the csv module's limit for one cell.
    sample = [line[:100_000] for line in islice(filled, _LINES_SAMPLED)]
    scores = {separator: _regularity(sample, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    spaced = _regularity([line.strip() for line in sample], " ")
    # Spaces also occur inside values, so every line but R's short header must have the same width.
    return " " if not scores[best] and spaced >= max(2 * len(sample) - 1, 1) else best


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines the separator splits, plus how many it splits into the commonest width."""
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total() + max(widths.values(), default=0)


def _without_margin(rows: Rows) -> Rows:
    """Drop the empty columns to the left of a table that does not start in cell A1."""
    margin = min(next(i for i, cell in enumerate(row) if cell) for row in rows.values())
    return {line: row[margin:] for line, row in rows.items()} if margin else rows


def _without_remarks(rows: Rows) -> Rows:
    extents = {line: extent(row) for line, row in rows.items()}
    usual = median_high(extents.values())

    def is_comment(line: int) -> bool:
        # A full row may start with '#' too: '#chrom', '#N/A', or the ID '#12'.
        return rows[line][0].startswith("#") and (
            len(rows[line]) < usual or extents[line] == 1 < usual
        )

    def is_title(line: int) -> bool:
        few_cells = extents[line] <= min(usual / 2, _MOST_TITLE_CELLS)
        stands_apart = line + 1 not in rows and extents[line] <= min(usual - 1, _MOST_TITLE_CELLS)
        return few_cells or stands_apart

    lines = [line for line in rows if not is_comment(line)]
    first = next(line for line in lines if not is_title(line))
    return {line: rows[line] for line in lines if line >= first}
