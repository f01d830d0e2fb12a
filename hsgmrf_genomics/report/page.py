"""What a run has to say, as plain text or as one offline HTML page, and its plots as files."""

import base64
import html
import io
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.report.drawing import Drawing
from hsgmrf_genomics.report.svg import as_svg

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
DPI = 200
# Or the parts of an SVG get random names.
SAME_NAMES: Any = {"svg.hashsalt": "hsgmrf"}


@dataclass(frozen=True)
class Section:
    """A table for people to read: its cells are text, already rounded.

    A searchable table can also be narrowed to one value of the column `choose_by`.
    """

    heading: str
    cells: pd.DataFrame
    note: str = ""
    numeric: Sequence[str] = ()
    searchable: bool = False
    choose_by: str = ""

    def width(self) -> float:
        """In columns of usual width, by which the page sets the size of the letters."""
        cells = self.cells.head(100).astype(str)
        lengths = (max([len(name), *map(len, column)]) for name, column in cells.items())
        return max(cells.shape[1], sum(min(length, 24) + 2 for length in lengths) / 10)

    def html_rows(self) -> str:
        """With every cell escaped. A loop in the template is far slower."""
        kinds = (' class="n"' if name in self.numeric else "" for name in self.cells)
        layout = "".join(["<tr>", *(f"<td{kind}>{{}}</td>" for kind in kinds), "</tr>"])
        columns = (_escaped(column.tolist()) for _, column in self.cells.items())
        return "\n".join(map(layout.format, *columns))


class Illustration(NamedTuple):
    """A further plot, which is drawn only for the HTML page."""

    heading: str
    caption: str
    draw: Callable[[], "Drawing | Figure"]


@dataclass(frozen=True)
class Page:
    """The words and tables of a result.

    A terminal shows the short table `findings` and the `remarks` on it. The HTML page goes on with
    the `highlights`, the `illustrations` and the `details`.
    """

    title: str
    answer: str
    caption: str
    findings: Section
    details: Sequence[Section]
    converged: bool
    convergence: str
    understood: Sequence[str]
    dropped: Sequence[str]
    methods: str
    cross_validation: str = ""
    remarks: Sequence[str] = ()
    highlights: Sequence[Section] = ()
    illustrations: Sequence[Illustration] = ()
    is_overview: bool = False  # of many traits, which a later run must know its file for

    def text(self) -> str:
        """What was understood, dropped and found, and whether to trust it."""
        inputs = [*self.understood, *(f"Left out: {line}" for line in self.dropped)]
        cells = self.findings.cells
        blocks = [
            "\n".join([self.title, *(_wrap(line, "  ", "    ") for line in inputs)]),
            _wrap(self.answer),
            "" if cells.empty else cells.to_string(index=False),
            *map(_wrap, self.remarks),
            _wrap(self.cross_validation),
            _wrap(self.convergence),
        ]
        return "\n\n".join(filter(None, blocks))

    def write_html(self, figure: "Drawing | Figure", path: Path) -> None:
        """Write the page, with `figure` inside it."""
        import jinja2

        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("hsgmrf_genomics.report", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        text = environment.get_template("page.html").render(page=self, plot=figure, uri=_svg_uri)
        path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def counted(number: int, noun: str) -> str:
    """``1 region``, ``1,200 genes``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _escaped(cells: list[object]) -> list[str]:
    texts = list(map(str, cells))
    whole = "".join(texts)  # most columns have nothing to escape
    return texts if html.escape(whole) == whole else list(map(html.escape, texts))


def _wrap(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        text,
        100,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _svg_uri(plot: "Drawing | Figure") -> str:
    svg = io.BytesIO()
    if isinstance(plot, Drawing):
        svg.write(as_svg(plot).encode())
    else:
        from matplotlib import rc_context

        with rc_context(SAME_NAMES):
            plot.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def plot_formats(given: str | Iterable[str]) -> tuple[str, ...]:
    """Checked formats, each once, from a list or from text such as "png,pdf"."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    formats = [str(name).strip().lower() for name in (given if is_list else str(given).split(","))]
    if unknown := [name for name in formats if name not in FORMATS]:
        choices = ", ".join(FORMATS)
        raise InputError(f"There is no plot format {name_a_few(unknown)}. Choose from {choices}.")
    return tuple(dict.fromkeys(formats))


def plot_files(formats: str | Iterable[str]) -> list[str]:
    return [f"plot.{name}" for name in plot_formats(formats)]
