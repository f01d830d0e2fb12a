"""Where the chromosomes of a genome plot lie, and the marks on their rulers."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsgmrf_genomics.report.drawing import multiples, round_step

_CHROMOSOMES_PER_ROW, _REGIONS_PER_ROW = 15, 20
# Sizes in inches.
ROW_WIDTH, _LETTER_WIDTH, _DIGIT, _MARK_SPACING, _GAP = 8.85, 0.085, 0.063, 0.36, 0.12


class Panel(NamedTuple):
    """Where a chromosome lies in its row: x = position + shift, from `first` to `last`."""

    chrom: str
    first: float
    last: float
    shift: float


def lay_out(extents: pd.DataFrame, n_regions: int) -> tuple[list[list[Panel]], float]:
    """Rows of about equal length, and the width of the longest. `extents` has `min, max`."""
    needed = max(len(extents) / _CHROMOSOMES_PER_ROW, n_regions / _REGIONS_PER_ROW)
    n_rows = min(math.ceil(needed), len(extents))
    spans = (extents["max"] - extents["min"]).to_numpy()
    per_inch = (spans.sum() or 1.0) / n_rows / ROW_WIDTH
    # A very short chromosome still needs room for its name.
    names = np.array([len(name) for name in extents.index]) * _LETTER_WIDTH
    slots = np.maximum(spans, names * per_inch) + _GAP * per_inch
    row_of = ((slots.cumsum() - slots / 2) / slots.sum() * n_rows).astype(int)
    rows, width = [], 0.0
    for row in np.unique(row_of):
        members = extents[row_of == row]
        edges = slots[row_of == row].cumsum()
        shifts = edges - slots[row_of == row] / 2 - members.to_numpy().mean(axis=1)
        rows.append(list(map(Panel, members.index, members["min"], members["max"], shifts)))
        width = max(width, edges[-1])
    return rows, width


def ruler_marks(panels: list[Panel], width: float) -> list[tuple[float, str]]:
    """Round positions on each chromosome of a row: their x and their text."""
    step = round_step(width, int(ROW_WIDTH / _MARK_SPACING))
    per_digit = _DIGIT * width / ROW_WIDTH
    marks: list[tuple[float, str]] = []
    for panel in panels:
        inside = multiples(step, panel.first, panel.last)
        for position in inside if len(inside) else [panel.first]:
            x, label = position + panel.shift, format(position, "g" if len(inside) else ".3g")
            # Leave out a chromosome's last number where it would run into the next one's first.
            if marks and x - marks[-1][0] < (len(label + marks[-1][1]) / 2 + 1) * per_digit:
                marks.pop()
            marks.append((x, label))
    return marks
