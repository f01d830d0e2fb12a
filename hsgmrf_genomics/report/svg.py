"""A `Drawing` as SVG."""

import html
import re
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from hsgmrf_genomics.report.drawing import Areas, Box, Dots, Drawing, Lines, Words

_POINTS = 72  # in an inch
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
# In heights of the letters: between lines, and from each alignment down to a line's base.
_LEADING, _TO_BASE = 1.2, {"top": 0.78, "center": 0.3, "bottom": -0.22}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def as_svg(drawing: Drawing) -> str:
    width, height = _POINTS * drawing.width, _POINTS * drawing.height
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}pt" height="{height:.0f}pt" '
        f'viewBox="0 0 {width:.1f} {height:.1f}" stroke-linejoin="round" '
        'font-family="DejaVu Sans,Verdana,sans-serif">'
        '<rect width="100%" height="100%" fill="#fff"/>'
    )
    shapes = (element for box in drawing.boxes for element in _elements(box, height))
    return "\n".join([opening, *shapes, "</svg>"])


def _elements(box: Box, height: float) -> Iterator[str]:
    scale = _POINTS * np.array([1 / box.x_inch, -1 / box.y_inch])
    corner = np.array([_POINTS * box.bounds[0], height - _POINTS * box.bounds[1]])

    def placed(points: object) -> np.ndarray:
        return corner + (np.asarray(points) - (box.x[0], box.y[0])) * scale

    def listed(points: np.ndarray, template: str = "%.2f,%.2f ") -> str:
        return (template * len(points)) % tuple(placed(points).ravel().tolist())

    for shape in box.shapes:
        match shape:
            case Lines(paths, colours, width):
                for path, colour in zip(paths, cycle(colours)):
                    style = f'fill="none" stroke="{colour}" stroke-width="{width}"'
                    yield f'<polyline points="{listed(path)}" {style}/>'
            case Areas(paths, colours, opacity, edge):
                for path, colour in zip(paths, cycle(colours)):
                    style = f'fill="{colour}" stroke="{colour}" stroke-width="{edge}"'
                    yield f'<polygon points="{listed(path)}" {style} opacity="{opacity}"/>'
            case Dots(points, colour, size):  # strokes of no length, with round ends
                style = f'stroke="{colour}" stroke-width="{size}" stroke-linecap="round"'
                yield f'<path d="{listed(points, "M%.1f,%.1fh.01")}" {style}/>'
            case Words(x, y):
                yield from _lines_of_text(shape, *placed((x, y)))


def _lines_of_text(words: Words, x: float, y: float) -> Iterator[str]:
    lines = _NOT_IN_XML.sub("\ufffd", words.text).split("\n")
    above = (len(lines) - 1) * {"top": 0, "center": 0.5, "bottom": 1}[words.va]
    for number, line in enumerate(lines):
        base = words.size * (_TO_BASE[words.va] + _LEADING * (number - above))
        yield (
            f'<text transform="translate({x:.2f},{y:.2f})rotate({-words.rotation})" y="{base:.2f}" '
            f'font-size="{words.size}" font-style="{words.style}" fill="{words.color}" '
            f'text-anchor="{_ANCHORS[words.ha]}">{html.escape(line)}</text>'
        )
