"""Dominance, binary traits, weights, kinship and prediction in crosses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hsgmrf_genomics import (
    Cross,
    InputError,
    load_fit,
    map_qtl,
    predict,
    read_cross,
)
from hsgmrf_genomics.analysis import pipeline
from hsgmrf_genomics.cli import main
from hsgmrf_genomics.model.priors import PRIORS
from hsgmrf_genomics.model.scaling import Predictors

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")
N, QUICK = 300, {"seed": 0, "n_draws": 200, "step": 0}
RNG = np.random.default_rng(5)
MARKERS = pd.DataFrame(
    [(f"m{c}_{cm}", c, cm) for c in "123X" for cm in range(0, 60, 10)],
    columns=["marker", "chrom", "cM"],
)
GAMETES = np.cumsum(RNG.random((2, N, 24)) < np.tile([0.5] + [0.09] * 5, 4), axis=2) % 2
CODES = np.where(MARKERS["chrom"] == "X", GAMETES[0], GAMETES.sum(axis=0)) + 1
MALE, NOISE = RNG.random(N) < 0.5, RNG.normal(size=N)
REPLICATES = RNG.choice([0.02, 1], N)
TRAITS = {
    "y": 1.2 * (CODES[:, 2] == 2) + 1.0 * (CODES[:, 9] - 2) + 1.0 * (CODES[:, 9] == 2) + NOISE,
    "by_sex": 3.0 * MALE + NOISE,
    "sick": 1 + (CODES[:, 15] - 2 + NOISE > 0),
    "mean": 0.7 * CODES[:, 15] + NOISE / np.sqrt(REPLICATES),
    "partly": np.where(np.arange(N) < 100, np.nan, CODES[:, 9] + MALE + NOISE),
    "replicates": REPLICATES,
    "sex": np.where(MALE, "m", "f"),
    "site": RNG.choice(["north", "south"], N),
}
IDS = [f"i{n}" for n in range(N)]
CROSS = Cross("f2", CODES, IDS, MARKERS, pd.DataFrame(TRAITS))
ON_X = np.where(MALE[:, None], 2 * CODES - 1, CODES)
LETTERS = pd.DataFrame(
    np.array(list("-AHB"))[np.where(MARKERS["chrom"] == "X", ON_X, CODES)], IDS, MARKERS["marker"]
).rename_axis(index="id", columns=None)
PHENO = CROSS.phenotypes


def test_a_purely_dominant_qtl_is_found_and_one_with_both_effects_is_one_region(tmp_path):
    result = map_qtl(CROSS, "y", **QUICK)
    assert result.regions[["peak_marker", "terms"]].to_numpy().tolist() == [
        ["m1_20", "dominance"],
        ["m2_30", "additive+dominance"],
    ]
    # The standard errors are 0.08 and 0.12.
    np.testing.assert_allclose(
        result.regions[["effect", "dominance"]], [[0, 1.2], [1, 1]], atol=0.4
    )
    assert result.coefficients["term"].value_counts().to_dict() == {"additive": 24, "dominance": 18}
    result.write(tmp_path)
    assert list(map_qtl(CROSS, "y", dominance=False, **QUICK).regions["chrom"]) == ["2"]


@pytest.mark.parametrize("prior", ["hs-map", "hs-map+gmrf"])
def test_dominance_has_a_quarter_of_the_prior_scale_on_the_true_map(prior, tmp_path):
    result = map_qtl(CROSS, "y", **QUICK)
    result.model.save(tmp_path / "fit.nc")
    graph = load_fit(tmp_path / "fit.nc").graph_
    np.testing.assert_array_equal(graph.positions, result.loci["cM"])
    nodes, *along_edges = PRIORS[prior].terms(graph)
    np.testing.assert_allclose(nodes.root_weights**-0.5, [1] * 24 + [0.25] * 18)
    for term in along_edges:
        np.testing.assert_allclose(term.weights**-0.5, [1] * 20 + [0.25] * 15)


def test_a_trait_that_differs_only_by_sex_has_no_region(tmp_path):
    result = map_qtl(CROSS, "by_sex", **QUICK)
    assert result.regions.empty and "dominance" in result.regions
    result.write(tmp_path)


def test_two_values_are_binary_where_that_is_supported():
    result = map_qtl(CROSS, "sick", cv=2, **QUICK)
    assert result.model.family == "binary" and "fitted as binary" in str(result)
    assert result.regions["effect"].item() == pytest.approx(1, abs=0.45)  # standard error 0.13
    assert 0 < result.cv.predicted.min() < result.cv.predicted.max() < 1
    predicted = predict(result.model, CROSS)
    assert predicted.eval("0 <= lower <= predicted <= upper <= 1").all()
    related = map_qtl(CROSS, "sick", kinship="markers", **QUICK)
    assert related.model.family == "binary"
    weighted = map_qtl(CROSS, "sick", weights="replicates", **QUICK)
    assert weighted.model.family == "gaussian" and "fitted as Gaussian" in str(weighted)


def test_weights_give_the_estimate_and_precision_of_weighted_least_squares():
    def least_squares(weights):
        design = np.sqrt(weights)[:, None] * np.column_stack([np.ones(N), CODES[:, 15]])
        (_, slope), (squares,), *_ = np.linalg.lstsq(design, np.sqrt(weights) * TRAITS["mean"])
        return slope, np.sqrt(squares / (N - 2) * np.linalg.inv(design.T @ design)[1, 1])

    (slope, error), (_, unweighted_error) = least_squares(REPLICATES), least_squares(np.ones(N))
    assert unweighted_error > 3 * error
    result = map_qtl(CROSS, "mean", weights="replicates", family="gaussian", **QUICK)
    (region,) = result.regions.itertuples()
    assert region.chrom == "3" and region.effect == pytest.approx(slope, abs=error)
    # Doubt about the position widens the interval a little, and ignoring the weights threefold.
    assert 0.7 * error < (region.upper - region.lower) / 3.92 < 2 * error


def test_weights_and_kinship_reach_every_fold(monkeypatch):
    seen, compute = [], Predictors.of
    monkeypatch.setattr(Predictors, "of", lambda given, _: seen.append(given) or compute(given))
    map_qtl(
        CROSS, "mean", weights="replicates", kinship="markers", family="gaussian", cv=2, **QUICK
    )
    assert [(len(given.weights), given.kinship) for given in seen] == [
        (size, "markers") for size in (N, N // 2, N // 2)
    ]
    assert all(given.weights.max() == pytest.approx(50 * given.weights.min()) for given in seen)


def test_a_kinship_file_is_matched_by_id(tmp_path):
    family = np.arange(N) // 10
    kinship = np.eye(N) / 2 + (family[:, None] == family) / 2
    order = RNG.permutation(N)
    pd.DataFrame(kinship, IDS, IDS).iloc[order, order[::-1]].to_csv(tmp_path / "k.csv")
    shared = np.random.default_rng(0).normal(size=N)[family]
    cross = replace(CROSS, phenotypes=PHENO.assign(y=PHENO["partly"] + shared))
    given, read, without = (
        map_qtl(cross, "y", kinship=k, **QUICK).model for k in (kinship, tmp_path / "k.csv", "none")
    )
    np.testing.assert_array_equal(given.coef_, read.coef_)
    assert not np.allclose(given.coef_, without.coef_)


@pytest.mark.parametrize(
    ("trait", "options", "message"),
    [
        ("y", {"family": "binary"}, "two values"),
        ("y", {"family": "poisson"}, "no family 'poisson'"),
        ("sick", {"family": "binary", "weights": "replicates"}, "cannot be fitted with weights"),
        ("y", {"weights": "by_sex"}, r"row \d+, column 'by_sex': a weight must be above 0"),
        ("y", {"kinship": np.eye(N), "cv": 3}, "cannot be cross-validated"),
        ("y", {"kinship": pd.DataFrame(np.eye(2), IDS[:2], IDS[:2])}, "lacks 298 individuals"),
    ],
)
def test_what_is_refused_before_sampling(trait, options, message, monkeypatch):
    monkeypatch.setattr(pipeline, "fit", lambda *_, **__: pytest.fail("sampled"))
    with pytest.raises(InputError, match=message):
        map_qtl(CROSS, trait, **options)


def test_plain_tables_either_way_round_give_the_cross(tmp_path):
    LETTERS.to_csv(tmp_path / "rows.csv")
    LETTERS.T[::-1].to_csv(tmp_path / "columns.csv")
    for source in (tmp_path / "rows.csv", tmp_path / "columns.csv", LETTERS):
        cross = read_cross(source, map=MARKERS, pheno=PHENO[::-1].reset_index())
        order = pd.Index(cross.markers["marker"]).get_indexer(MARKERS["marker"])
        np.testing.assert_array_equal(cross.genotypes[:, order], CODES)
        np.testing.assert_allclose(cross.phenotypes["y"], TRAITS["y"])
    with pytest.raises(InputError, match="are not in the map: 'm1_0'"):
        read_cross(tmp_path / "rows.csv", map=MARKERS[len(MARKERS) // 2 :])


def test_lines_without_the_trait_are_predicted_and_so_are_new_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in {"g": LETTERS, "p": PHENO, "m": MARKERS.set_index("marker")}.items():
        table.to_csv(f"{name}.csv")
    inputs = "g.csv --map m.csv --pheno p.csv --trait partly --covariates site"
    assert not main(f"qtl {inputs} --draws 200 --seed 0 --jobs 1 --out fit".split())
    written = pd.read_csv("fit/predictions.csv")
    assert list(written["sample"]) == IDS[:100]
    truth = (CODES[:, 9] + MALE + NOISE)[:100]
    assert written["predicted"].corr(pd.Series(truth - NOISE[:100])) > 0.9
    assert ((written["lower"] < truth) & (truth < written["upper"])).sum() >= 88  # 95 ± 2.2
    few = np.flatnonzero(MALE)[:3]
    LETTERS.iloc[few, ::-1].to_csv("new.csv")
    assert not main(["predict", "fit", "new.csv", "--pheno", "p.csv", "--out", "new_out.csv"])
    expected = written.iloc[few].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("new_out.csv"), expected)
    with pytest.raises(InputError, match="the fit compares 'A', 'B'"):
        predict("fit", LETTERS.replace({"B": "L"}), covariates="p.csv")
