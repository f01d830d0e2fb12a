"""From cells of text to numbers, with either decimal mark."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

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
# A line that is a number with this decimal mark and not with the other.
_PROOF = {
    mark: re.compile(rf"^(?={_number_pattern(mark)}$)(?!{_number_pattern(other)}$)", re.M)
    for mark, other in _OTHER_MARK.items()
}
_PLAINLY_GROUPED = re.compile(r"\.\d{3}[.,]")
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + _GROUP_SPACES, ""))
    for mark, other in _OTHER_MARK.items()
}


class BadNumber(Exception):
    """The cell at a flat ``position`` cannot be read, for a ``reason`` that follows its value."""

    def __init__(self, position: int, reason: str) -> None:
        self.position, self.reason = position, reason


def is_missing(cells: np.ndarray) -> np.ndarray:
    """Which cells hold one of the usual tokens for a missing value."""
    flat = pd.Series(cells.ravel(), dtype=object)
    return flat.isin(MISSING_TOKENS).to_numpy(copy=True).reshape(cells.shape)


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def proven_marks(cells: np.ndarray) -> set[str]:
    """The decimal marks that some cell proves: '0,5' proves the comma, '1,234' proves nothing."""
    text = "\n".join(cells.ravel())
    # Only a comma or a repeated point can prove the comma; looking first spares a slow scan.
    possible = ".," if "," in text or _PLAINLY_GROUPED.search(text) else "." * ("." in text)
    return {mark for mark in possible if _PROOF[mark].search(text)}


def parse_numbers(cells: np.ndarray, marks_nearby: Callable[[], set[str]]) -> np.ndarray:
    """Floats in the shape of ``cells``, NaN where missing.

    ``marks_nearby`` gives the decimal marks proven elsewhere in the file. It is asked only when
    these cells do not settle the matter themselves.
    """
    flat = cells.ravel()
    present = np.flatnonzero(~is_missing(flat))
    filled = flat[present]
    text = "\n".join(filled)
    marks = (proven_marks(filled) or marks_nearby()) if "." in text or "," in text else set()
    # '1.234' beside '0,5' is as likely a stray decimal point as a thousand.
    if marks == {","} and "." in text and not _PLAINLY_GROUPED.search(text):
        marks = {".", ","}
    values = np.full(flat.shape, np.nan)
    plain = _parse_plain(text, marks)
    if plain is not None and len(plain) == len(filled):
        values[present] = plain
    else:
        values[present] = [_parse_cell(flat[i], marks, int(i)) for i in present]
    return values.reshape(cells.shape)


def _parse_plain(text: str, marks: set[str]) -> np.ndarray | None:
    """The fast path: a number a line, one decimal mark, no grouping. None for anything else."""
    mark = "," if marks == {","} else "."
    if _OTHER_MARK[mark] in text or "_" in text or len(marks) > 1:
        return None
    try:
        values = np.array(text.replace(mark, ".").split("\n"), dtype=float)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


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
