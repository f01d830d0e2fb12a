"""From checked inputs to a posterior."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model.convergence import draw_until_converged
from hsgmrf_genomics.model.diagnostics import ess_and_rhat
from hsgmrf_genomics.model.posterior import Posterior, pooled
from hsgmrf_genomics.model.priors import (
    PRIORS,
    Horseshoe,
    grouped_prior,
    has_spike,
    settle_signs,
    shares_scales,
)
from hsgmrf_genomics.model.progress import Progress
from hsgmrf_genomics.model.scaling import Observations, Scaled
from hsgmrf_genomics.model.settings import Run
from hsgmrf_genomics.model.sharing import predictors_of
from hsgmrf_genomics.sampler import Chains, Liability, NoisePrior, build_problem
from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.sampler.rivals.chains import RivalChains
from hsgmrf_genomics.sampler.rivals.regression import build_regression
from hsgmrf_genomics.sampler.threaded import ThreadedChains

POLYGENIC_DRAWS = 500
# For a trait of unit variance. A larger shape or a smaller scale would reward fits that
# interpolate when p > n; this scale adds a hundredth of one sample's variance to the residuals.
NOISE_PRIOR = NoisePrior(shape=1e-3, scale=5e-3)


def draw_posterior(given: Observations, graph: Graph, run: Run, progress: Progress) -> Posterior:
    data, p = Scaled.of(given, predictors_of(given)), graph.n_nodes
    graph = settle_signs(graph, run.signs, data.X)
    graph = graph if PRIORS[run.prior].signed else graph.with_signs(1)
    chain_seed, own_seed = np.random.SeedSequence(run.seed).spawn(2)
    chains, rng = (
        _start(given, data, graph, run, chain_seed, progress),
        np.random.default_rng(own_seed),
    )
    draws, ess, rhat = _sample(chains, data, run, progress)

    effects, on_basis, global_scale, noise_sd = np.split(
        draws, [p, -1 - chains.n_terms, -1], axis=2
    )
    if not given.binary:
        errors = rng.standard_normal((*draws.shape[:2], len(data.y_on_basis)))
        on_basis = data.y_on_basis + noise_sd * errors
    intercept, covariate = data.unpenalised(effects, on_basis)
    y_sd, standard_error = _trait_scales(given, data, effects, on_basis, noise_sd.mean())
    posterior = Posterior(
        graph=graph,
        covariate_names=given.covariate_names,
        coefficient=data.coefficients(effects),
        covariate=covariate,
        intercept=intercept,
        noise_sd=data.y_unit * noise_sd[..., 0],
        global_scale=global_scale.copy(),
        ess=ess,
        rhat=rhat,
        x_sd=data.x_sd,
        y_sd=y_sd,
        standard_error=standard_error,
        covariance_root=data.covariance_root,
        kinship_ratio=data.whitening.ratio,
        polygenic=np.empty((0, p + 1)),
        n_samples=len(data.y),
        n_sweeps=chains.sweeps,
        seed=run.seed,
        spike=has_spike(run.prior),
    )
    if isinstance(given.kinship, str) and data.whitening.ratio:
        chosen = posterior.spread_over(min(POLYGENIC_DRAWS, noise_sd.size))
        subset = (pooled(part)[chosen] for part in (effects, on_basis, noise_sd))
        return replace(posterior, polygenic=_polygenic_draws(data, rng, *subset))
    return posterior


def _start(
    given: Observations,
    data: Scaled,
    graph: Graph,
    run: Run,
    seed: np.random.SeedSequence,
    progress: Progress,
) -> ThreadedChains:
    liability = None
    if given.binary:
        start = data.basis.sum(axis=0) * ndtri(given.y.mean())
        liability = Liability(2 * given.y - 1, data.basis.T.copy(), start)
    prior, noise = PRIORS[run.prior], (NOISE_PRIOR, data.degrees_of_freedom, liability)
    running = (seed, run.n_chains, run.n_jobs, progress)
    chains: ThreadedChains
    if shares_scales(run.prior, graph):
        regression = build_regression(data.X, data.y, *noise)
        grouped = grouped_prior(graph, regression.columns, data.x_sd)
        chains = RivalChains(regression, grouped, *running)
    elif isinstance(prior, Horseshoe):
        chains = Chains(build_problem(data.X, data.y, prior.terms(graph), *noise), *running)
    else:
        regression = build_regression(data.X, data.y, *noise)
        chains = RivalChains(regression, prior.build(graph, regression.columns), *running)
    with progress.announcing_compilation(chains.kernel):
        chains.warm_up()
    progress.stage = "warmed up"
    return chains


def _sample(
    chains: ThreadedChains, data: Scaled, run: Run, progress: Progress
) -> tuple[Floats, Floats, Floats]:
    """The draws, ESS and R-hat. A constant column's coefficient is zero, and is not judged."""
    p, varying = len(data.x_sd), np.flatnonzero(data.x_sd)
    if run.n_draws is None:
        draws, *judged = draw_until_converged(
            chains, varying, run.targets, run.max_sweeps, progress
        )
    else:
        draws = chains.advance(run.n_draws)
        judged = list(ess_and_rhat(draws, varying))
    ess, rhat = np.full(p, float(draws[..., 0].size)), np.ones(p)
    ess[varying], rhat[varying] = judged
    return draws, ess, rhat


def _trait_scales(
    given: Observations, data: Scaled, effects: Floats, on_basis: Floats, noise_sd: float
) -> tuple[float, float]:
    """The trait's sd, and a lone predictor's standard error in trait sds."""
    if given.binary:
        fitted = data.X @ effects.mean(axis=(0, 1)) + data.basis @ on_basis.mean(axis=(0, 1))
        y_sd, share = np.sqrt(1 + fitted.var()), given.y.mean()
        # Seeing only the liability's side is as good as seeing it with this much noise.
        noise_sd = np.sqrt(share * (1 - share) * 2 * np.pi) * np.exp(ndtri(share) ** 2 / 2)
    else:
        y_sd = data.y_unit * np.std(given.y / data.y_unit, ddof=1)
    squares = np.einsum("ij,ij->j", data.X, data.X)
    typical = np.median(squares[squares > 0]) if squares.any() else 1.0
    return float(y_sd), float(noise_sd * data.y_unit / y_sd / np.sqrt(typical))


def _polygenic_draws(
    data: Scaled, rng: np.random.Generator, effects: Floats, on_basis: Floats, noise_sd: Floats
) -> Floats:
    """Kinship from the markers amounts to a small Gaussian effect at each. Draw those effects.

    A draw from their prior is corrected by its misfit (Bhattacharya et al. 2016).
    """
    n = len(data.y)
    variance = data.whitening.ratio * data.polygenic_shares * n / (n - 1)
    prior = noise_sd * np.sqrt(variance) * rng.standard_normal(effects.shape)
    errors = noise_sd * data.whitening.shrink * rng.standard_normal((len(effects), n))
    along_basis = data.y_on_basis - on_basis - prior @ data.x_on_basis.T
    misfit = data.y - (effects + prior) @ data.X.T + along_basis @ data.basis.T - errors
    correction = misfit @ data.X + misfit @ data.basis @ data.x_on_basis
    coefficients = data.coefficients(prior + variance * correction)
    return np.column_stack([coefficients, -coefficients @ data.x_mean])
