"""Plots with a panel for each region: the trait by genotype at its peak, and a close view."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsgmrf_genomics.report.drawing import (
    DARK,
    EFFECT,
    INTERVAL,
    REGION,
    SCAN,
    Box,
    Drawing,
    Limits,
    multiples,
    round_step,
    shortened,
    spread,
)

_CANDIDATE, _OTHER_GENE = "#c2185b", "#8fa3b3"
_MOST_DOTS, _MOST_NAMED, _MOST_CANDIDATES_NAMED, _LONGEST_NAME = 150, 5, 4, 14
# Sizes in inches.
_WIDTH, _LETTER = 10.0, 0.062


class Groups(NamedTuple):
    """The trait's values for each genotype or founder at one locus."""

    title: str
    values: Mapping[str, np.ndarray]


class CloseView(NamedTuple):
    """A region between `start` and `end`, and its surroundings.

    `loci` has `position` and the columns to draw, under their labels: the scan, if there is one,
    and then the evidence. `genes` has `start, end, label, candidate`, best first, and may have
    `probability`.
    """

    title: str
    unit: str
    start: float
    end: float
    loci: pd.DataFrame
    genes: pd.DataFrame | None


def plot_groups(panels: Sequence[Groups], trait: str) -> Drawing:
    """Each group's values, with their mean and two standard errors either side, on one scale."""
    most = max(len(each.values) for each in panels)
    across, left = 5 if most <= 4 else 3 if most <= 9 else 2, 0.85
    n_columns = min(across, len(panels))
    width = min((_WIDTH - 0.9) / n_columns, 1.3 * (_WIDTH - 0.9) / across)
    longest = max(len(shortened(name, _LONGEST_NAME)) for each in panels for name in each.values)
    upright = (longest + 1) * _LETTER > (width - 0.2) / most
    below = 0.15 + (longest * _LETTER if upright else 0.15)
    pitch, n_rows = 0.45 + 1.6 + below, math.ceil(len(panels) / n_columns)
    drawing = Drawing(left + 0.05 + n_columns * width, n_rows * pitch)
    values = np.concatenate([[], *(each for panel in panels for each in panel.values.values())])
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    span = high - low or 1
    for number, groups in enumerate(panels):
        row, column = divmod(number, n_columns)
        box = (left + column * width, (n_rows - 1 - row) * pitch + below, width - 0.2, 1.6)
        limits = (low - 0.14 * span, high + 0.04 * span)
        panel = drawing.box(box, (-0.5, len(groups.values) - 0.5), limits)
        _draw_groups(panel, list(groups.values.values()))
        panel.y_scale("" if column else shortened(trait, 28))
        panel.floor()
        names = [shortened(name, _LONGEST_NAME) for name in groups.values]
        panel.x_scale(dict(enumerate(names)), upright)
        for line, words in enumerate(reversed(groups.title.split("\n"))):
            y = limits[1] + (0.1 + 0.15 * line) * panel.y_inch
            panel.text(sum(panel.x) / 2, y, shortened(words, int(width / 0.066)))
    return drawing


def _draw_groups(panel: Box, groups: list[np.ndarray]) -> None:
    x, y, bars, rng = [], [], [], np.random.default_rng(0)
    for place, values in enumerate(groups):
        count = len(values)
        # Evenly through the ranks, so that the extremes are among them.
        y.append(np.sort(values)[np.linspace(0, count - 1, min(count, _MOST_DOTS)).astype(int)])
        x.append(place + rng.uniform(-0.27, 0.27, len(y[-1])))
        if count:
            mean, error = values.mean(), 2 * values.std() / max(count - 1, 1) ** 0.5
            ends = np.clip([mean - error, mean + error], *panel.y)
            bars += [[(place - 0.33, mean), (place + 0.33, mean)], [(place, end) for end in ends]]
        panel.text(place, panel.y[0] + 0.08 * panel.y_inch, str(count), size=6, color=DARK)
    panel.dots(np.concatenate(x), np.concatenate(y), INTERVAL, 2.4)
    panel.lines(bars, EFFECT, 1.5)


def plot_close_views(views: Sequence[CloseView], as_points: bool) -> Drawing:
    """The scan, the evidence and the genes of each region, one above another."""
    n_columns, width = (1, 7.0) if len(views) == 1 else (2, _WIDTH / 2)
    n_tracks, has_genes = views[0].loci.shape[1] - 1, any(each.genes is not None for each in views)
    pitch = 0.75 + 1.05 * n_tracks + 1.5 * has_genes
    n_rows = math.ceil(len(views) / n_columns)
    drawing = Drawing(n_columns * width, n_rows * pitch)
    for number, view in enumerate(views):
        row, column = divmod(number, n_columns)
        left, top = column * width + 0.85, (n_rows - row) * pitch - 0.17
        position = view.loci["position"].to_numpy()
        low, high = min(position.min(), view.start), max(position.max(), view.end)
        margin = 0.02 * (high - low) or 0.01
        x = (low - margin, high + margin)
        for track, (label, values) in enumerate(view.loci.drop(columns="position").items()):
            top -= 1.05
            y = (1.08 * min(values.min(), 0), 1.08 * max(values.max(), 0) or 1e-9)
            panel = drawing.box((left, top, width - 1.05, 0.9), x, y)
            panel.boxes([view.start], view.end, *y, REGION, opacity=0.25)
            _draw_track(panel, position, values.to_numpy(), track < n_tracks - 1, as_points)
            panel.y_scale(str(label))
            panel.floor()
            if not track:
                panel.title(view.title, int(width / 0.085))
        if view.genes is not None:
            panel = _draw_genes(drawing, (left, top - 1.5, width - 1.05, 1.35), x, view.genes)
        marks = multiples(round_step(x[1] - x[0], 6), *x)
        panel.x_scale({mark: f"{mark:.9g}" for mark in marks})
        panel.text(sum(x) / 2, panel.y[0] - 0.33 * panel.y_inch, f"Position ({view.unit})")
    return drawing


def _draw_track(panel: Box, x: np.ndarray, y: np.ndarray, is_scan: bool, points: bool) -> None:
    if not is_scan:
        panel.lines(np.column_stack([x, 0 * y, x, y]).reshape(-1, 2, 2), EFFECT, 0.8)
        panel.dots(x, y, EFFECT, 2.6)
    elif points or len(x) == 1:
        panel.dots(x, y, SCAN, 2.6)
    else:
        panel.lines([np.column_stack([x, y])], SCAN, 1.1)


def _draw_genes(drawing: Drawing, box: Sequence[float], x: Limits, genes: pd.DataFrame) -> Box:
    """A bar for each gene, as high as its probability. The best and the user's own are named."""
    height = genes.get("probability", pd.Series(0.0, genes.index)).to_numpy()
    top = height.max(initial=0) or 1.0
    panel = drawing.box(box, x, (0, 1.9 * top))
    start, end = genes[["start", "end"]].to_numpy().clip(*x).T
    end, height = np.maximum(end, start + 0.006 * panel.x_inch), np.maximum(height, 0.02 * top)
    is_own = genes["candidate"].to_numpy()
    named = np.union1d(
        np.flatnonzero(is_own)[:_MOST_CANDIDATES_NAMED], np.arange(len(genes))[:_MOST_NAMED]
    )
    named = named[np.argsort(start[named])]
    # One path for the many genes, as an outline that rises and falls.
    outline = np.column_stack([start, 0 * start, start, height, end, height, end, 0 * end])
    panel.areas([outline.reshape(-1, 2)], _OTHER_GENE)
    colours = np.where(is_own[named], _CANDIDATE, EFFECT)
    panel.boxes(start[named], end[named], 0, height[named], list(colours), edge=0.6)
    centres, room = (start + end)[named] / 2, 0.3 * panel.x_inch
    places = x[0] + room + spread(centres - x[0] - room, 0.8 * room, x[1] - x[0] - 3 * room)
    leaders = np.column_stack(
        [centres, height[named], centres, 0 * centres + top, places, 0 * centres + 1.2 * top]
    )
    panel.lines(leaders.reshape(-1, 3, 2), list(colours), 0.4)
    for place, label, colour in zip(places, genes["label"].iloc[named], colours, strict=True):
        slanted = {"rotation": 40, "ha": "left", "style": "italic"}
        panel.text(
            place, 1.25 * top, shortened(label, _LONGEST_NAME), size=7, color=colour, **slanted
        )
    if "probability" in genes:
        panel.y_scale("Gene's probability", top)
    panel.floor()
    return panel
