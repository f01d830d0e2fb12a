"""The genome plot: effects along the chromosomes, with their intervals and the regions.

Matplotlib's cost is per artist, so each row draws its lines and bands as a few collections.
"""

import math
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from hsgmrf_genomics.report.chromosomes import ROW_WIDTH, Panel, lay_out, ruler_marks
from hsgmrf_genomics.report.drawing import (
    EFFECT,
    INTERVAL,
    LONGEST_TITLE,
    draw_lines,
    label_row,
    multiples,
    number_regions,
    round_step,
    shade_regions,
    shortened,
)

_FURTHER_TERMS = ("#c2185b", "#2e7d32", "#6a3d9a", "#00a6b6", "#8c564b", "#7f7f7f", "#b5a800")
# Sizes in inches. Fixed margins spare the extra drawing pass of a layout engine.
_WIDTH, _LEFT, _ABOVE, _BELOW, _TITLE, _FOOT = 10.0, 0.95, 0.34, 0.48, 0.3, 0.22
_KEY_LINE, _TICK, _FINEST_DETAIL = 0.2, 0.05, 0.01
_KEY_COLUMNS, _LONGEST_TERM = 8, 14


def plot_genome(
    effects: pd.DataFrame, regions: pd.DataFrame, *, title: str, ylabel: str, unit: str = "cM"
) -> Figure:
    """Draw the posterior mean and interval of each locus, in rows that share both scales.

    `effects` has `chrom, position, mean, lower, upper`, in rising position on each chromosome;
    `regions` has `region, chrom, start, end`. If `effects` has a `term`, each gets a colour.
    """
    extents = effects.groupby("chrom", sort=False)["position"].agg(["min", "max"])
    rows, width = lay_out(extents, len(regions))
    effects = effects.assign(term=effects.get("term", ""))
    colours = dict(zip(effects["term"].unique(), cycle((EFFECT, *_FURTHER_TERMS))))
    values = effects[["position", "mean", "lower", "upper"]].to_numpy(dtype=float)
    chains = effects.groupby(["chrom", "term"], sort=False).indices
    key_lines = math.ceil(len(colours) / _KEY_COLUMNS) if len(colours) > 1 else 0
    figure, axes = _stacked_axes(len(rows), _TITLE + key_lines * _KEY_LINE)
    limits = _effect_limits(values[:, 1:])
    for ax, panels in zip(axes, rows, strict=True):
        ax.set(xlim=(0, width), ylim=limits)
        for term, colour in colours.items():
            placed = [
                values[chains[panel.chrom, term]] + [panel.shift, 0, 0, 0]
                for panel in panels
                if (panel.chrom, term) in chains
            ]
            _draw_effects(ax, placed, colour, _FINEST_DETAIL * width / ROW_WIDTH)
        _draw_regions(ax, panels, regions)
        _draw_ruler(ax, panels, width)
        _draw_effect_scale(ax, *limits)
    if key_lines:
        _draw_key(figure, colours)
    middle = (_LEFT + ROW_WIDTH / 2) / _WIDTH
    top = 1 - 0.08 / figure.get_figheight()
    figure.suptitle(shortened(title, LONGEST_TITLE), x=middle, y=top, size=12, parse_math=False)
    figure.supylabel(ylabel, x=0.008, fontsize=10, parse_math=False)
    figure.supxlabel(f"Chromosome and position ({unit})", x=middle, y=0.01, fontsize=10)
    return figure


def _stacked_axes(n_rows: int, heading: float) -> tuple[Figure, list[Axes]]:
    inner = 2.7 if n_rows == 1 else 1.5
    pitch = _ABOVE + inner + _BELOW
    height = heading + n_rows * pitch + _FOOT
    figure = Figure(figsize=(_WIDTH, height), dpi=150)
    axes = []
    for row in range(n_rows):
        bottom = _FOOT + (n_rows - 1 - row) * pitch + _BELOW
        box = (_LEFT / _WIDTH, bottom / height, ROW_WIDTH / _WIDTH, inner / height)
        axes.append(figure.add_axes(box))
        axes[-1].set_axis_off()
    return figure, axes


def _effect_limits(effects: np.ndarray) -> tuple[float, float]:
    low, high = effects.min(initial=0), effects.max(initial=0)
    margin = 0.05 * (high - low) or 1.0
    return low - margin, high + margin


def _draw_effects(ax: Axes, chains: list[np.ndarray], colour: str, detail: float) -> None:
    """Each chain has the columns x, mean, lower, upper. Nothing finer than `detail` is drawn."""
    band = INTERVAL if colour == EFFECT else to_rgba(colour, 0.2)
    means, outlines, lone = [], [], []
    for chain in chains:
        x, mean, lower, upper = chain.T
        if x[0] == x[-1]:
            lone.append(chain)
            continue
        means.append(_extremes(x, mean, detail, [-1, 1]))
        below, above = _extremes(x, lower, detail, [-1]), _extremes(x, upper, detail, [1])
        outlines.append(np.vstack([below, above[::-1]]))
    ax.add_collection(PolyCollection(outlines, color=band, linewidth=0), autolim=False)
    draw_lines(ax, means, ax.transData, color=colour, linewidth=1.2, zorder=3, clip_on=True)
    if lone:
        x, mean, lower, upper = np.vstack(lone).T
        ax.vlines(x, lower, upper, color=band, linewidth=5)
        ax.plot(x, mean, "o", color=colour, markersize=4)


def _extremes(x: np.ndarray, y: np.ndarray, detail: float, sides: list[int]) -> np.ndarray:
    """The lowest (side -1) or highest (+1) point within each `detail` of x, and those at gaps."""
    column = (x // detail).astype(int)
    starts = np.flatnonzero(np.diff(column, prepend=column[0] - 1))
    gaps = np.flatnonzero(np.diff(column) > 1)
    peaks = [np.lexsort((-side * y, column))[starts] for side in sides]
    kept = np.unique(np.concatenate([[0, len(x) - 1], gaps, gaps + 1, *peaks]))
    return np.column_stack([x[kept], y[kept]])


def _draw_key(figure: Figure, colours: dict[str, str]) -> None:
    key = figure.legend(
        [Line2D([], [], color=colour) for colour in colours.values()],
        [""] * len(colours),
        loc="upper center",
        bbox_to_anchor=((_LEFT + ROW_WIDTH / 2) / _WIDTH, 1 - 0.24 / figure.get_figheight()),
        ncols=_KEY_COLUMNS,
        frameon=False,
        fontsize=8,
        handlelength=1,
        columnspacing=0.8,
    )
    # Set afterwards, as a legend would read "$" as mathematics and may drop a name like "_a".
    for text, term in zip(key.get_texts(), colours, strict=True):
        text.set(text=shortened(term, _LONGEST_TERM), parse_math=False)


def _draw_regions(ax: Axes, panels: list[Panel], regions: pd.DataFrame) -> None:
    shifts = {panel.chrom: panel.shift for panel in panels}
    shift = np.array([shifts.get(chrom, np.nan) for chrom in regions["chrom"]])
    here = ~np.isnan(shift)
    starts, ends = ((regions[end].to_numpy(float) + shift)[here] for end in ("start", "end"))
    shade_regions(ax, starts, ends)
    number_regions(ax, (starts + ends) / 2, regions["region"].to_numpy()[here])


def _draw_ruler(ax: Axes, panels: list[Panel], width: float) -> None:
    marks, tick = ruler_marks(panels, width), _TICK * ax.figure.dpi / ax.bbox.height
    spans = [[(each.first + each.shift, 0), (each.last + each.shift, 0)] for each in panels]
    ticks = [[(x, 0), (x, -tick)] for x, _ in marks]
    draw_lines(ax, spans, ax.transData, color="0.55", linewidth=0.5, zorder=1.5)
    draw_lines(ax, spans + ticks, ax.get_xaxis_transform(), color="k", linewidth=0.8)
    label_row(ax, marks, 0, -12, color="0.3", size=7)
    names = [((each.first + each.last) / 2 + each.shift, each.chrom) for each in panels]
    label_row(ax, names, 0, -27, color="k", size=10 if len(panels) < 9 else 8)


def _draw_effect_scale(ax: Axes, low: float, high: float) -> None:
    marks = multiples(round_step(high - low, 6), low, high)
    ticks = [[(-_TICK / ROW_WIDTH, y), (0, y)] for y in marks]
    place = ax.get_yaxis_transform()
    draw_lines(ax, [[(0, low), (0, high)], *ticks], place, color="k", linewidth=0.8)
    place = offset_copy(place, ax.figure, x=-6, y=-3, units="points")  # type: ignore[arg-type]
    for y in marks:
        ax.text(0, y, f"{y:g}".replace("-", "−"), transform=place, ha="right", size=8)
