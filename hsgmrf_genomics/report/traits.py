"""Plots of several traits: the regions by the traits, and each region's effects along them."""

import math
from collections.abc import Sequence

import numpy as np

from hsgmrf_genomics.report.drawing import DARK, EFFECT, INTERVAL, Box, Drawing, shortened

_LONGEST_NAME, _MOST_NAMES, _PALE, _ACROSS = 16, 24, 0.25, 4
_BLUE_TO_RED = [(10, 55, 110), (95, 165, 205), (246, 246, 246), (228, 125, 100), (115, 5, 35)]
# Sizes in inches.
_WIDTH, _ROW, _CELL, _LETTER = 10.0, 0.26, 0.9, 0.062


def plot_map(
    effects: np.ndarray,
    is_sure: np.ndarray,
    regions: Sequence[str],
    patterns: Sequence[str],
    traits: Sequence[str],
) -> Drawing:
    """`effects` are (regions, traits), in the traits' sds."""
    (rows, count), top = effects.shape, float(np.abs(effects).max()) or 1.0
    below, width = _room_for(traits), min(count * _CELL, 6.2)
    drawing = Drawing(_WIDTH, max(rows * _ROW, 1.3) + below + 0.3)
    left, height = (_WIDTH - width) / 2 - 0.2, drawing.height - below - 0.3
    box = drawing.box((left, below, width, height), (-0.5, count - 0.5), (rows - 0.5, -0.5))
    colours = _shades(effects / top * np.where(is_sure, 1, _PALE))
    y, x = np.indices(effects.shape).reshape(2, -1)
    box.boxes(x - 0.5, x + 0.5, y - 0.45, y + 0.45, colours, edge=0.3)
    for row, (region, pattern) in enumerate(zip(regions, patterns, strict=True)):
        box.text(-0.5 - 0.08 * box.x_inch, row, shortened(region, 28), ha="right")
        box.text(count - 0.5 + 0.08 * box.x_inch, row, pattern, ha="left")
    _name_traits(box, np.arange(count), traits, _MOST_NAMES)

    key = drawing.box((left + width + 1.35, below + height - 1.2, 0.14, 1.2), (0, 1), (-top, top))
    steps = np.linspace(-top, top, 41)
    key.boxes(0, 1, steps[:-1], steps[1:], _shades(np.linspace(-1, 1, 40)), edge=0.3)
    for value in (-top, 0, top):
        key.text(1.4, value, f"{value:+.2f}".replace("-", "−") if value else "0 sd", ha="left")
    return drawing


def plot_curves(
    curves: np.ndarray,
    regions: Sequence[str],
    traits: Sequence[str],
    times: Sequence[float] | None,
    label: str,
) -> Drawing:
    """`curves` are (regions, 3, traits): the mean and its bounds. With `times` they are joined."""
    across, below = min(len(curves), _ACROSS), _room_for(traits)
    step, rise = min(_WIDTH / across, 4.0), 1.75 + below
    drawing = Drawing(_WIDTH, rise * math.ceil(len(curves) / across))
    x = np.arange(len(traits)) if times is None else np.array(times)
    reach = (x[0], x[-1]) if times is not None else (-0.5, len(x) - 0.5)
    low, high = min(curves.min(), 0), max(curves.max(), 0)
    limits = low - 0.05 * (high - low), high + 0.05 * (high - low)
    for number, (mean, lower, upper) in enumerate(curves):
        row, column = divmod(number, across)
        left = (_WIDTH - step * across) / 2 + column * step + 0.72
        bottom = drawing.height - (row + 1) * rise + below
        box = drawing.box((left, bottom, step - 0.85, 1.4), reach, limits)
        if times is None:
            box.lines(np.stack([x, lower, x, upper], axis=1).reshape(-1, 2, 2), INTERVAL, 4)
            box.lines(
                np.stack([x - 0.15, mean, x + 0.15, mean], axis=1).reshape(-1, 2, 2), EFFECT, 2
            )
        else:
            outline = np.column_stack([np.append(x, x[::-1]), np.append(lower, upper[::-1])])
            box.areas([outline], INTERVAL)
            box.lines([np.column_stack([x, mean])], EFFECT, 1.4)
        box.lines([[(reach[0], 0), (reach[1], 0)]], DARK, 0.6)
        box.title(regions[number], 32)
        box.y_scale(label if column == 0 else " ")
        box.floor()
        _name_traits(box, x, traits, 12 if times is None else 5)
    return drawing


def _shades(values: np.ndarray) -> list[str]:
    """From blue at -1, through nearly white, to red at 1."""
    at = np.linspace(-1, 1, len(_BLUE_TO_RED))
    parts = (np.interp(values.ravel(), at, part).astype(int) for part in np.transpose(_BLUE_TO_RED))
    return list(map("#{:02x}{:02x}{:02x}".format, *parts))


def _room_for(traits: Sequence[str]) -> float:
    return 0.25 + 0.75 * _LETTER * min(max(map(len, traits)), _LONGEST_NAME)


def _name_traits(box: Box, x: np.ndarray, traits: Sequence[str], most: int) -> None:
    wanted = x if len(x) <= most else np.linspace(x[0], x[-1], most if most < 12 else 9)
    style = {"ha": "right", "va": "top", "rotation": 45}
    for at in np.unique(np.abs(x - wanted[:, None]).argmin(axis=1)):
        box.text(x[at], box.y[0] - 0.05 * box.y_inch, shortened(traits[at], _LONGEST_NAME), **style)
