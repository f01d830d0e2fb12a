"""What a QTL result shows: its scan, its ranked genes, its words and its plots."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from simulated_crosses import even_map, gametes

from hsgmrf_genomics import Cross, InputError, map_qtl
from hsgmrf_genomics.cli import main
from hsgmrf_genomics.model.loci import single_locus_lod
from hsgmrf_genomics.options import QTLOptions
from hsgmrf_genomics.qtl.demo import TRAIT, simulate
from hsgmrf_genomics.qtl.regions import stretches_in_bp
from hsgmrf_genomics.qtl.study import Study
from hsgmrf_genomics.report.drawing import INTERVAL

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")
SIMULATION, QUICK = simulate(), {"seed": 0, "n_draws": 100}
CANDIDATES = [SIMULATION.truth["gene_id"][1].upper(), "g2_001", "nope"]


@pytest.fixture(scope="module")
def result():
    cross, genes = SIMULATION.cross, SIMULATION.genes
    return map_qtl(cross, TRAIT, genes=genes, candidates=CANDIDATES, **QUICK)


def words(result):
    return " ".join(str(result).split())


def test_the_scan_is_that_of_rqtl(rscript, tmp_path):
    printed = rscript(
        """suppressMessages(library(qtl)); set.seed(1)
        map <- sim.map(c(60, 60), 7, include.x = FALSE, eq.spacing = TRUE)
        x <- sim.cross(map, rbind(c(1, 25, 0.7, 0.4)), 120, "f2", missing.prob = 0.1)
        x$pheno$age <- rnorm(120) + x$pheno$phenotype / 2
        write.cross(x, "csv", commandArgs(TRUE))
        x <- calc.genoprob(x, error.prob = 0.001)
        cat(scanone(x, method = "hk", addcovar = x$pheno$age)$lod)""",
        tmp_path / "f2",
    )
    options = {"step": 0, "error_prob": 0.001, "family": "gaussian", "covariates": "age"}
    result = map_qtl(tmp_path / "f2.csv", "phenotype", cross_type="f2", **options, **QUICK)
    theirs = np.array(printed.split(), dtype=float)
    assert theirs.max() > 3
    lines = result.plot().axes[1].findobj(LineCollection)[1].get_segments()
    np.testing.assert_allclose(np.vstack(lines)[:, 1], theirs, atol=1e-4)


def test_the_scan_of_dependent_columns_is_that_of_least_squares():
    rng = np.random.default_rng(0)
    X = np.hstack([rng.dirichlet(np.ones(4), 50), rng.normal(size=(50, 1)), np.zeros((50, 1))])
    X, y = X - X.mean(axis=0), (y := rng.normal(size=50) + 3 * X[:, 0]) - y.mean()
    left = [y - part @ np.linalg.lstsq(part, y)[0] for part in (X[:, :3], X[:, 4:5])]
    founders, lone = (25 * np.log10(y @ y / (each @ each)) for each in left)
    columns = np.array([[0, 1, 2, 3], [4, -1, -1, -1], [5, -1, -1, -1]])
    assert single_locus_lod(X, y, columns) == pytest.approx([*[founders] * 4, lone, 0])


@pytest.mark.parametrize(
    ("is_panel", "ends"), [(False, [150, 300, 300, 600]), (True, [199.5, 200.5, 399.5, 400.5])]
)
def test_a_draw_counts_once_over_the_stretches_of_its_loci(is_panel, ends):
    loci = pd.DataFrame(
        {"name": list("abcd"), "chrom": "1", "cM": range(4), "bp": [100, 200, 400, 800]}
    )
    qtl = pd.DataFrame({"draw": [0, 0, 1, 2], "locus": [1, 2, 1, 3]})
    parts = stretches_in_bp(pd.DataFrame({"members": [("b", "c")]}), loci, qtl, 4, is_panel)
    assert parts[["start", "end"]].to_numpy().ravel().tolist() == ends
    assert parts["probability"].tolist() == [1.5 / 4, 0.5 / 4]


def test_genes_share_their_regions_probability_and_candidates_come_first(result, tmp_path):
    genes = result.genes
    sums = genes.groupby("region")["probability"].sum()
    np.testing.assert_allclose(sums, result.regions["probability"], atol=1e-5)
    assert genes["candidate"].tolist() == [True] + [False] * (len(genes) - 1)
    assert genes["gene_id"][0].upper() == CANDIDATES[0]
    assert genes[1:].groupby("region")["probability"].is_monotonic_decreasing.all()
    result.write(tmp_path, plots="svg")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert list(summary["candidates"].values()) == [[name] for name in CANDIDATES]
    assert "In no region: g2_001 (" in words(result) and "genes: nope." in words(result)
    assert f"heritability is {summary['heritability']['mean']:.2f}" in words(result)
    plots = {"plot", "plot_effects", *(f"plot_region{n}" for n in result.regions["region"])}
    assert {path.stem for path in tmp_path.glob("*.svg")} == plots


def test_the_genome_plot_has_the_share_of_draws_with_a_qtl_nearby(result):
    loci, held = result.loci, result.fit.posterior.coefficient.toarray() != 0
    near = [
        (loci["chrom"] == each.chrom) & ((loci["cM"] - each.cM).abs().round(6) <= 5)
        for each in loci.itertuples()
    ]
    drawn = result.plot().axes[0].findobj(LineCollection)[2].get_segments()
    assert np.vstack(drawn)[:, 1] == pytest.approx(
        [held[:, each].any(axis=1).mean() for each in near]
    )


def test_the_effects_plot_has_each_genotypes_mean_without_an_outlier():
    rng, markers = np.random.default_rng(0), even_map("12", 6, 20)
    calls = 1 + gametes(markers, seed=1).sum(axis=0)
    y = np.r_[500, (np.array([0, 3, 4])[calls[:, 2] - 1] + rng.normal(size=200))[1:]]
    cross = Cross(
        cross_type="f2",
        genotypes=calls,
        individuals=list(map(str, range(200))),
        markers=markers,
        phenotypes=pd.DataFrame({"y": y}),
    )
    result = map_qtl(cross, "y", step=0, **QUICK)
    assert "We left out 1 outlier" in result.page().methods
    figure = result.plot("effects", region=1)
    means = [bar[0, 1] for bar in figure.findobj(LineCollection)[0].get_segments()[::2]]
    assert means == pytest.approx([y[1:][calls[1:, 2] == code].mean() for code in (1, 2, 3)])
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[..., :3]
    assert (pixels == np.round(255 * np.array(to_rgb(INTERVAL)))).all(axis=2).sum() > 200


def test_a_qtl_that_misses_the_level_is_called_suggestive(result):
    draws = result.fit.posterior.all_draws()
    draws[0][:, result.loci["chrom"] == "4"] = 0  # one of the four chains
    posterior = replace(result.fit.posterior, coefficient=draws)
    weaker = replace(result, fit=replace(result.fit, posterior=posterior))
    assert "4" not in set(weaker.regions["chrom"])
    (stretch,) = weaker.suggestive.query("chrom == '4'").itertuples()
    inside = (result.loci["chrom"] == "4") & result.loci["cM"].between(stretch.start, stretch.end)
    assert 0.7 < stretch.probability == draws[..., inside].any(axis=-1).mean()
    named = f"chromosome 4 near {stretch.peak:.1f} cM ({stretch.probability:.2f})"
    assert named in words(weaker).split("Suggestive only")[1]


def answer_with(result, effects):
    """Of a posterior whose draws have these effects, by predictor."""
    draws = np.zeros_like(result.model.draws_)
    for name, values in effects.items():
        draws[..., result.loci["name"].tolist().index(name)] = np.resize(values, draws.shape[:2])
    posterior = replace(result.fit.posterior, coefficient=draws)
    return replace(result, fit=replace(result.fit, posterior=posterior)).page().answer


@pytest.mark.parametrize("unsure", [9, 1])
def test_a_region_of_either_sign_is_given_no_higher_genotype(result, unsure):
    answer = answer_with(result, {"m1_010": [unsure, unsure, -unsure], "m2_010": 3})
    assert "In region 1, no effect's interval excludes zero: QTL of opposite signs" in answer
    assert ("has the higher value" in answer) == ("strongest, region 2" in answer) == (unsure < 3)


def test_dominance_is_named_only_where_its_interval_excludes_zero():
    markers = even_map("12", 6, 20)
    cross = Cross(
        cross_type="f2",
        genotypes=1 + gametes(markers, seed=1).sum(axis=0),
        individuals=list(map(str, range(200))),
        markers=markers,
        phenotypes=pd.DataFrame({"y": np.random.default_rng(0).normal(size=200)}),
    )
    result, name = map_qtl(cross, "y", step=0, **QUICK), markers["marker"][2]
    for additive, dominance, said in [
        ([0.2, -0.1], -1, "the heterozygote lies below the homozygotes' mean"),
        (0.2, 1, "the heterozygote has the highest value"),
        (0.2, [1, -0.1], f"genotype {result.alleles[1]!r} has the highest value"),
    ]:
        assert said in answer_with(result, {name: additive, f"{name}:dominance": dominance})


def test_other_priors_list_genes_by_position_and_still_plot():
    result = map_qtl(SIMULATION.cross, TRAIT, genes=SIMULATION.genes, prior="hs-gmrf", **QUICK)
    assert "probability" not in result.genes and result.suggestive.empty
    assert result.genes.groupby("region")["start"].is_monotonic_increasing.all()
    for name in ("genome", "effects", "region"):
        result.plot(name).savefig(image := io.BytesIO(), format="pdf")
        assert image.getvalue().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["plot_effects.svg", "plot_region2.svg"])
def test_a_users_file_named_like_a_plot_is_refused_before_sampling(
    name, tmp_path, monkeypatch, capsys
):
    (tmp_path / name).write_text("mine")
    Study.read(SIMULATION.cross, QTLOptions(plots="png")).check_folder(tmp_path)
    with pytest.raises(InputError, match=name):
        Study.read(SIMULATION.cross, QTLOptions(plots="png,svg")).check_folder(tmp_path)
    monkeypatch.setattr("hsgmrf_genomics.qtl.mapping.fit_trait", lambda *_: pytest.fail("sampled"))
    assert main(["demo", "--plots", "svg", "--out", str(tmp_path)])
    assert name in capsys.readouterr().err and (tmp_path / name).read_text() == "mine"


def test_a_plot_that_cannot_be_drawn_says_why(result):
    for name, region, message in [
        ("lod", None, "Choose from"),
        ("region", 9, "no region 9"),
        ("genome", 1, "all regions"),
    ]:
        with pytest.raises(InputError, match=message):
            result.plot(name, region=region)
    with pytest.raises(InputError, match="without its genotypes"):
        replace(result, peak_genotypes=None).plot("effects")
