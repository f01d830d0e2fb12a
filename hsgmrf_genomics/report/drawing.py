"""A plot as plain shapes, which `svg` writes into a report and `figure` hands to Matplotlib.

Loading Matplotlib and saving its figures would take a quarter of a cross's whole run.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

EFFECT, INTERVAL, SCAN = "#14507a", "#a9cbe4", "#4d565e"
BLACK, DARK, GREY = "#000000", "#4d4d4d", "#8c8c8c"
LONGEST_TITLE = 80
REGION, REGION_TEXT = "#f2a93b", "#8a4b00"
# Sizes in inches.
NUMBER_WIDTH, NARROWEST_REGION, TICK = 0.2, 0.03, 0.04
Limits = tuple[float, float]


class Lines(NamedTuple):
    paths: Sequence[np.ndarray]  # each (points, 2)
    colours: Sequence[str]  # one for all, or one for each
    width: float  # in points, as are all sizes of shapes


class Dots(NamedTuple):
    points: np.ndarray
    colour: str
    size: float


class Areas(NamedTuple):
    paths: Sequence[np.ndarray]
    colours: Sequence[str]
    opacity: float = 1.0
    edge: float = 0.0  # the width of an outline of the same colour


class Words(NamedTuple):
    x: float
    y: float
    text: str
    size: float = 8
    ha: str = "center"
    va: str = "center"
    rotation: float = 0  # about the point that the text is aligned to
    color: str = BLACK
    style: str = "normal"


@dataclass(eq=False)
class Drawing:
    """Its size is in inches. Later boxes, and later shapes in a box, lie on top."""

    width: float
    height: float
    boxes: list["Box"] = field(default_factory=list)

    def box(self, bounds: Sequence[float], x: Limits, y: Limits) -> "Box":
        """At `(left, bottom, width, height)` in inches, and with these limits for x and y."""
        self.boxes.append(box := Box(tuple(bounds), x, y))
        return box

    def page(self) -> "Box":
        """A box over all of it, whose x and y are inches."""
        return self.box((0, 0, self.width, self.height), (0, self.width), (0, self.height))


@dataclass(eq=False)
class Box:
    """Shapes in its own x and y. They may lie outside it."""

    bounds: tuple[float, ...]
    x: Limits
    y: Limits
    shapes: list[Lines | Dots | Areas | Words] = field(default_factory=list)

    @property
    def x_inch(self) -> float:
        return (self.x[1] - self.x[0]) / self.bounds[2]

    @property
    def y_inch(self) -> float:
        return (self.y[1] - self.y[0]) / self.bounds[3]

    def lines(self, lines: Any, colour: str | Sequence[str] = BLACK, width: float = 0.8) -> None:
        self.shapes.append(Lines(_paths(lines), _colours(colour), width))

    def dots(self, x: np.ndarray, y: np.ndarray, colour: str, size: float) -> None:
        self.shapes.append(Dots(np.column_stack([x, y]), colour, size))

    def areas(self, outlines: Any, colour: str | Sequence[str], **style: float) -> None:
        self.shapes.append(Areas(_paths(outlines), _colours(colour), **style))

    def boxes(self, left: Any, right: Any, low: Any, high: Any, colour: Any, **style: Any) -> None:
        corners = np.broadcast_arrays(left, low, left, high, right, high, right, low)
        self.areas(np.column_stack(corners).reshape(-1, 4, 2), colour, **style)

    def text(self, x: float, y: float, words: str, **style: Any) -> None:
        self.shapes.append(Words(x, y, words, **style))

    def title(self, words: str, longest: int) -> None:
        self.text(
            sum(self.x) / 2, self.y[1] + 0.14 * self.y_inch, shortened(words, longest), size=9
        )

    def y_scale(self, label: str = "", top: float | None = None, steps: int = 4) -> None:
        """Without a label there are no numbers either, as those of a neighbour hold."""
        left, low, high = self.x[0], self.y[0], top or self.y[1]
        marks = multiples(round_step(high - low, steps), low, high)
        ticks = [[(left - TICK * self.x_inch, y), (left, y)] for y in marks]
        self.lines([[(left, high), (left, low)], *ticks])
        if label:
            for y in marks:
                number = f"{y:g}".replace("-", "−")
                self.text(left - 2 * TICK * self.x_inch, y, number, ha="right", size=7)
            self.text(left - 0.6 * self.x_inch, sum(self.y) / 2, label, rotation=90)

    def floor(self) -> None:
        self.lines([[(self.x[0], self.y[0]), (self.x[1], self.y[0])]])

    def x_scale(
        self, marks: Mapping[float, str], upright: bool = False, color: str = BLACK
    ) -> None:
        low = self.y[0]
        style = {"rotation": 90, "ha": "right"} if upright else {"va": "top"}
        self.lines([[(x, low), (x, low - TICK * self.y_inch)] for x in marks])
        for x, words in marks.items():
            self.text(x, low - 2 * TICK * self.y_inch, words, size=7, color=color, **style)

    def shade_regions(self, starts: np.ndarray, ends: np.ndarray) -> None:
        """Widely enough to be seen, and beneath all else."""
        self.boxes(*visibly(starts, ends, self.x_inch), *self.y, REGION, opacity=0.35)
        self.shapes.insert(0, self.shapes.pop())

    def number_regions(self, centres: np.ndarray, numbers: np.ndarray) -> None:
        """Above the box, moved apart where regions crowd, each with a line to its region."""
        top, above = self.y[1], self.y[1] + 0.075 * self.y_inch
        places = places_of_numbers(centres, self.x, self.x_inch)
        leaders = [[(centre, top), (x, above)] for centre, x in zip(centres, places, strict=True)]
        self.lines(leaders, REGION)
        for x, number in zip(places, numbers, strict=True):
            self.text(x, above, str(number), va="bottom", color=REGION_TEXT)


def _paths(lines: Any) -> list[np.ndarray]:
    return [np.asarray(line, float) for line in lines]


def _colours(colour: str | Sequence[str]) -> list[str]:
    return [colour] if isinstance(colour, str) else list(colour)


def shortened(name: object, longest: int) -> str:
    """`name` on one line of at most `longest` letters."""
    text = " ".join(str(name).split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def round_step(span: float, most_steps: int) -> float:
    """The distance between the marks of a scale."""
    least = span / most_steps
    unit = 10.0 ** math.floor(math.log10(least))
    return next(size * unit for size in (1, 2, 2.5, 5, 10) if size * unit >= least * (1 - 1e-9))


def multiples(step: float, low: float, high: float) -> np.ndarray:
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step


def visibly(starts: np.ndarray, ends: np.ndarray, inch: float) -> tuple[np.ndarray, np.ndarray]:
    """The same stretches, none too narrow to be seen."""
    centres, halves = (starts + ends) / 2, np.maximum(ends - starts, NARROWEST_REGION * inch) / 2
    return centres - halves, centres + halves


def places_of_numbers(centres: np.ndarray, limits: Limits, inch: float) -> np.ndarray:
    order, (low, high) = np.argsort(centres), sorted(limits)
    places = low + spread(centres[order] - low, NUMBER_WIDTH * inch, high - low)
    return places[np.argsort(order)]


def spread(positions: np.ndarray, gap: float, width: float) -> np.ndarray:
    """Move sorted `positions` at least `gap` apart within [0, `width`], as far as they fit."""
    steps = np.arange(len(positions)) * min(gap, width / max(len(positions), 1))
    slack = positions - steps
    rising = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return rising.clip(0, width - steps.max(initial=0)) + steps
