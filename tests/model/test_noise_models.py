"""Weights, kinship and binary traits, against the model written out directly."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sampler_reference import NOISE, quadrature, term
from scipy import linalg, stats

from hsgmrf_genomics import Graph, HSGMRFRegressor, InputError, limits, load_fit
from hsgmrf_genomics.model.priors import PRIORS

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")


def families(n_families, size):
    return np.kron(np.eye(n_families), np.full((size, size), 0.7)) + 0.3 * np.eye(n_families * size)


@pytest.mark.parametrize("related", [False, True], ids=["weights", "weights and kinship"])
def test_the_posterior_agrees_with_quadrature(related, monkeypatch):
    monkeypatch.setattr("hsgmrf_genomics.model.engine.NOISE_PRIOR", NOISE)
    rng = np.random.default_rng(0)
    kinship, weights = families(8, 5), rng.permutation(np.linspace(0.2, 1.8, 40))
    X = stats.zscore(rng.normal(size=(40, 3)) + rng.normal(size=(8, 3)).repeat(5, 0), ddof=1)
    y = X @ [0.8, 0.6, 0] + 2 * rng.normal(size=8).repeat(5) + rng.normal(size=40)
    model = HSGMRFRegressor(Graph.chain(3), signs="off", n_chains=30, n_draws=2000, random_state=0)
    model.fit(X, y, weights=weights, kinship=kinship if related else None)

    def contrasts(ratio):
        """Rows that are free of the intercept and have independent noise."""
        centring = linalg.null_space(np.ones((1, 40))).T
        covariance = centring @ (np.diag(1 / weights) + ratio * kinship) @ centring.T
        return np.linalg.solve(np.linalg.cholesky(covariance), centring)

    def restricted_likelihood(ratio):
        rows = contrasts(ratio)
        return np.linalg.slogdet(rows @ rows.T)[1] / 2 - 39 * np.log(np.linalg.norm(rows @ y))

    ratio = model.posterior_.kinship_ratio
    best = max(np.geomspace(0.01, 30, 500), key=restricted_likelihood) if related else 0
    assert ratio == pytest.approx(best, rel=0.04)  # the two grids' steps
    rows = contrasts(ratio)
    unit = np.linalg.norm(rows @ y) / np.sqrt(39)
    chain = term([(0, 1), (1, 2)], [0])
    exact = np.array([quadrature(rows @ X, rows @ y / unit, chain, s, 14)[:6] for s in range(30)])
    ours = np.dstack([model.draws_ / unit, (model.draws_ / unit) ** 2]).mean(axis=1)
    error = np.sqrt((ours.var(axis=0) + exact.var(axis=0)) / 29)
    assert (abs(ours.mean(axis=0) - exact.mean(axis=0)) < 5 * error).all()


@pytest.fixture(scope="module")
def polygenic():
    """1,200 members of 60 families; the trait has a small effect at each of 300 markers."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(60, 300)).repeat(20, axis=0) + 0.6 * rng.normal(size=(1200, 300)) + 4
    order, values = rng.permutation(1200), X @ rng.normal(0, 0.06, 300)
    return X[order], values[order], values[order] + rng.normal(size=1200)


def test_kinship_from_markers_predicts_as_ridge_regression_does(polygenic, tmp_path):
    X, values, y = polygenic
    model = HSGMRFRegressor(n_draws=300, random_state=0).fit(X[:400], y[:400], kinship="markers")
    assert model.regions().empty
    centred = X - X[:400].mean(axis=0)
    gram = centred[:400].T @ centred[:400] + np.eye(300) / 0.06**2
    oracle = centred[400:] @ np.linalg.solve(gram, centred[:400].T @ y[:400]) + y[:400].mean()
    errors = [np.mean((guess - values[400:]) ** 2) for guess in (model.predict(X[400:]), oracle)]
    assert errors[0] < 1.2 * errors[1]
    lower, upper = model.predict_interval(X[400:], level=0.8, noise=False).T
    # Errors are shared within the 60 families, so three standard errors are about 0.12.
    assert abs(np.mean((lower < values[400:]) & (values[400:] < upper)) - 0.8) < 0.12
    model.save(tmp_path / "fit.nc")
    assert np.array_equal(load_fit(tmp_path / "fit.nc").predict(X[:5]), model.predict(X[:5]))


def test_markers_that_crowd_a_qtl_do_not_absorb_it():
    rng = np.random.default_rng(4)
    crowd = rng.normal(size=(300, 1)) + 0.2 * rng.normal(size=(300, 150))
    X = np.hstack([rng.normal(size=(300, 200)), crowd])
    y = X[:, :200] @ rng.normal(0, 0.07, 200) + 0.7 * crowd.mean(axis=1) + rng.normal(size=300)
    model = HSGMRFRegressor(Graph.chain(350), prior="hs", n_draws=200, random_state=0)
    total = model.fit(X, y, kinship="markers").draws_[..., 200:].sum(axis=2)
    assert abs(total.mean() - 0.7) < 3 * total.std() < 0.5


def test_kinship_is_matched_by_id():
    rng = np.random.default_rng(2)
    ids = [f"mouse {i}" for i in range(40)]
    X, kinship = pd.DataFrame(rng.normal(size=(40, 2)), ids), pd.DataFrame(families(8, 5), ids, ids)
    y = rng.normal(size=8).repeat(5) + 0.5 * rng.normal(size=40)
    model = HSGMRFRegressor(n_draws=10, random_state=0)
    draws = model.fit(X, y, kinship=kinship).draws_
    shuffled = kinship.loc[rng.permutation(ids), rng.permutation(ids)]
    assert np.array_equal(model.fit(X, y, kinship=shuffled).draws_, draws)
    assert model.describe()["kinship_share"] > 0.5


def test_a_binary_trait_with_kinship_has_its_effect_and_its_relatives_risk():
    rng, family = np.random.default_rng(0), np.repeat(np.arange(50), 16)
    X = rng.binomial(2, rng.beta(2, 2, (50, 400))[family]).astype(float)
    polygenic = (X - X.mean(axis=0)) / X.std(axis=0) @ rng.normal(size=400) / 20
    cases, new = polygenic + X[:, 100] + rng.normal(size=800) > 1.5, np.arange(800) % 4 == 0
    options = {"prior": "point-mass", "family": "binary", "random_state": 0}
    model = HSGMRFRegressor(Graph.chain(400), **options).fit(
        X[~new], cases[~new], kinship="markers"
    )
    assert abs(model.coef_[100] - 1) < 4 * model.posterior_.sd[100]
    beside_the_qtl = np.where(np.arange(400) == 100, 1, X[new])
    assert np.corrcoef(model.predict(beside_the_qtl), polygenic[new])[0, 1] > 4 / 200**0.5


def test_a_binary_trait_recovers_its_probit_coefficients():
    rng = np.random.default_rng(3)
    X, age = rng.normal(2, 3, (1500, 6)), rng.normal(40, 10, 1500)
    truth = stats.norm.cdf(-2 + 0.25 * X[:, 2] + 0.03 * age)
    model = HSGMRFRegressor(family="binary", random_state=0).fit(X, rng.random(1500) < truth, age)
    posterior = model.posterior_
    draws = np.dstack([model.draws_[..., 2], posterior.covariate, posterior.intercept])
    assert (abs(draws.mean(axis=(0, 1)) - [0.25, 0.03, -2]) < 4 * draws.std(axis=(0, 1))).all()
    assert model.converged_ and model.regions()["members"].tolist() == [(2,)]
    assert np.std(model.predict(X, age) - truth) < 0.04


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("binary", {}, "0 or 1"),
        ("poisson", {}, "robust, gaussian, binary"),
        ("gaussian", {"weights": np.arange(80)}, "above zero.*'0'"),
        ("gaussian", {"kinship": np.eye(3)}, r"\(3, 3\), but X has 80"),
        ("gaussian", {"kinship": np.triu(np.ones((80, 80)))}, "symmetric"),
        ("gaussian", {"kinship": 1.01 - families(16, 5)}, "distances"),
        ("gaussian", {"kinship": "pedigree"}, "'markers'"),
    ],
)
def test_bad_noise_models_are_refused(data, family, options, message):
    with pytest.raises(InputError, match=message):
        HSGMRFRegressor(family=family).fit(*data, **options)


def test_too_large_a_fit_is_refused_with_the_memory_it_would_need():
    with pytest.raises(InputError, match="about 24 GB"):
        HSGMRFRegressor().fit(np.zeros((3, 400_000)), [1, 2, 3])


@pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")
@pytest.mark.parametrize(
    ("prior", "n", "n_draws", "kinship"),
    [
        ("hs-gmrf", 20, 1000, None),
        ("hs-map+gmrf", 600, 10, None),
        ("point-mass", 100, 500, "markers"),
    ],
)
def test_the_estimate_of_memory_covers_the_peak(prior, n, n_draws, kinship):
    p, rng = 3000, np.random.default_rng(0)
    graph = Graph.chain(p, positions=np.arange(p))
    model = HSGMRFRegressor(graph, prior=prior, n_draws=n_draws, n_chains=1, random_state=1)
    X = rng.normal(size=(n, p))
    y = X[:, 5] + X @ X[:5].sum(axis=0) / p**0.5 + rng.normal(size=n)
    model.fit(X[:10], y[:10]).regions()  # so that compiling does not count
    tracemalloc.start()
    model.fit(X.copy(), y, kinship=kinship).regions()
    peak = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    arrays = limits.gigabytes(n, p, PRIORS[prior].draw_width(graph), 1, n_draws, bool(kinship))
    assert X.nbytes / 1e9 < peak < arrays - limits.LIBRARY_GIGABYTES
