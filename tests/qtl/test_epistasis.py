"""Pairs of loci: their columns, their posterior, and what is said of them."""

import itertools

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from scipy import special, stats
from simulated_crosses import even_map, gametes, write_cross

from benchmarks.founders import simulate
from hsgmrf_genomics import Cross, Graph, InputError, map_qtl, predict
from hsgmrf_genomics.cli import main
from hsgmrf_genomics.io.tables.table import Table
from hsgmrf_genomics.model import loci
from hsgmrf_genomics.model.engine import NOISE_PRIOR, fit
from hsgmrf_genomics.model.inputs import Data
from hsgmrf_genomics.model.pairs import likely_pairs, with_products
from hsgmrf_genomics.model.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")
MAP = even_map("123", 9).assign(bp=lambda t: 1 + 100_000 * t["cM"])
N, QUICK = 250, {"seed": 0, "n_draws": 200, "epistasis": True}
FIRST, SECOND, ALONE = 3, 14, 22  # chromosome 1 at 30 cM, 2 at 50, and 3 at 40


def cross_of(cross_type, states, y):
    return Cross(cross_type, states + 1, range(len(y)), MAP, pd.DataFrame({"y": y}))


def with_trait(cross, y):
    return cross.with_phenotypes(Table.from_frame(pd.DataFrame({"y": y}), "traits"))


def holds(pair, side, marker):
    chrom, cm = MAP.loc[marker, ["chrom", "cM"]]
    return pair[f"chrom{side}"] == chrom and pair[f"start{side}"] <= cm <= pair[f"end{side}"]


@pytest.fixture(scope="module")
def pure(tmp_path_factory):
    """The first 30 lines lack the trait."""
    folder, states = tmp_path_factory.mktemp("pure"), gametes(MAP, N)[0]
    x = 2 * states - 1
    values = 0.8 * x[:, FIRST] * x[:, SECOND] + 0.6 * x[:, ALONE]
    y = values + np.random.default_rng(1).normal(size=N)
    write_cross(folder / "cross.csv", states, MAP, y=np.append([np.nan] * 30, y[30:]))
    MAP.to_csv(folder / "map.csv", index=False)
    starts = np.tile(np.arange(1, 8_000_000, 200_000), 3)
    genes = pd.DataFrame({"chrom": np.repeat([1, 2, 3], 40), "start": starts, "end": starts + 9999})
    genes.assign(gene_id=[f"g{n}" for n in genes.index]).to_csv(folder / "genes.csv", index=False)
    files = [f"--{name}={folder / name}.csv" for name in ("map", "genes")]
    options = ["--trait=y", "--cross-type=dh", "--seed=0", "--draws=200", "--plots=png"]
    command = ["qtl", str(folder / "cross.csv"), "--epistasis", *files, *options]
    assert main([*command, f"--out={folder / 'out'}"]) == 0
    return folder, values


def test_a_pair_without_main_effects_is_found_with_its_effect_and_genes(pure):
    out = pure[0] / "out"
    pairs = pd.read_csv(out / "interactions.csv", dtype={"chrom1": str, "chrom2": str})
    places = [f"{name}{side}" for side in (1, 2) for name in ("chrom", "start", "end", "peak")]
    assert list(pairs)[:10] == [*places, "effect", "probability"]
    ((_, pair),) = pairs.iterrows()
    assert holds(pair, 1, FIRST) and holds(pair, 2, SECOND)
    assert pair["effect"] == pytest.approx(0.8, abs=4 / 220**0.5)
    assert 3 in set(pd.read_csv(out / "regions.csv")["chrom"])
    genes = pd.read_csv(out / "interaction_genes.csv")
    assert list(genes.groupby("side")["chrom"].unique().map(list)) == [[1], [2]]
    np.testing.assert_allclose(genes.groupby("side")["probability"].sum(), pair["probability"], 0.1)
    assert not pd.read_csv(out / "coefficients.csv")["name"].str.contains("×").any()
    assert (out / "plot_pairs.png").exists()
    assert "The trait by two genotypes" in (out / "report.html").read_text()


def test_predictions_include_the_pair_and_a_saved_fit_gives_the_same(pure):
    folder, values = pure
    own = pd.read_csv(folder / "out" / "predictions.csv")["predicted"]
    assert np.mean((own - values[:30]) ** 2) < 0.8**2 / 3
    again = predict(folder / "out", folder / "cross.csv")["predicted"]
    np.testing.assert_allclose(again[:30], own, atol=1e-6)


def test_linked_loci_have_the_covariance_of_their_joint_probabilities():
    """Against a sum over every sequence of an F2's genotypes."""
    markers, error = even_map("1", 5, 15), 0.01
    calls = np.array([[1, 0, 0, 0, 3], [0, 0, 0, 0, 0], [0, 2, 0, 0, 1], [1, 0, 2, 0, 3]])
    cross = Cross("f2", calls, range(4), markers, pd.DataFrame(index=range(4)))
    hmm = {"error_prob": error, "map_function": "haldane"}
    design = cross.design(True, **hmm)
    left, right = np.array([[0, 1, 6, 1, 5], [3, 3, 3, 9, 8]])  # dominance is from column 5 on
    r = -np.expm1(-15 / 50) / 2
    paths = np.array(list(itertools.product((0, 1), repeat=10))).reshape(-1, 2, 5)
    prior = np.where(np.diff(paths), r, 1 - r).prod(axis=(1, 2))
    states = paths.sum(axis=1)
    columns = np.hstack([states - 1, states == 1])
    for own, found in zip(
        calls, cross.linkage_covariances(design, left, right, **hmm), strict=True
    ):
        likely = prior * np.where(states + 1 == own, 1 - error, error / 2)[:, own > 0].prod(axis=1)
        expected = np.cov(columns.T, aweights=likely, ddof=0)[left, right]
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_posterior_of_loci_and_pairs_agrees_with_enumeration(monkeypatch):
    monkeypatch.setattr(loci, "SD_IN_STANDARD_ERRORS", {4.0: 1.0})
    monkeypatch.setattr(loci, "SD_IN_NOISE_SDS", {})
    rng, n, ends = np.random.default_rng(2), 60, list(itertools.combinations(range(4), 2))
    x = rng.choice([-1.0, 1], (n, 4))
    X = np.column_stack([x, *(x[:, a] * x[:, b] for a, b in ends)])
    y = 0.4 * x[:, 0] + 0.2 * x[:, 1] * x[:, 3] + rng.normal(size=n)
    names, priors = [f"pair{n}" for n in range(6)], rng.uniform(0.02, 0.2, 6)
    products = {"name": names, "pair": names, "kind": "additive", "prior": priors, "cluster": 0}
    graph = with_products(Graph.chain(4, nodes=list("abcd")), pd.DataFrame(products))
    settings = Settings(prior="point-mass", seed=0, n_chains=20, n_draws=1000)
    drawn = fit(Data.of(X, y, graph=graph), settings).posterior.all_draws() != 0

    X, y = stats.zscore(X, ddof=1), stats.zscore(y, ddof=1)
    share = np.append([0.25] * 4, priors) / (1 + priors.sum())
    rate = loci.QTL_SHAPE / loci.FEWEST_USUAL_QTL
    models, log_weights = np.array(list(itertools.product((False, True), repeat=10))), []
    for held in models:
        M = np.eye(n) + 16 / (n - 1) * X[:, held] @ X[:, held].T
        squares = NOISE_PRIOR.scale + y @ np.linalg.solve(M, y) / 2
        log_weights.append(
            stats.nbinom.logpmf(held.sum(), loci.QTL_SHAPE, rate / (rate + 1))
            + special.gammaln(held.sum() + 1)
            + np.log(share[held]).sum()
            - np.linalg.slogdet(M)[1] / 2
            - (NOISE_PRIOR.shape + (n - 1) / 2) * np.log(squares)
        )
    exact = special.softmax(log_weights) @ models
    assert 0.1 < exact[4:].max() < 0.99
    assert np.abs(stats.ttest_1samp(drawn.mean(axis=1), exact).statistic).max() < 5


def test_a_pairs_probability_is_the_share_of_draws_inside_it():
    rng = np.random.default_rng(0)
    draw = np.concatenate([np.arange(980), np.arange(300)])
    places = np.vstack([rng.normal([1, 40], 0.08, (980, 2)), rng.normal([1, 80], 0.1, (300, 2))])
    places = places.round(2)
    sure, faint = likely_pairs(draw, places, 1000, 0.95)
    for pair in (sure, faint):
        low, high = places[pair.entries].min(axis=0), places[pair.entries].max(axis=0)
        inside = ((places >= low) & (places <= high)).all(axis=1)
        assert pair.probability == len(set(draw[inside])) / 1000
    assert 0.95 <= sure.probability < 0.98 and 0.28 < faint.probability <= 0.3


def test_an_f2_pair_needs_no_additive_by_additive_effect():
    states = gametes(MAP, N, 2).sum(axis=0)
    het = (states == 1) - 0.5
    y = 3 * het[:, FIRST] * het[:, SECOND] + np.random.default_rng(2).normal(size=N)
    result = map_qtl(cross_of("f2", states, y), "y", **QUICK)
    ((_, pair),) = result.interactions.iterrows()
    assert holds(pair, 1, FIRST) and holds(pair, 2, SECOND)
    assert pair["effect_dominance_dominance"] == pytest.approx(3, abs=16 / N**0.5)
    assert result.plot("pairs")


def test_a_skewed_additive_trait_has_no_pair():
    states = gametes(MAP, N, 3)[0]
    y = np.exp(states[:, [FIRST, SECOND]] @ [2, 2] + 0.7 * np.random.default_rng(3).normal(size=N))
    cross = cross_of("dh", states, y)
    assert len(map_qtl(cross, "y", family="gaussian", **QUICK).interactions)
    result = map_qtl(cross, "y", **QUICK)
    assert len(result.regions) == 2 and result.interactions.empty
    with pytest.raises(InputError, match="No pair"):
        result.plot("pairs")


def test_a_panel_has_pairs_among_its_regions(tmp_path):
    copies = gametes(MAP, 400, 4).sum(axis=0).astype(float)
    x = copies - 1
    y = x[:, FIRST] + x[:, SECOND] - 0.9 * x[:, FIRST] * x[:, SECOND]
    ids = [f"i{n}" for n in range(400)]
    about = {"iid": ids, "sid": MAP["marker"], "chromosome": MAP["chrom"], "bp_position": MAP["bp"]}
    to_bed(tmp_path / "panel.bed", copies, about)
    pheno = pd.DataFrame({"IID": ids, "y": y + np.random.default_rng(4).normal(size=400)})
    result = map_qtl(tmp_path / "panel.bed", "y", pheno=pheno, **QUICK)
    ((_, pair),) = result.interactions.iterrows()
    assert (pair["peak_marker1"], pair["peak_marker2"]) == ("m3", "m14")
    assert np.mean((result.predict(tmp_path / "panel.bed")["predicted"] - y) ** 2) < 0.1
    assert result.plot("pairs")


def test_founders_interact_through_their_regions_scores():
    cross = simulate(8, 4, 500, 1)[0]
    at = [10, len(cross.markers) - 10]
    first, second = (2 * cross.probabilities[:, :4, at].sum(axis=1) - 1).T
    y = first + second + first * second + np.random.default_rng(5).normal(size=len(first))
    cross = with_trait(cross, y)
    result = map_qtl(cross, "y", kinship="none", **QUICK)
    ((_, pair),) = result.interactions.iterrows()
    assert [pair["chrom1"], pair["chrom2"]] == list(cross.markers["chrom"][at])
    assert pair["lower"] > 0 and result.plot("pairs")


def test_no_regions_give_no_pairs_and_other_priors_are_refused():
    cross = simulate(4, 2, 100, 1)[0]
    noise = np.random.default_rng(6).normal(size=100)
    result = map_qtl(with_trait(cross, noise), "y", **QUICK)
    assert result.interactions.empty and "No pair of the regions" in " ".join(str(result).split())
    for option in ({"prior": "hs-map"}, {"cv": 3}):
        with pytest.raises(InputError, match="epistasis"):
            map_qtl(cross, "y", **QUICK, **option)
