"""A `Drawing` as a Matplotlib figure, with bare axes for each box."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from hsgmrf_genomics.report.drawing import Areas, Dots, Drawing, Lines, Words


def as_figure(drawing: Drawing) -> Figure:
    figure = Figure(figsize=(drawing.width, drawing.height), dpi=150)
    for box in drawing.boxes:
        left, bottom, width, height = np.divide(box.bounds, 2 * [drawing.width, drawing.height])
        ax = figure.add_axes((left, bottom, width, height), xlim=box.x, ylim=box.y)
        ax.set_axis_off()
        for order, shape in enumerate(box.shapes):
            _draw(ax, shape, zorder=order, clip_on=False)
    return figure


def _draw(ax: Axes, shape: Lines | Dots | Areas | Words, **layer: float) -> None:
    match shape:
        case Lines(paths, colours, width):
            ax.add_collection(LineCollection(paths, colors=colours, linewidths=width), False).set(
                **layer
            )
        case Areas(paths, colours, opacity, edge):
            areas = PolyCollection(paths, color=colours, alpha=opacity, linewidths=edge)
            ax.add_collection(areas, False).set(**layer)
        case Dots(points, colour, size):
            (dots,) = ax.plot(*points.T, "o", color=colour, markersize=size, markeredgewidth=0)
            dots.set(**layer)
        case Words(x, y, text):
            style = dict(zip(Words._fields[3:], shape[3:], strict=True))
            ax.text(x, y, text, parse_math=False, rotation_mode="anchor").set(**style, **layer)
