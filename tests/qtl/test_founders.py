"""Founder effects are identified, whole, and counted once."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.founders import simulate
from hsgmrf_genomics import load_fit, map_qtl


@pytest.fixture(scope="module")
def even_split():
    cross, _, effects = simulate(8, 4, 500, 1)
    return map_qtl(cross, "y", seed=0, prior="hs-map"), effects


def founder_effects(regions):
    return regions.filter(regex="^effect_.$").to_numpy()


@pytest.mark.parametrize("prior", ["point-mass", "hs-map"])
def test_an_even_split_converges_on_effects_that_sum_to_zero(prior):
    cross, _, effects = simulate(8, 4, 500, 1)
    result = map_qtl(cross, "y", seed=0, prior=prior)
    assert result.model.converged_ and result.model.posterior_.n_sweeps < 10_000
    by_locus = result.coefficients.groupby("locus")["mean"].sum()
    np.testing.assert_allclose(by_locus, 0, atol=1e-9)
    (found,) = founder_effects(result.regions)
    np.testing.assert_allclose(found, effects, atol=0.4)  # the standard error is 0.12


def test_a_saved_fit_keeps_the_sets_of_founders(even_split, tmp_path):
    even_split[0].model.save(tmp_path / "fit.nc")
    graph = load_fit(tmp_path / "fit.nc").graph_
    turned = graph.reordered(graph.nodes[::-1])
    assert list(turned.nodes[turned.alternatives[1]]) == [f"m1_3:{name}" for name in "ABCDEFGH"]


def regions_of(result, planted):
    """Of a posterior with these effects: (founder, locus): (size, share of the draws)."""
    shape = result.model.draws_.shape
    draws = np.zeros((result.n_draws, 8, 63))
    for (founder, locus), (size, share) in planted.items():
        draws[: round(len(draws) * share), founder, locus] = size
    posterior = replace(result.fit.posterior, coefficient=draws.reshape(shape))
    return replace(result, fit=replace(result.fit, posterior=posterior)).regions


def test_a_founders_two_parts_inside_anothers_make_one_whole_effect(even_split):
    planted = {(0, 4): 2, (0, 6): 2, (1, 4): -2, (1, 5): -1, (1, 6): -2, (2, 5): 1}
    regions = regions_of(even_split[0], {key: (size, 1) for key, size in planted.items()})
    np.testing.assert_allclose(founder_effects(regions), [[4, -5, 1, 0, 0, 0, 0, 0]], atol=1e-9)


def test_linked_qtl_that_pull_opposite_ways_stay_apart(even_split):
    regions = regions_of(even_split[0], {(0, 4): (8, 1), (0, 5): (-8, 1)})
    np.testing.assert_allclose(regions["effect_A"], [7, -7])


def test_variance_explained_counts_the_founders_without_a_region_of_their_own(even_split):
    result = even_split[0]
    regions = regions_of(result, {(0, 4): (0.4, 1)})
    carries = simulate(8, 4, 500, 1)[0].probabilities[:, 0, 4]
    expected = np.var(0.4 * carries, ddof=1) / result.model.posterior_.y_sd**2
    assert list(regions["terms"]) == ["A"]
    assert regions.at[0, "variance_explained"] == pytest.approx(expected, rel=1e-3)


def test_one_sure_qtl_does_not_excuse_a_doubtful_one(even_split):
    regions = regions_of(even_split[0], {(0, 4): (8, 1), (0, 30): (0.5, 0.7)})
    assert list(regions["chrom"]) == ["1"]
