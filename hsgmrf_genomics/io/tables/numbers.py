"""From cells of text to numbers, with either decimal mark."""

import re
from collections.abc import Callable
from itertools import islice, repeat
from operator import methodcaller

import numpy as np

# "none" is not among them: it is a common name for a control group.
_MISSING_WORDS = ["na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "missing"]
MISSING_TOKENS = frozenset(
    ["", "-", "--", "–", "—", ".", "_", "?", "NaN"]
    + [spell(word) for word in _MISSING_WORDS for spell in (str.lower, str.upper, str.title)]
)

_OTHER_MARK = {".": ",", ",": "."}
_GROUP_SPACES = " '’\u00a0\u202f\u2009"


def _number_pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}{_GROUP_SPACES}]\d{{3}})+"
    return rf"[-+−]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


_NUMBER = {mark: re.compile(_number_pattern(mark), re.ASCII) for mark in ".,"}
_ANY_NUMBER = re.compile("|".join(map(_number_pattern, ".,")), re.ASCII)
# A line that is a number with this decimal mark and not with the other.
_PROOF = {
    mark: re.compile(rf"^(?={_number_pattern(mark)}$)(?!{_number_pattern(other)}$)", re.M)
    for mark, other in _OTHER_MARK.items()
}
_PLAINLY_GROUPED = re.compile(r"\.\d{3}[.,]")
_LEADING_ZERO = re.compile(r"^0\d", re.M)
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + _GROUP_SPACES, ""))
    for mark, other in _OTHER_MARK.items()
}


class BadNumber(Exception):
    """The cell at a flat ``position`` cannot be read, for a ``reason`` that follows its value."""

    def __init__(self, position: int, reason: str) -> None:
        self.position, self.reason = position, reason


def is_missing(cells: np.ndarray) -> np.ndarray:
    """Which cells hold one of the usual tokens for a missing value, or among floats, NaN."""
    if cells.dtype == float:
        return np.isnan(cells)
    found = map(MISSING_TOKENS.__contains__, cells.ravel().tolist())
    return np.fromiter(found, bool, cells.size).reshape(cells.shape)


def is_number(cell: str) -> bool:
    return bool(_ANY_NUMBER.fullmatch(cell))


def count_numbers(cells: np.ndarray, enough: int | None = None) -> int:
    """How many cells of a column hold numbers. The count may stop at `enough`."""
    if cells.dtype == float:
        return int((~np.isnan(cells)).sum())
    return len(list(islice(filter(_ANY_NUMBER.fullmatch, cells.tolist()), enough)))


def mostly_numbers(cells: np.ndarray) -> bool:
    """Whether over half of the cells that are not missing hold numbers."""
    majority = int((~is_missing(cells)).sum()) // 2 + 1
    return count_numbers(cells, majority) >= majority


def proven_marks(cells: np.ndarray) -> set[str]:
    """The decimal marks that some cell proves: '0,5' proves the comma, '1,234' proves nothing."""
    text = "\n".join(cells.ravel(order="K").tolist())
    # Only a comma or a repeated point can prove the comma; looking first spares a slow scan.
    possible = ".," if "," in text or _PLAINLY_GROUPED.search(text) else "." * ("." in text)
    return {mark for mark in possible if _PROOF[mark].search(text)}


def parse_numbers(cells: np.ndarray, marks_nearby: Callable[[], set[str]]) -> np.ndarray:
    """Floats in the shape of ``cells`` (rows, columns), NaN where missing.

    ``marks_nearby`` gives the decimal marks proven elsewhere in the file. It is asked only when
    these cells do not settle the matter themselves.
    """
    present = ~is_missing(cells)
    filled, values = cells[present], np.full(cells.shape, np.nan)
    text = "\n".join(filled.tolist())
    plain = _parse_plain(filled, text)
    if plain is None or not _is_settled(text):
        marks = _marks(cells, text, marks_nearby)
        if plain is None or not _agrees(marks, text):
            places = np.flatnonzero(present).tolist()
            plain = np.array(list(map(_parse_cell, filled, repeat(marks), places)))
    values[present] = plain
    return values


def measurements(column: np.ndarray, marks: set[str]) -> np.ndarray | None:
    """A column as floats. None if it holds words or labels such as 007, which floats would lose."""
    try:
        values = parse_numbers(column[:, None], lambda: marks)[:, 0]
    except BadNumber:
        return None
    present = ~np.isnan(values)
    texts, numbers = column[present].tolist(), values[present]
    is_exact = len(set(texts)) == len(np.unique(numbers)) and (np.abs(numbers) < 1e15).all()
    return values if is_exact and not _LEADING_ZERO.search("\n".join(texts)) else None


def _parse_plain(cells: np.ndarray, text: str) -> np.ndarray | None:
    """The fast path: one kind of mark, taken as decimal, and no grouping. None for the rest."""
    if "_" in text or ("," in text and "." in text) or not text.isascii():
        return None
    spelled = map(methodcaller("replace", ",", "."), cells) if "," in text else cells.tolist()
    try:
        values = np.fromiter(map(float, spelled), float, len(cells))
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _is_settled(text: str) -> bool:
    return all(_PROOF[mark].search(text) for mark in ".," if mark in text)


def _agrees(marks: set[str], text: str) -> bool:
    return marks == {","} if "," in text else marks <= {"."}


def _marks(cells: np.ndarray, text: str, marks_nearby: Callable[[], set[str]]) -> set[str]:
    """The decimal marks that may hold. With both, a number such as '1.234' cannot be read."""
    marks = (proven_marks(cells) or marks_nearby()) if "." in text or "," in text else set()
    # '1.234' beside '0,5' is as likely a stray decimal point as a thousand.
    stray = marks == {","} and "." in text and not _PLAINLY_GROUPED.search(text)
    return {".", ","} if stray or (not marks and any(map(_may_be_thousands, cells.T))) else marks


def _may_be_thousands(column: np.ndarray) -> bool:
    """'1.234' beside '950', where nothing shows a decimal point."""
    text = "\n".join(column)
    return all(re.search(rf"^-?{form}$", text, re.M) for form in (r"\d{3}", r"\d+\.\d{3}"))


def _parse_cell(cell: str, marks: set[str], position: int) -> float:
    readings = {
        mark: float(cell.translate(_TO_PYTHON[mark]))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(cell)
    }
    if not readings or not np.isfinite(list(readings.values())).all():
        raise BadNumber(position, "is not a number. Correct it, or write NA if it is missing")
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if len(marks) == 1:
        return readings[next(iter(marks))]
    if not marks and "." in cell:
        return readings["."]
    low, high = sorted(readings.values(), key=abs)
    raise BadNumber(
        position,
        f"could be {low:g} or {high:g}. "
        "Save the file with decimal points and without thousands separators",
    )
