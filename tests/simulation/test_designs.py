"""The generators against the populations that the paper describes."""

from functools import partial

import numpy as np
import pytest
from scipy.linalg import block_diag

from hsgmrf_genomics import InputError
from hsgmrf_genomics.simulation import sequential, stars

N = 20_000
ACTIVE = [0, 2, 4, 7, 9]


def chain_covariance(rho):
    return np.array([[rho ** abs(j - k) for j in range(10)] for k in range(10)])


def star_covariance(rho, opposed):
    with_hub = np.array([1, *[-rho if opposed else rho] * 2, *[rho] * 7])
    covariance = np.outer(with_hub, with_hub)
    np.fill_diagonal(covariance, 1)
    return covariance


POPULATIONS = [
    (sequential, [chain_covariance(0.9)] * 14),
    (partial(sequential, rho=0.5), [chain_covariance(0.5)] * 14),
    (stars, [star_covariance(0.9, True)] * 14),
    (partial(stars, rho=0.5, signs="same"), [star_covariance(0.5, False)] * 14),
    (partial(stars, rho=0.5, linked="half"), [star_covariance(0.5, True)] * 7 + [np.eye(70)]),
]


@pytest.mark.parametrize(("design", "blocks"), POPULATIONS)
def test_both_samples_come_from_the_population_whose_precision_is_the_graph(design, blocks):
    data, covariance = design(1, n=N), block_diag(*blocks)
    # Normal products have the variance 1 + r², and six standard errors cover 10,000 entries.
    allowed = 6 * np.sqrt((1 + covariance**2) / N)
    for X, y in ((data.X, data.y), (data.X_test, data.y_test)):
        assert (abs(X.T @ X / N - covariance) < allowed).all()
        noise_variance = np.mean((y - X @ data.coefficients) ** 2)
        assert noise_variance == pytest.approx(
            sum(data.coefficients**2) / 5, rel=5 * (2 / N) ** 0.5
        )
    assert abs(data.X.T @ data.X_test / N).max() < 6 / np.sqrt(N)
    linked = (abs(np.linalg.inv(covariance)) > 1e-9) & ~np.eye(140, dtype=bool)
    assert np.array_equal(data.graph.adjacency().toarray() != 0, linked)
    assert np.array_equal(data.connected, linked.any(axis=1))


@pytest.mark.parametrize(("signs", "sign"), [("mixed", -1), ("same", 1)])
@pytest.mark.parametrize(("p", "size", "n_connected"), [(140, 10, 70), (1000, 40, 480)])
def test_star_effects_are_the_papers(signs, sign, p, size, n_connected):
    data = stars(0, p=p, linked="half", signs=signs)
    expected = np.zeros((p // size, size))
    expected[ACTIVE] = [5, *[sign * 2.5**0.5] * 2, *[2.5**0.5] * (size - 3)]
    np.testing.assert_allclose(data.coefficients, expected.ravel())
    assert data.X.shape == data.X_test.shape == (100, p)
    assert data.connected.tolist() == [True] * n_connected + [False] * (p - n_connected)


def test_sequential_effects_have_the_predictors_covariance():
    effects = np.array([sequential(seed, n=1).coefficients.reshape(14, 10) for seed in range(400)])
    assert np.flatnonzero(effects.any(axis=(0, 2))).tolist() == ACTIVE
    groups = effects[:, ACTIVE].reshape(-1, 10)
    error = groups.T @ groups / len(groups) - chain_covariance(0.9)
    assert abs(error).max() < 5 * np.sqrt(2 / len(groups))


@pytest.mark.parametrize("design", [sequential, stars])
def test_a_seed_repeats_and_another_does_not(design):
    assert np.array_equal(design(3).y_test, design(3).y_test)
    assert not np.isin(design(3).X, design(4).X).any()


def test_fixed_effects_stay_while_the_data_change():
    first, second = (sequential(seed, effects_seed=1) for seed in (1, 2))
    assert np.array_equal(first.coefficients, second.coefficients)
    assert not np.isin(first.X, second.X).any()
    assert not np.isclose(first.coefficients[:10], first.X[0, :10]).any()


@pytest.mark.parametrize(
    "bad",
    [{"p": 100}, {"rho": 1}, {"rho": np.nan}, {"n": 0}, {"n": 2.5}, {"linked": "a"}, {"signs": 1}],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))} must be"):
        stars(0, **bad)
