"""Plots along the genome: the layout of its chromosomes, and the evidence for one trait."""

import math
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsgmrf_genomics.report.drawing import (
    DARK,
    EFFECT,
    GREY,
    INTERVAL,
    LONGEST_TITLE,
    SCAN,
    Box,
    Drawing,
    multiples,
    round_step,
    shortened,
)

_FURTHER_TERMS = ("#c2185b", "#2e7d32", "#6a3d9a", "#00a6b6", "#8c564b", "#7f7f7f", "#b5a800")
# Sizes in inches.
WIDTH, LEFT, _ABOVE, _BELOW, _TITLE, _FOOT = 10.0, 0.95, 0.34, 0.48, 0.3, 0.22
_KEY_LINE, _FINEST_DETAIL = 0.2, 0.01
ROW_WIDTH, _LETTER_WIDTH, _DIGIT, _MARK_SPACING, _GAP = 8.85, 0.085, 0.063, 0.36, 0.12
_BETWEEN_TRACKS = 0.18
# So that a scan of noise looks low.
_LEAST_SCAN_TOP = 4
_KEY_COLUMNS, _LONGEST_TERM, _CHROMOSOMES_PER_ROW, _REGIONS_PER_ROW = 8, 14, 24, 20


class Panel(NamedTuple):
    """Where a chromosome lies in its row: x = position + shift, from `first` to `last`."""

    chrom: str
    first: float
    last: float
    shift: float


def plot_genome(
    effects: pd.DataFrame,
    regions: pd.DataFrame,
    *,
    title: str,
    ylabel: str,
    unit: str = "cM",
    scan: pd.Series | None = None,
    as_points: bool = False,
    least_top: float = 0,
) -> Drawing:
    """Draw a line and a band for the loci, in rows that share their scales.

    `effects` has `chrom, position, mean, lower, upper`, in rising position on each chromosome;
    `regions` has `region, chrom, start, end, peak`. If `effects` has a `term`, each gets a colour.
    A `scan` has a value for some rows of `effects`. It is drawn beneath them, under its name.
    The upper scale reaches at least `least_top`.
    """
    extents = effects.groupby("chrom", sort=False)["position"].agg(["min", "max"])
    needed = max(len(extents) / _CHROMOSOMES_PER_ROW, len(regions) / _REGIONS_PER_ROW)
    rows, width = lay_out(extents, min(math.ceil(needed), len(extents)))
    effects = effects.assign(term=effects.get("term", ""))
    colours = dict(zip(effects["term"].unique(), cycle((EFFECT, *_FURTHER_TERMS))))
    values = effects[["position", "mean", "lower", "upper"]].to_numpy(dtype=float)
    curves = effects.groupby(["chrom", "term"], sort=False).indices
    key_lines = math.ceil(len(colours) / _KEY_COLUMNS) if len(colours) > 1 else 0
    heading = _TITLE + key_lines * _KEY_LINE
    scales = {ylabel: np.append(values[:, 1:], least_top)}
    if scan is not None:
        scales[str(scan.name)] = np.append(scan, _LEAST_SCAN_TOP)
    inner = 2.7 if len(rows) == len(scales) == 1 else 1.5
    pitch = _ABOVE + len(scales) * (inner + _BETWEEN_TRACKS) - _BETWEEN_TRACKS + _BELOW
    drawing = Drawing(WIDTH, heading + len(rows) * pitch + _FOOT)
    for row, panels in enumerate(rows):
        top = drawing.height - heading - row * pitch - _ABOVE
        tracks = [
            _track(drawing, top - track * (inner + _BETWEEN_TRACKS), inner, width, *scale)
            for track, scale in enumerate(scales.items())
        ]
        tracks[0].lines(_spans(panels, 0), GREY, 0.5)
        for term, colour in colours.items():
            placed = [
                values[curves[panel.chrom, term]] + [panel.shift, 0, 0, 0]
                for panel in panels
                if (panel.chrom, term) in curves
            ]
            _draw_effects(tracks[0], placed, colour)
        if scan is not None:
            _draw_scan(tracks[1], panels, effects.loc[scan.index].assign(scan=scan), as_points)
        draw_regions(tracks, panels, regions)
        draw_ruler(tracks[-1], panels)
    page = name_the_plot(drawing, title, unit)
    if key_lines:
        draw_key(page, colours)
    return drawing


def name_the_plot(drawing: Drawing, title: str, unit: str) -> Box:
    page, middle = drawing.page(), drawing.width - WIDTH + LEFT + ROW_WIDTH / 2
    page.text(middle, drawing.height - 0.08, shortened(title, LONGEST_TITLE), size=12, va="top")
    page.text(middle, 0.04, f"Chromosome and position ({unit})", size=10, va="bottom")
    return page


def along_row(panels: list[Panel], chrom: pd.Series, positions: pd.DataFrame) -> np.ndarray:
    """The x of each column of `positions`, or NaN on another row's chromosomes."""
    shifts = chrom.map({panel.chrom: panel.shift for panel in panels}).to_numpy(float)
    return positions.to_numpy(float).T + shifts


def lay_out(extents: pd.DataFrame, n_rows: int) -> tuple[list[list[Panel]], float]:
    """Rows of about equal length, and the width of the longest. `extents` has `min, max`."""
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


def _ruler_marks(panels: list[Panel], width: float) -> list[tuple[float, str]]:
    """Round positions on each chromosome of a row: their x and their text."""
    step = round_step(width, int(ROW_WIDTH / _MARK_SPACING))
    per_digit = _DIGIT * width / ROW_WIDTH
    marks: list[tuple[float, str]] = []
    for panel in panels:
        inside = multiples(step, panel.first - step / 20, panel.last)
        for position in inside if len(inside) else [panel.first]:
            x, label = position + panel.shift, format(position, "g" if len(inside) else ".3g")
            # Leave out a chromosome's last number where it would run into the next one's first.
            if marks and x - marks[-1][0] < (len(label + marks[-1][1]) / 2 + 1) * per_digit:
                marks.pop()
            marks.append((x, label))
    return marks


def _track(
    drawing: Drawing, top: float, height: float, width: float, label: str, values: np.ndarray
) -> Box:
    """Its scale holds zero and the `values`."""
    low, high = values.min(initial=0), values.max(initial=0)
    margin = 0.05 * (high - low) or 1.0
    box = drawing.box(
        (LEFT, top - height, ROW_WIDTH, height), (0, width), (low - margin, high + margin)
    )
    box.y_scale(label, steps=6)
    return box


def _draw_scan(box: Box, panels: list[Panel], loci: pd.DataFrame, as_points: bool) -> None:
    rows, values = loci.groupby("chrom").indices, loci[["position", "scan"]].to_numpy(float)
    detail, lines = _FINEST_DETAIL * np.array([box.x_inch, box.y_inch]), []
    for panel, colour in zip(panels, cycle((SCAN, "#98a2ab"))):
        points = values[rows[panel.chrom]] + [panel.shift, 0]
        if as_points or points[0, 0] == points[-1, 0]:
            apart = np.unique((points // detail) @ [1, 1j], return_index=True)[1]
            box.dots(points[apart, 0], points[apart, 1], colour, 2.2)
        else:
            lines.append(_extremes(points[:, 0], points[:, 1], detail[0], [-1, 1]))
    box.lines(lines, SCAN, 1.1)


def _draw_effects(box: Box, curves: list[np.ndarray], colour: str) -> None:
    """Each curve has the columns x, mean, lower, upper."""
    band, opacity = (INTERVAL, 1.0) if colour == EFFECT else (colour, 0.2)
    means, outlines, lone, detail = [], [], [], _FINEST_DETAIL * box.x_inch
    for curve in curves:
        x, mean, lower, upper = curve.T
        if x[0] == x[-1]:
            lone.append(curve)
            continue
        means.append(_extremes(x, mean, detail, [-1, 1]))
        below, above = _extremes(x, lower, detail, [-1]), _extremes(x, upper, detail, [1])
        outlines.append(np.vstack([below, above[::-1]]))
    box.areas(outlines, band, opacity=opacity)
    box.lines(means, colour, 1.2)
    if lone:
        x, mean, lower, upper = np.vstack(lone).T
        box.boxes(x - 3 * detail, x + 3 * detail, lower, upper, band, opacity=opacity)
        box.dots(x, mean, colour, 4)


def _extremes(x: np.ndarray, y: np.ndarray, detail: float, sides: list[int]) -> np.ndarray:
    """The lowest (side -1) or highest (+1) point within each `detail` of x, and those at gaps."""
    column = (x // detail).astype(int)
    starts = np.flatnonzero(np.diff(column, prepend=column[0] - 1))
    gaps = np.flatnonzero(np.diff(column) > 1)
    peaks = [np.lexsort((-side * y, column))[starts] for side in sides]
    kept = np.unique(np.concatenate([[0, len(x) - 1], gaps, gaps + 1, *peaks]))
    return np.column_stack([x[kept], y[kept]])


def draw_key(page: Box, colours: dict[str, str]) -> None:
    """Beneath the title."""
    names = [shortened(name, _LONGEST_TERM) for name in colours]
    across, step = min(len(names), _KEY_COLUMNS), 0.3 + max(map(len, names)) * _DIGIT
    for number, (name, colour) in enumerate(zip(names, colours.values(), strict=True)):
        x = LEFT + ROW_WIDTH / 2 + (number % across - across / 2) * step
        y = page.y[1] - _TITLE - (number // across + 0.5) * _KEY_LINE
        page.lines([[(x, y), (x + 0.12, y)]], colour, 2.5)
        page.text(x + 0.16, y, name, ha="left")


def draw_regions(tracks: list[Box], panels: list[Panel], regions: pd.DataFrame) -> None:
    places = along_row(panels, regions["chrom"], regions[["start", "end", "peak"]])
    here = ~np.isnan(places[0])
    starts, ends, peaks = places[:, here]
    for box in tracks:
        box.shade_regions(starts, ends)
    tracks[0].number_regions(peaks, regions["region"].to_numpy()[here])


def draw_ruler(box: Box, panels: list[Panel]) -> None:
    box.lines(_spans(panels, box.y[0]))
    box.x_scale(dict(_ruler_marks(panels, box.x[1])), color=DARK)
    for each in panels:
        x, y = (each.first + each.last) / 2 + each.shift, box.y[0] - 0.33 * box.y_inch
        box.text(x, y, each.chrom, size=10 if len(panels) < 9 else 8)


def _spans(panels: list[Panel], y: float) -> list[list[tuple[float, float]]]:
    return [[(each.first + each.shift, y), (each.last + each.shift, y)] for each in panels]
