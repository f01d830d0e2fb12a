"""What stands in for dense draws and a whole covariance gives what those would."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray
from scipy import sparse

from hsgmrf_genomics import Graph, HSGMRFRegressor, load_fit
from hsgmrf_genomics.model.posterior import credible_interval
from hsgmrf_genomics.model.relatedness import LD_REACH, marker_kinship
from hsgmrf_genomics.model.scaling import covariance_root, standardise

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")
N, P = 150, 2400


@pytest.fixture(scope="module")
def panel():
    """Two chromosomes. One has two close QTL whose counted alleles are opposed."""
    rng = np.random.default_rng(0)
    X = (rng.random((2, N, P)) < 0.04).cumsum(axis=2) + rng.integers(2, size=(2, N, 1))
    X = np.abs((X % 2).sum(axis=0) - 2 * rng.integers(2, size=P)).astype(float)
    X[:, 306] *= np.sign(np.corrcoef(X[:, 300], X[:, 306])[0, 1])
    y = X[:, 300] + X[:, 306] + X[:, 2000] + X @ rng.normal(0, 0.03, P) + rng.normal(size=N)
    return X, y


def fit(X, y, **options):
    graph = Graph.chain(np.arange(P) // 1200, positions=np.arange(P))
    model = HSGMRFRegressor(graph, prior="point-mass", n_draws=300, random_state=1, **options)
    return model.fit(X, y, kinship="markers")


@pytest.fixture(scope="module")
def model(panel):
    return fit(*panel)


@pytest.mark.parametrize("kind", ["hpd", "equal-tailed"])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_sparse_intervals_are_those_of_the_dense_draws(kind, level):
    rng = np.random.default_rng(1)
    draws = rng.normal(1, 1, (400, 401)) * (np.arange(400)[:, None] < np.arange(401))
    expected = credible_interval(draws, level, kind)
    np.testing.assert_array_equal(credible_interval(sparse.csc_array(draws), level, kind), expected)


def test_summaries_are_those_of_the_dense_draws(model):
    table, draws = model.summary(), model.draws_.reshape(-1, P)
    np.testing.assert_allclose(table["mean"], draws.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(table["sd"], draws.std(axis=0, ddof=1), atol=1e-12)
    np.testing.assert_array_equal(table["pip"], (draws != 0).mean(axis=0))


@pytest.mark.parametrize("level", [0.6, 0.95])
def test_the_short_root_gives_the_regions_of_the_whole_one(panel, model, level):
    whole = replace(model.posterior_, covariance_root=covariance_root(panel[0]))
    assert len(model.posterior_.covariance_root) < N / 5
    expected = replace(model.fit_, posterior=whole).regions(level)
    assert len(expected) >= 2
    pd.testing.assert_frame_equal(model.regions(level), expected, rtol=0.005)


def test_the_file_is_small_and_comes_back_whole(panel, model, tmp_path):
    model.save(path := tmp_path / "fit.nc")
    assert path.stat().st_size < model.draws_.nbytes / 10
    loaded = load_fit(path)
    np.testing.assert_array_equal(loaded.draws_, model.draws_)
    pd.testing.assert_frame_equal(loaded.regions(), model.regions())
    new = panel[0][:3]
    np.testing.assert_array_equal(loaded.predict_interval(new), model.predict_interval(new))
    with xarray.open_datatree(path) as tree:  # as the manual reads it
        parts = (tree["sparse_beta"][name] for name in ("value", "pooled_draw", "first_entry"))
        draws = sparse.csc_array(tuple(parts), shape=(1200, P))
    np.testing.assert_array_equal(draws.toarray(), model.draws_.reshape(-1, P))


def test_threads_change_nothing_in_a_panel(panel, model):
    other = fit(*panel, n_jobs=3)
    np.testing.assert_array_equal(other.draws_, model.draws_)
    np.testing.assert_array_equal(other.posterior_.polygenic, model.posterior_.polygenic)


def test_the_kinship_in_blocks_is_the_plain_one(panel):
    X, block = standardise(panel[0])[0], np.arange(P) // LD_REACH
    is_near = np.abs(block - block[:, None]) <= 1
    shares = 1 / ((X.T @ X / (N - 1)) ** 2 * is_near).sum(axis=0)
    shares /= shares.sum()
    kinship, found = marker_kinship(X, jobs=2)
    np.testing.assert_allclose(found, shares, rtol=1e-4)
    np.testing.assert_allclose(kinship, X * shares @ X.T, atol=1e-5)
