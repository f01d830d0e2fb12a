import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from hsgmrf_genomics.report.drawing import Drawing
from hsgmrf_genomics.report.figure import as_figure
from hsgmrf_genomics.report.genome import plot_genome
from hsgmrf_genomics.report.page import Page, Section
from hsgmrf_genomics.report.svg import as_svg

HOSTILE = r"<script>alert('$\x_$')</script>"


def genome(n_chromosomes, n_markers, n_regions, prefix="Chr"):
    rng = np.random.default_rng(0)
    effects = pd.DataFrame(
        (f"{prefix}{chrom}", position)
        for chrom in range(n_chromosomes)
        for position in np.linspace(0, rng.uniform(5, 130), n_markers)
    ).set_axis(["chrom", "position"], axis=1)
    hits = effects.sample(n_regions, random_state=0).sort_index()
    regions = hits.assign(region=range(1, n_regions + 1), start=hits.position, end=hits.position)
    return effects.assign(mean=0.1, lower=-0.1, upper=0.2), regions.assign(peak=hits.position)


@pytest.mark.parametrize("shape", [(5, 40, 0), (5, 40, 50), (45, 20, 5), (45, 20, 50), (1, 1, 1)])
def test_every_region_and_chromosome_has_a_label_of_its_own(shape):
    effects, regions = genome(*shape)
    figure = as_figure(plot_genome(effects, regions, title="t", ylabel="y"))
    FigureCanvasAgg(figure).draw()
    labels = [text for ax in figure.axes[:-1] for text in ax.texts]
    expected = [*effects["chrom"].unique(), *map(str, regions["region"])]
    names = [label for label in labels if label.get_size() > 7 and not label.get_rotation()]
    assert sorted(label.get_text() for label in names) == sorted(expected)
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_dense_map_gives_a_small_svg_that_keeps_every_peak():
    effects, regions = genome(20, 5000, 10)
    noise = np.random.default_rng(1).normal(0, 0.01, (3, len(effects)))
    effects[["mean", "lower", "upper"]] += noise.T
    peaks = effects.groupby("chrom").sample(1, random_state=1).index
    heights = np.linspace(1, 2, len(peaks))
    effects.loc[peaks, ["mean", "lower", "upper"]] = np.outer(heights, [1, -2, 3])
    figure = as_figure(drawing := plot_genome(effects, regions, title="t", ylabel="y"))
    assert len(as_svg(drawing)) < 300_000
    paths = [path for ax in figure.axes for each in ax.collections for path in each.get_paths()]
    drawn = np.concatenate([path.vertices[:, 1] for path in paths])
    assert np.isin(np.outer(heights, [1, -2, 3]), drawn).all()


def test_the_scales_read_true():
    """A peak at a round position and height lies at the numbers that say so."""
    effects = pd.DataFrame({"chrom": np.repeat(["a", "b"], 71), "position": [*range(3, 74)] * 2})
    peak = 0.4 * ((effects["chrom"] == "b") & (effects["position"] == 40))
    effects = effects.assign(mean=peak, lower=peak - 0.1, upper=peak + 0.1)
    region = pd.DataFrame({"region": [1], "chrom": "b", "start": 30, "end": 50, "peak": 44})
    ax, _ = as_figure(plot_genome(effects, region, title="t", ylabel="y")).axes
    at = {text.get_text(): text.get_position() for text in ax.texts}  # b's marks come last
    shades, _, _, _, means, leaders, *_ = ax.collections
    line, shade = means.get_segments()[1], shades.get_paths()[0].vertices[:, 0]
    assert line[line[:, 1].argmax()] == pytest.approx([at["40"][0], at["0.4"][1]])
    assert [shade.min(), shade.max()] == pytest.approx([at["30"][0], at["50"][0]])
    assert leaders.get_segments()[0][0, 0] == pytest.approx(at["40"][0] + 4)


def test_the_svg_puts_shapes_where_matplotlib_does_and_keeps_text_as_text():
    drawing, points = Drawing(5, 3), np.array([[12.0, 0.5], [19.0, -0.7]])
    box = drawing.box((1, 0.5, 3, 2), (10, 20), (1, -1))
    box.lines([points])
    box.text(*points[1], HOSTILE + "\x00")
    _, line, text = ElementTree.fromstring(as_svg(drawing))
    (figure := as_figure(drawing)).set_dpi(72)
    expected = [0, 3 * 72] + [1, -1] * figure.axes[0].transData.transform(points)
    drawn = np.array([pair.split(",") for pair in line.get("points").split()], float)
    np.testing.assert_allclose(drawn, expected, atol=0.01)
    assert text.text == HOSTILE + "\ufffd"
    assert text.get("transform").startswith("translate({:.2f},{:.2f})".format(*expected[1]))


def test_the_page_is_offline_and_users_text_stays_text(tmp_path):
    section = Section(HOSTILE, pd.DataFrame({HOSTILE: [HOSTILE]}), HOSTILE, searchable=True)
    words = dict.fromkeys(["title", "answer", "caption", "convergence", "methods"], HOSTILE)
    lists = {"understood": [HOSTILE], "dropped": [HOSTILE], "details": [section]}
    figure = plot_genome(*genome(2, 3, 1, prefix=HOSTILE), title=HOSTILE, ylabel=HOSTILE)
    Page(findings=section, converged=False, **words, **lists).write_html(figure, tmp_path / "r")
    html = (tmp_path / "r").read_text()
    assert html.count("<script>") == 1
    assert "<td>&lt;script&gt;" in html
    assert 'role="alert"' in html
    assert set(re.findall(r'(?:src|href)="(.{5})', html)) == {"data:"}
