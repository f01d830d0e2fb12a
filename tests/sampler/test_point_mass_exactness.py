"""The point-mass sampler leaves its posterior invariant, and these tests notice if not."""

import itertools

import numpy as np
import pytest
from sampler_reference import NOISE, correlated_predictors, some_loci
from scipy import special, stats

from hsgmrf_genomics.sampler import Liability
from hsgmrf_genomics.sampler.point_mass.one_trait import (
    PointMassChains,
    QTLState,
    locus_grams,
    task,
)
from hsgmrf_genomics.sampler.point_mass.positions import MOST_QTL, Schedule
from hsgmrf_genomics.sampler.regression import UNPENALISED_SD, build_regression

REPLICATES, LARGEST_Z = 6000, 5


def draw_from_prior(loci, noise_sd, rng):
    state = QTLState.empty(loci)
    state.noise_sd[0], state.n_qtl[0] = noise_sd, rng.poisson(rng.gamma(loci.shape, 1 / loci.rate))
    for qtl in range(state.n_qtl[0]):
        locus = state.locus[qtl] = rng.choice(len(loci.share), p=loci.share)
        size = state.size_class[qtl] = rng.choice(2, p=loci.class_weight)
        sds = loci.effect_sd[size, loci.columns[locus, : loci.n_columns[locus]]]
        state.effects[qtl, : len(sds)] = noise_sd * sds * rng.normal(size=len(sds))
    is_distinct = len(set(state.locus[: state.n_qtl[0]])) == state.n_qtl[0]
    return state if is_distinct else draw_from_prior(loci, noise_sd, rng)


def coefficients(loci, state):
    effects = np.zeros(loci.columns.size)
    for locus, own in zip(state.locus[: state.n_qtl[0]], state.effects, strict=False):
        effects[loci.columns[locus, : loci.n_columns[locus]]] += own[: loci.n_columns[locus]]
    return effects


def features(loci, state, X, y):
    effects, (count,), (noise_sd,) = coefficients(loci, state), state.n_qtl, state.noise_sd
    here = np.bincount(state.locus[:count], minlength=len(loci.share))
    misfit = np.sum((y - X @ effects) ** 2) / noise_sd**2
    sizes = [count, count**2, state.size_class[:count].sum(), np.log(noise_sd), np.log(misfit)]
    along = np.arctan(effects * (y @ X) / noise_sd**2)
    return np.hstack([here, np.arctan(np.abs(effects) / noise_sd), along, sizes])


def joint_test_z(n, k, binary, plant=lambda loci: loci, kinship=0.0):
    """Draw parameters and data from the model, then sweep: the joint law must not change."""
    rng, changes = np.random.default_rng([n, k]), []
    loci = some_loci(12, k, rng)
    X, level = correlated_predictors(n, 12 * k, rng), np.full((1, n), n**-0.5)
    X -= binary * X.mean(axis=0)
    # Loci are often passed over, and one window is not a stretch of the map.
    schedule = Schedule(rng.uniform(0.1, 1, 12), np.array([[9, 0, 4]]), 2.0)
    draw = np.empty((1, MOST_QTL * (1 + k) + binary + 2))
    axes, shrink = stats.ortho_group.rvs(n, random_state=0), np.linspace(0.3, 1, n)
    for _ in range(REPLICATES):
        noise_sd = 1.0 if binary else np.sqrt(NOISE.scale / rng.gamma(NOISE.shape))
        state = draw_from_prior(loci, noise_sd, rng)
        y = X @ coefficients(loci, state) + noise_sd * rng.normal(size=n)
        latent = y + UNPENALISED_SD * rng.normal()
        y -= binary * y.mean()
        liability = Liability(np.sign(latent), level, level @ latent) if binary else None
        if binary and kinship:
            side = np.sign(latent / shrink @ axes)
            liability = liability._replace(side=side, axes=axes, shrink=shrink**kinship)
        data, before = build_regression(X, y, NOISE, n, liability), features(loci, state, X, y)
        fixed = plant(loci), locus_grams(data.columns, loci), schedule, np.array([0.7, 0.3])
        task(data, *fixed, state)(rng, 4, draw, np.zeros(2, np.int64))
        changes.append(features(loci, state, X, data.latent if binary else y) - before)
    changes = np.array(changes)[:, np.any(changes, axis=0)]
    assert changes.shape[1] == 12 + 2 * loci.n_columns.sum() + 5 - binary
    return np.abs(changes.mean(axis=0) / changes.std(axis=0) * REPLICATES**0.5).max()


@pytest.mark.parametrize(
    ("n", "k", "binary"), [(5, 1, False), (40, 2, False), (10, 3, False), (12, 2, True)]
)
def test_joint_distribution_is_kept(n, k, binary):
    assert joint_test_z(n, k, binary) < LARGEST_Z


def test_a_binary_trait_keeps_it_with_kinship_but_not_with_the_wrong_one():
    assert (
        joint_test_z(12, 1, True, kinship=1.0) < LARGEST_Z < joint_test_z(12, 1, True, kinship=0.2)
    )


@pytest.mark.parametrize(
    "plant",
    [
        lambda loci: loci._replace(shape=loci.shape + 1),
        lambda loci: loci._replace(effect_sd=1.5 * loci.effect_sd),
    ],
    ids=["one QTL too many in the prior odds", "effects too wide"],
)
def test_a_planted_error_fails_the_joint_test(plant):
    assert joint_test_z(5, 1, False, plant) > LARGEST_Z


@pytest.mark.parametrize(("n", "k"), [(8, 1), (40, 2)])
def test_it_agrees_with_enumeration(n, k):
    rng = np.random.default_rng(n)
    loci = some_loci(4, k, rng, shape=2.0, rate=1.0)
    X = correlated_predictors(n, 4 * k, rng)
    y = X[:, [0, 2]] @ [0.8, -0.6] + rng.normal(size=n)
    kinds = list(itertools.product(range(4), range(2)))
    variances, weight = np.zeros((8, 4 * k)), np.outer(loci.share, loci.class_weight).ravel()
    for row, (locus, size) in zip(variances, kinds, strict=True):
        own = loci.columns[locus, : loci.n_columns[locus]]
        row[own] = loci.effect_sd[size, own] ** 2
    log_weights, summaries = [], []
    for count in range(5):
        for chosen in itertools.combinations(range(8), count):
            copies = np.bincount(chosen, minlength=8)
            if copies.reshape(4, 2).all(axis=1).any():
                continue
            M = np.eye(n) + X * (copies @ variances) @ X.T
            solved = np.linalg.solve(M, y)
            log_weights.append(
                stats.nbinom.logpmf(count, loci.shape, loci.rate / (loci.rate + 1))
                + special.gammaln(count + 1)
                + copies @ np.log(weight)
                - np.linalg.slogdet(M)[1] / 2
                - (NOISE.shape + n / 2) * np.log(NOISE.scale + y @ solved / 2)
            )
            summaries.append(
                [*copies.reshape(4, 2).any(axis=1), *copies @ variances * (solved @ X)]
            )
    exact = special.softmax(log_weights) @ np.array(summaries)

    data = build_regression(X, y, NOISE, n, None)
    chains = PointMassChains(data, loci, np.random.SeedSequence(0), n_chains=40)
    chains.warm_up()
    draw, locus, effects = chains.slots(chains.advance(1000))
    ours = np.zeros((40 * 1000, 4 + 4 * k))
    ours[draw, locus] = 1
    np.add.at(ours, (draw[:, None], 4 + loci.columns[locus]), effects)
    ours = ours.reshape(40, 1000, -1).mean(axis=1)[:, exact != 0]
    assert np.abs(ours.mean(axis=0) - exact[exact != 0]).max() < 0.02
    assert np.abs(stats.ttest_1samp(ours, exact[exact != 0]).statistic).max() < LARGEST_Z
