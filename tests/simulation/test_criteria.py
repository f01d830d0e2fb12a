"""The criteria against scikit-learn, ArviZ and R's coda."""

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.metrics import matthews_corrcoef, mean_squared_error

from hsgmrf_genomics import HSGMRFRegressor, InputError
from hsgmrf_genomics.simulation import geweke_z, matthews_correlation, score, sequential, stars

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")


def fitted(data):
    model = HSGMRFRegressor(data.graph, n_chains=2, n_draws=100, random_state=0)
    return model.fit(data.X, data.y)


@pytest.mark.filterwarnings("ignore:A single label")
def test_matthews_correlation_is_scikit_learns():
    rng = np.random.default_rng(0)
    for _ in range(100):
        selected, relevant = rng.random((2, 12)) < rng.choice([0, 0.3, 0.6, 1], (2, 1))
        expected = matthews_corrcoef(relevant, selected)
        assert matthews_correlation(selected, relevant) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("selected", [[0, 2, 3], [True], [0.2, 0.9, 1], [0, 1, np.nan]])
def test_indices_and_probabilities_are_not_taken_for_a_selection(selected):
    with pytest.raises(InputError, match="True or False for each of the 3"):
        matthews_correlation(selected, [True, False, True])


def test_geweke_z_is_codas(rscript, tmp_path):
    rng = np.random.default_rng(0)
    filters = [[1], [1, -0.5], [1, -0.98], [1, 0.6], [1, -0.5, 0.3, -0.4]]
    chain = np.column_stack([lfilter([1], each, rng.normal(size=1000)) for each in filters])
    stuck_at_first = np.r_[np.zeros(150), rng.normal(size=850)]
    chain = np.column_stack([chain, chain[:, 0] + np.linspace(0, 2, 1000), stuck_at_first])
    np.savetxt(tmp_path / "chain.txt", chain)
    code = """chain <- as.matrix(read.table(commandArgs(TRUE)))
        for (n in c(1000, 301, 57))
            cat(format(coda::geweke.diag(chain[1:n, ])$z, digits = 15), "")"""
    expected = np.array(rscript(code, tmp_path / "chain.txt").split(), float)
    ours = np.concatenate([geweke_z(chain[:n]) for n in (1000, 301, 57)])
    np.testing.assert_allclose(ours, expected, rtol=1e-8)


def test_geweke_z_passes_over_constants_and_refuses_several_chains():
    assert np.isnan(geweke_z(np.full((100, 2), 0.1))).all()
    with pytest.raises(InputError, match=r"one chain.*\(40, 100, 2\)"):
        geweke_z(np.zeros((40, 100, 2)))


def test_scores_agree_with_other_libraries_on_each_subset():
    from arviz_stats.base import array_stats

    data = stars(1, linked="half", rho=0.5)
    model, truth = fitted(data), data.coefficients
    scores = score(model, data, level=0.8)
    lower, upper = array_stats.hdi(model.draws_.reshape(-1, 140).T, 0.8).T
    subsets = {"": slice(None), "_connected": slice(70), "_unconnected": slice(70, None)}
    for suffix, among in subsets.items():
        expected = matthews_corrcoef(truth[among] != 0, (lower * upper > 0)[among])
        assert scores[f"mcc{suffix}"] == pytest.approx(expected)
    for suffix, among in (subsets | {"_zero": truth == 0, "_nonzero": truth != 0}).items():
        expected = {
            "mse": mean_squared_error(truth[among], model.coef_[among]),
            "coverage": np.mean((np.clip(truth, lower, upper) == truth)[among]),
            "width": np.mean((upper - lower)[among]),
        }
        assert {name: scores[name + suffix] for name in expected} == pytest.approx(expected)
    predicted = model.intercept_ + data.X_test @ model.coef_
    assert scores["mspe"] == pytest.approx(mean_squared_error(data.y_test, predicted))


def test_scores_follow_a_given_selection_and_drifting_chains():
    data = sequential(1)
    model = fitted(data)
    scores = score(model, data, selected=data.coefficients == 0)
    assert scores["mcc"] == pytest.approx(-1)
    assert scores.filter(like="_unconnected").isna().tolist() == [True] * 4
    model.draws_[:] += 100 * (np.arange(100) > 20)[:, None]
    assert score(model, data)["geweke"] == 0 < scores["geweke"]
