"""Plots of many traits along the genome: their regions, and how many peak at each place."""

import numpy as np
import pandas as pd

from hsgmrf_genomics.report.drawing import (
    DARK,
    EFFECT,
    INTERVAL,
    REGION_TEXT,
    TICK,
    Box,
    Drawing,
    shortened,
    visibly,
)
from hsgmrf_genomics.report.genome import (
    LEFT,
    ROW_WIDTH,
    WIDTH,
    Panel,
    along_row,
    draw_key,
    draw_regions,
    draw_ruler,
    lay_out,
    name_the_plot,
)

_LOCAL, _PALE = "#c2185b", "#dde3e8"
_MOST_NAMED, _LONGEST_NAME = 40, 40
# Sizes in inches.
_BELOW, _ROW, _TALLEST, _COUNTS, _LETTER = 0.7, 0.16, 5.0, 1.3, 0.058


def plot_regions_by_trait(
    extents: pd.DataFrame,
    regions: pd.DataFrame,
    counts: pd.DataFrame,
    threshold: int,
    hotspots: pd.DataFrame,
    unit: str,
) -> Drawing:
    """`regions` has `trait, chrom, start, end, peak, variance_explained`, and `counts` has
    `chrom, position, count`. `hotspots` are shaded and numbered as a trait's regions are.
    """
    (panels,), width = lay_out(extents, 1)
    start, end, peak = along_row(panels, regions["chrom"], regions[["start", "end", "peak"]])
    by_size = regions.assign(x=peak).sort_values("variance_explained", kind="stable")
    traits = by_size.groupby("trait")["x"].last().sort_values(kind="stable").index
    row, n_rows = traits.get_indexer(regions["trait"]), max(len(traits), 1)
    height = min(max(n_rows * _ROW, 0.8), _TALLEST if n_rows > _MOST_NAMED else np.inf)
    names = [shortened(name, _LONGEST_NAME) for name in traits] * (n_rows <= _MOST_NAMED)
    left = max([LEFT, *(0.15 + _LETTER * len(name) for name in names)])
    drawing = Drawing(WIDTH + left - LEFT, _BELOW + height + _COUNTS + 0.85)
    top = 1.1 * max(counts["count"].max(), threshold)
    above = drawing.box((left, _BELOW + height + 0.2, ROW_WIDTH, _COUNTS), (0, width), (0, top))
    (x,) = along_row(panels, counts["chrom"], counts[["position"]])
    curves = [
        np.column_stack([x, counts["count"]])[own]
        for own in counts.groupby("chrom").indices.values()
    ]
    above.areas([[(each[0, 0], 0), *each, (each[-1, 0], 0)] for each in curves], INTERVAL)
    above.lines(curves, EFFECT)
    above.lines([[(0, threshold), (width, threshold)]], REGION_TEXT, 0.6)
    above.y_scale("Traits with\na peak nearby")

    below = drawing.box((left, _BELOW, ROW_WIDTH, height), (0, width), (n_rows - 0.5, -0.5))
    _draw_chromosome_ends(below, panels)
    if n_rows <= _MOST_NAMED:
        below.boxes(*visibly(start, end, below.x_inch), row - 0.3, row + 0.3, INTERVAL)
        for place, name in enumerate(names):
            below.text(0, place, name, ha="right", size=7)
    else:
        label = f"{n_rows:,} traits, by their strongest region"
        below.text(-0.3 * below.x_inch, n_rows / 2, label, rotation=90)
    below.dots(peak, row, EFFECT, _dot_size(len(regions)))
    draw_regions([above, below], panels, hotspots.rename(columns={"hotspot": "region"}))
    draw_ruler(below, panels)
    name_the_plot(drawing, "Regions by trait", unit)
    return drawing


def plot_eqtl(extents: pd.DataFrame, eqtl: pd.DataFrame, unit: str) -> Drawing:
    """`eqtl` has `chrom, peak, gene_chrom, gene_position, is_local`."""
    (panels,), width = lay_out(extents, 1)
    drawing = Drawing(WIDTH, _BELOW + _TALLEST + 1.6)
    box = drawing.box((LEFT, _BELOW, ROW_WIDTH, _TALLEST + 1), (0, width), (0, width))
    _draw_chromosome_ends(box, panels)
    box.lines([[(0, y), (width, y)] for y in _ends(panels)], _PALE, 0.6)
    for each in panels:
        y = (each.first + each.last) / 2 + each.shift
        box.text(-2 * TICK * box.x_inch, y, shortened(each.chrom, 8), ha="right", color=DARK)
    box.text(-0.7 * box.x_inch, width / 2, "The transcript's gene", rotation=90, size=10)
    (x,) = along_row(panels, eqtl["chrom"], eqtl[["peak"]])
    (y,) = along_row(panels, eqtl["gene_chrom"], eqtl[["gene_position"]])
    for own, colour in ((~eqtl["is_local"], EFFECT), (eqtl["is_local"], _LOCAL)):
        box.dots(x[own], y[own], colour, _dot_size(len(eqtl)))
    draw_ruler(box, panels)
    page = name_the_plot(drawing, "Each region's peak against its transcript's gene", unit)
    draw_key(page, {"local": _LOCAL, "distant": EFFECT})
    return drawing


def _ends(panels: list[Panel]) -> list[float]:
    return [end + each.shift for each in panels for end in (each.first, each.last)]


def _draw_chromosome_ends(box: Box, panels: list[Panel]) -> None:
    box.lines([[(x, box.y[0]), (x, box.y[1])] for x in _ends(panels)], _PALE, 0.6)


def _dot_size(count: int) -> float:
    return 3.5 if count < 300 else 2.2 if count < 5000 else 1.3
