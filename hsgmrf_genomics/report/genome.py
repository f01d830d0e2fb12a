"""The genome plot: effects along the chromosomes, with their intervals and the regions."""

import math
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

_EFFECT, _BAND, _REGION, _REGION_TEXT = "#14507a", "#a9cbe4", "#f2a93b", "#8a4b00"
_FURTHER_TERMS = ("#c2185b", "#2e7d32", "#6a3d9a", "#00a6b6", "#8c564b", "#7f7f7f", "#b5a800")
_CHROMOSOMES_PER_ROW, _REGIONS_PER_ROW = 15, 20
# Sizes in inches. Fixed margins spare the extra drawing pass of a layout engine.
_WIDTH, _LEFT, _AXIS_WIDTH = 10.0, 0.95, 8.85
_ABOVE, _BELOW, _TITLE, _FOOT = 0.34, 0.48, 0.3, 0.22
_LABEL_WIDTH, _LETTER_WIDTH, _TICK_SPACING, _GAP = 0.2, 0.085, 0.3, 0.12


class _Panel(NamedTuple):
    """Where a chromosome lies in its row: x = position + shift, from `first` to `last`."""

    chrom: str
    first: float
    last: float
    shift: float


def plot_genome(
    effects: pd.DataFrame, regions: pd.DataFrame, *, title: str, ylabel: str, unit: str = "cM"
) -> Figure:
    """Draw the posterior mean and interval of each locus, in rows that share both scales.

    `effects` has `chrom, position, mean, lower, upper`; `regions` has `region, chrom, start, end`.
    If `effects` has a `term`, each gets a colour.
    """
    extents = effects.groupby("chrom", sort=False)["position"].agg(["min", "max"])
    rows, width = _lay_out(extents, len(regions))
    figure, axes = _stacked_axes(len(rows))
    effects = effects.assign(term=effects.get("term", ""))
    colours = dict(zip(effects["term"].unique(), cycle((_EFFECT, *_FURTHER_TERMS))))
    for ax, panels in zip(axes, rows, strict=True):
        for panel in panels:
            for term, chain in effects[effects["chrom"] == panel.chrom].groupby("term", sort=False):
                _draw_effects(ax, panel, chain, colours[term])
        _draw_regions(ax, panels, regions, width)
        _draw_ruler(ax, panels, width)
    if len(colours) > 1:
        _draw_legend(figure, colours)
    middle = (_LEFT + _AXIS_WIDTH / 2) / _WIDTH
    top = 1 - 0.08 / figure.get_figheight()
    figure.suptitle(title, x=middle, y=top, fontsize=12, parse_math=False)
    figure.supylabel(ylabel, x=0.008, fontsize=10, parse_math=False)
    figure.supxlabel(f"Chromosome and position ({unit})", x=middle, y=0.01, fontsize=10)
    return figure


def _lay_out(extents: pd.DataFrame, n_regions: int) -> tuple[list[list[_Panel]], float]:
    """Rows of about equal length, and the width of the longest."""
    needed = max(len(extents) / _CHROMOSOMES_PER_ROW, n_regions / _REGIONS_PER_ROW)
    n_rows = min(math.ceil(needed), len(extents))
    spans = (extents["max"] - extents["min"]).to_numpy()
    per_inch = (spans.sum() or 1.0) / n_rows / _AXIS_WIDTH
    # A very short chromosome still needs room for its name.
    names = extents.index.str.len().to_numpy() * _LETTER_WIDTH
    slots = np.maximum(spans, names * per_inch) + _GAP * per_inch
    row_of = ((slots.cumsum() - slots / 2) / slots.sum() * n_rows).astype(int)
    rows, width = [], 0.0
    for row in np.unique(row_of):
        members = extents[row_of == row]
        edges = slots[row_of == row].cumsum()
        centres = edges - slots[row_of == row] / 2
        shifts = centres - members.mean(axis=1)
        rows.append(list(map(_Panel, members.index, members["min"], members["max"], shifts)))
        width = max(width, edges[-1])
    return rows, width


def _stacked_axes(n_rows: int) -> tuple[Figure, list[Axes]]:
    inner = 2.7 if n_rows == 1 else 1.5
    pitch = _ABOVE + inner + _BELOW
    height = _TITLE + n_rows * pitch + _FOOT
    figure = Figure(figsize=(_WIDTH, height), dpi=150)
    axes: list[Axes] = []
    for row in range(n_rows):
        bottom = _FOOT + (n_rows - 1 - row) * pitch + _BELOW
        box = (_LEFT / _WIDTH, bottom / height, _AXIS_WIDTH / _WIDTH, inner / height)
        ax = figure.add_axes(box, sharey=axes[0] if axes else None)
        ax.spines[["top", "right", "bottom"]].set_visible(False)
        ax.yaxis.set_major_locator(MaxNLocator(5))
        ax.ticklabel_format(axis="y", scilimits=(-3, 4), useOffset=False)
        ax.tick_params(labelsize=8)
        axes.append(ax)
    return figure, axes


def _draw_effects(ax: Axes, panel: _Panel, effects: pd.DataFrame, colour: str) -> None:
    band = _BAND if colour == _EFFECT else to_rgba(colour, 0.2)
    x = effects["position"] + panel.shift
    if panel.first == panel.last:
        ax.vlines(x, effects["lower"], effects["upper"], color=band, linewidth=5)
        ax.plot(x, effects["mean"], "o", color=colour, markersize=4)
    else:
        ax.fill_between(x, effects["lower"], effects["upper"], color=band, linewidth=0)
        ax.plot(x, effects["mean"], color=colour, linewidth=1.2, zorder=3)
    ax.plot([x.min(), x.max()], [0, 0], color="0.55", linewidth=0.5, zorder=1.5)


def _draw_legend(figure: Figure, colours: dict[str, str]) -> None:
    lines = [Line2D([], [], color=colour, label=term) for term, colour in colours.items()]
    style = {"frameon": False, "fontsize": 8, "handlelength": 1, "columnspacing": 0.8}
    figure.legend(handles=lines, loc="upper right", ncols=min(len(lines), 10), **style)


def _draw_regions(ax: Axes, panels: list[_Panel], regions: pd.DataFrame, width: float) -> None:
    per_inch = width / _AXIS_WIDTH
    shift = regions["chrom"].map({panel.chrom: panel.shift for panel in panels}).astype(float)
    placed = regions.assign(start=regions["start"] + shift, end=regions["end"] + shift)
    placed = placed[shift.notna()].sort_values("start")
    centres = ((placed["start"] + placed["end"]) / 2).to_numpy(dtype=float)
    label_positions = _spread(centres, _LABEL_WIDTH * per_inch, width)
    for region, centre, x in zip(placed.itertuples(), centres, label_positions, strict=True):
        half = max((region.end - region.start) / 2, 0.015 * per_inch)
        ax.axvspan(centre - half, centre + half, color=_REGION, alpha=0.35, lw=0, zorder=0)
        _draw_margin_line(ax, [centre, x], [1, 1.05], _REGION)
        _label(ax, str(region.region), x, 1.05, 2, color=_REGION_TEXT, size=8)


def _spread(positions: np.ndarray, gap: float, width: float) -> np.ndarray:
    """Move sorted `positions` at least `gap` apart within [0, `width`], as far as they fit."""
    steps = np.arange(len(positions)) * min(gap, width / max(len(positions), 1))
    slack = positions - steps
    rising = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return rising.clip(0, width - steps.max(initial=0)) + steps


def _draw_ruler(ax: Axes, panels: list[_Panel], width: float) -> None:
    n_steps = _AXIS_WIDTH / _TICK_SPACING
    step = np.diff(MaxNLocator(int(n_steps), steps=[1, 2, 2.5, 5, 10]).tick_values(0, width))[0]
    ticks, labels = list[float](), list[str]()
    for panel in panels:
        ends = np.array([panel.first, panel.last]) + panel.shift
        _draw_margin_line(ax, ends, [0, 0], "k")
        _label(ax, panel.chrom, ends.mean(), 0, -27, color="k", size=10 if len(panels) < 9 else 8)
        marks = np.arange(math.ceil(panel.first / step), math.floor(panel.last / step) + 1) * step
        for mark in marks if len(marks) else [panel.first]:
            # Leave out a chromosome's last number where it would run into the next one's first.
            if ticks and mark + panel.shift - ticks[-1] < 0.6 * width / n_steps:
                del ticks[-1], labels[-1]
            ticks.append(mark + panel.shift)
            labels.append(f"{mark:g}")
    ax.set_xticks(ticks, labels, fontsize=7, color="0.3")
    ax.set_xlim(0, width)


def _draw_margin_line(ax: Axes, x: ArrayLike, y: ArrayLike, color: str) -> None:
    ax.plot(x, y, color=color, lw=0.8, transform=ax.get_xaxis_transform(), clip_on=False)


def _label(ax: Axes, text: str, x: float, y: float, rise: int, *, color: str, size: int) -> None:
    """Centre `text` at `x`, `rise` points above `y`, which runs from 0 to 1 up the axes."""
    ax.annotate(
        text,
        (x, y),
        xytext=(0, rise),
        xycoords=ax.get_xaxis_transform(),
        textcoords="offset points",
        ha="center",
        color=color,
        fontsize=size,
        parse_math=False,
    )
