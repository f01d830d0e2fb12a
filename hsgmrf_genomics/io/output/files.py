"""Write one file whole: CSV that a spreadsheet will not run, strict JSON, and BED."""

import json
import math
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any, TextIO
from urllib.parse import quote

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

_TOP_SCORE, _LONGEST_NAME = 1000, 255
# What would split a line, or make it a comment, a header or a spreadsheet's formula.
_NOT_TEXT = re.compile(r"""[\x00-\x1f\x7f]|^[=+\-@#" ]|^(?=track|browser).""", re.IGNORECASE)


@contextmanager
def replacing_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has ended without an error.

    The temporary path keeps the suffix, from which many writers choose the format.
    """
    target = Path(path).expanduser()
    draft = target.with_name(f".hsgmrf-draft-{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    try:
        yield draft
        flush_to_disk(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    """Wait for the file's bytes, so that a full disk shows before anything is replaced."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def write_csv(frame: pd.DataFrame, path: Path | TextIO) -> None:
    """Write `frame`, with an apostrophe before any text that a spreadsheet takes for a formula."""
    safe = frame.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    for column in safe.select_dtypes("bool"):  # R reads "True" as text
        safe[column] = safe[column].map({True: "TRUE", False: "FALSE"})
    safe.to_csv(path, index=False)


def write_json(content: Mapping[str, Any], path: Path) -> None:
    """Write strict JSON, in which NaN and infinity are null."""
    text = json.dumps(json_ready(content), indent=2, ensure_ascii=False, allow_nan=False)
    # A file's name may hold bytes that are no characters. JSON reads their escapes back.
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def json_ready(value: Any) -> Any:
    """`value` in JSON's own types. A path loses its folders, as results are sent to others."""
    if type(value) in (str, int, bool):  # most are, and the checks below are slow
        return value
    if type(value) is float:
        return value if math.isfinite(value) else None
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.name if isinstance(value, PurePath) else value


def _as_text(cell: Any) -> Any:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def write_bed(intervals: pd.DataFrame, path: Path) -> None:
    """`intervals` has `chrom`, `start` and `end` (1-based, inclusive), `name`, and a `score` to 1.

    Lines are sorted by chromosome as text, then by start, as bedtools wants them.
    """
    rows = sorted(
        (
            _as_bed_text(str(each.chrom)),
            max(int(each.start) - 1, 0),  # a map may put its first marker at 0
            int(each.end),
            _as_bed_text(quote(each.name, safe=""))[:_LONGEST_NAME],
            round(_TOP_SCORE * each.score),
            ".",
        )
        for each in intervals.itertuples()
    )
    lines = ("\t".join(map(str, row)) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8", newline="\n")


def _as_bed_text(field: str) -> str:
    return _NOT_TEXT.sub(lambda found: f"%{ord(found[0]):02X}", field)
