"""Write CSV that a spreadsheet will not run, and JSON that any parser reads."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any, TextIO

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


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
    path.write_text(text + "\n", encoding="utf-8", errors="replace")


def json_ready(value: Any) -> Any:
    """`value` in JSON's own types. A path loses its folders, as results are sent to others."""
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
