"""Write intervals as BED6, whose coordinates are 0-based and half-open."""

import re
from pathlib import Path
from urllib.parse import quote

import pandas as pd

_TOP_SCORE, _LONGEST_NAME = 1000, 255
# What would split a line, or make it a comment, a header or a spreadsheet's formula.
_NOT_TEXT = re.compile(r"""[\x00-\x1f\x7f]|^[=+\-@#" ]|^(?=track|browser).""", re.IGNORECASE)


def write_bed(intervals: pd.DataFrame, path: Path) -> None:
    """`intervals` has `chrom`, `start` and `end` (1-based, inclusive), `name`, and a `score` to 1.

    Lines are sorted by chromosome as text, then by start, as bedtools wants them.
    """
    rows = sorted(
        (
            _as_text(str(each.chrom)),
            max(int(each.start) - 1, 0),  # a map may put its first marker at 0
            int(each.end),
            _as_text(quote(each.name, safe=""))[:_LONGEST_NAME],
            round(_TOP_SCORE * each.score),
            ".",
        )
        for each in intervals.itertuples()
    )
    lines = ("\t".join(map(str, row)) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8", errors="replace", newline="\n")


def _as_text(field: str) -> str:
    return _NOT_TEXT.sub(lambda found: f"%{ord(found[0]):02X}", field)
