"""Telling a table from what people write around it: titles, comments, units and totals."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.io.tables.grid import Grid
from hsgmrf_genomics.io.tables.numbers import MISSING_TOKENS, is_number, mostly_numbers

_MOST_TITLE_CELLS = 4
_ROWS_SAMPLED = 10
# A list, not any text, because the chromosomes of a cross lie in the same place.
_MEASURE = (
    r"(?:[kMmcdµμunp]?(?:g|m|[lL]|mol|M|s|b|bp|J|Pa|Hz|V)|(?i:h|hr|hour|d|day|min|wk|week|month|yr"
    r"|year|t|ha|lb|in|ft|ppm|ppb|a\.?u\.?|abs|%|‰|°[CF]?|deg|°?brix|count|score|plant|unit)s?)"
    r"\^?(?:-?[123]|[²³])?"
)
_UNIT = re.compile(rf"|[-–—]|\(.*\)|\[.*\]|(?:1/)?{_MEASURE}(?:[ /·*]{_MEASURE})*")
_TOTAL = re.compile(
    r"(?:(?:grand|overall|column) )?(?:total|sum|mean|average|avg|median)s?:?"
    r"|summe|gesamt|mittelwert|moyenne|somme|promedio",
    re.I,
)
# These are also names of genes, so they count only beside a total.
_STATISTIC = re.compile(r"min(?:imum)?|max(?:imum)?|n|count|s[de]m?|st\.? ?de?v\.?|var|cv", re.I)


def table_within(
    grid: Grid, label: str, header: bool, keep: Callable[[str], bool]
) -> tuple[Grid, dict[str, list[str]]]:
    """The table alone, and the lines around it by reason; see `read_table`.

    With `header`, no row may be longer than the first.
    """
    grid, skipped = _without_remarks(_without_blanks(grid, label), label)
    if _has_group_names(grid):
        skipped |= _report(label, grid.only(slice(1)), "a row of group names above the header")
        grid.cells[1] = np.where(grid.cells[1] == "", grid.cells[0], grid.cells[1])
        grid.widths[1] = grid.widths[:2].max()
        grid = grid.only(slice(1, None))
    if len(grid.lines) > 2 and _is_tassel_types(grid):
        grid = grid.only(slice(1, None))
    if _has_units(grid):
        skipped |= _report(label, grid.only(slice(1, 2)), "units")
        grid = grid.only(np.arange(len(grid.lines)) != 1)
    if count := _count_totals(grid, keep):
        skipped |= _report(label, grid.only(slice(-count, None)), "totals or means")
        grid = grid.only(slice(-count))
    return _rectangle(_with_row_labels_named(grid), label, header), skipped


def _report(label: str, rows: Grid, what: str) -> dict[str, list[str]]:
    starts = [next(filter(None, row))[:40] for row in rows.cells]
    skipped = [f"line {line}: {start}" for line, start in zip(rows.lines, starts, strict=True)]
    lines = ", ".join(map(str, rows.lines[:5]))
    word = "line" if len(rows.lines) == 1 else "lines"
    message = f"{label}: left out {word} {lines} ({name_a_few(starts)}) as {what}."
    warnings.warn(message, DataWarning, stacklevel=2)
    return {f"{what} in {Path(label).name}": skipped}


def _extents(grid: Grid) -> np.ndarray:
    """The number of cells up to the last filled one, in rows that have one."""
    extents = grid.widths.copy()
    unsure = ~grid.cells[np.arange(len(extents)), extents - 1].astype(bool)
    extents[unsure] = grid.cells.shape[1] - (grid.cells[unsure, ::-1] != "").argmax(axis=1)
    return extents


def _without_blanks(grid: Grid, label: str) -> Grid:
    """Drop empty rows, and the columns to the left of a table that does not start in cell A1."""
    filled = grid.cells != ""
    if not filled.any():
        raise InputError(f"{label} is empty.")
    margin, kept = filled.any(axis=0).argmax(), filled.any(axis=1)
    grid = Grid(grid.cells[:, margin:], grid.lines, grid.widths - margin)
    return grid if kept.all() else grid.only(kept)


def _without_remarks(grid: Grid, label: str) -> tuple[Grid, dict[str, list[str]]]:
    extents = _extents(grid)
    usual = np.sort(extents)[len(extents) // 2]
    # A full row may start with '#' too: '#chrom', '#N/A', or the ID '#12'.
    short = (grid.widths < usual) | ((extents == 1) & (usual > 1))
    comment = short & np.isin(grid.cells[:, 0].astype("U1"), ["#", "`"])
    stands_apart = np.append(np.diff(grid.lines) > 1, True)
    title = extents <= np.where(stands_apart, usual - 1, usual / 2).clip(max=_MOST_TITLE_CELLS)
    above = np.arange(len(extents)) < np.argmin(comment | title)
    titles, remark = above & ~comment, above | comment
    skipped = _report(label, grid.only(titles), "a title") if titles.any() else {}
    return _without_blanks(grid.only(~remark), label) if remark.any() else grid, skipped


def _lies_above_numbers(grid: Grid) -> bool:
    """Whether some filled cell of the second row heads a column of numbers."""
    below = grid.cells[2 : 2 + _ROWS_SAMPLED, grid.cells[1] != ""]
    return any(map(mostly_numbers, below.T))


def _has_group_names(grid: Grid) -> bool:
    """Whether a row with gaps, such as merged cells leave, lies above the row of names."""
    # R's header without a cell above the row names has no gap, though it is padded with one.
    if len(grid.lines) < 3 or grid.widths[0] + 1 == grid.widths[1]:
        return False
    upper, lower = grid.cells[:2, : _extents(grid.only(slice(_ROWS_SAMPLED))).max()]
    gaps = np.flatnonzero(upper[1:] == "") + 1
    if not len(gaps) or any(map(is_number, upper)):
        return False
    names = np.where(lower == "", upper, lower)[1:]
    if len(set(names) - MISSING_TOKENS) < len(names):
        return False
    names_numbers = not any(map(is_number, lower)) and _lies_above_numbers(grid)
    return names_numbers or 2 * len(gaps) > len(upper)


def _is_tassel_types(grid: Grid) -> bool:
    """TASSEL states each column's type above its name."""
    types, names = grid.cells[:2]
    is_typed = types[0] == "taxa" and set(types[1:]) <= {"data", "covariate", "factor"}
    return is_typed and not any(map(is_number, names)) and _lies_above_numbers(grid)


def _has_units(grid: Grid) -> bool:
    has_rows = len(grid.lines) > 2
    return has_rows and all(map(_UNIT.fullmatch, grid.cells[1])) and _lies_above_numbers(grid)


def _count_totals(grid: Grid, keep: Callable[[str], bool]) -> int:
    """The number of last rows that are a word such as 'Total' or 'Mean', and then numbers."""
    words = []
    for row in grid.cells[:1:-1]:
        cells = filter(None, row)
        word = next(cells)
        if keep(word) or not (_TOTAL.fullmatch(word) or _STATISTIC.fullmatch(word)):
            break
        # A spreadsheet puts an error under a column of text.
        if not all(is_number(cell) or cell[0] == "#" for cell in set(cells) - MISSING_TOKENS):
            break
        words.append(word)
    return len(words) if any(map(_TOTAL.fullmatch, words)) else 0


def _with_row_labels_named(grid: Grid) -> Grid:
    """R's write.table leaves out the header's cell above the row names: put it back."""
    cells, lines, widths = grid
    one_longer = len(lines) > 1 and (widths[1:] == widths[0] + 1).all()
    if one_longer and any(cells[1:, widths[0]]) and len(set(cells[1:, 0])) == len(lines) - 1:
        cells[0] = np.roll(cells[0], 1)
        widths[0] += 1
    return grid


def _rectangle(grid: Grid, label: str, header: bool) -> Grid:
    cells, lines, widths = grid
    extents = _extents(grid)
    width = extents.max()
    if header and width > widths[0]:
        row = (extents > widths[0]).argmax()
        raise InputError(
            f"{label}, line {lines[row]} has {extents[row]} cells, but the header on line "
            f"{lines[0]} has {widths[0]}. Look for a separator inside a value, or a title above "
            "the header."
        )
    if len(short := lines[widths < width]):
        message = (
            f"{label} has lines with fewer than {width} cells: {name_a_few(short)}. "
            "Their last cells were taken as empty."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    return Grid(cells[:, :width], lines, widths)
