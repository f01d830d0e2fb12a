"""The engine: from data and settings to a fit."""

import warnings
from contextlib import closing
from dataclasses import replace

import numpy as np
from joblib import effective_n_jobs
from scipy import linalg, sparse
from scipy.special import ndtri

from hsgmrf_genomics.errors import ConvergenceWarning
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.limits import check_size
from hsgmrf_genomics.model.convergence import Diagnose, Progress, draw_until_converged
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.model.inputs import Data
from hsgmrf_genomics.model.loci import LocusMap, ld_reach, root_along_map, single_locus_lod
from hsgmrf_genomics.model.posterior import Posterior, dense, evenly_spaced, pooled
from hsgmrf_genomics.model.priors import PRIORS, Prior, Start, settle_signs
from hsgmrf_genomics.model.replicates import LineMeans
from hsgmrf_genomics.model.robust import Treatment, treat
from hsgmrf_genomics.model.scaling import (
    Observations,
    Predictors,
    Scaled,
    SharedPredictors,
    covariance_root,
    shortened_digits,
    standardise,
)
from hsgmrf_genomics.model.settings import Settings
from hsgmrf_genomics.model.threads import one_blas_thread
from hsgmrf_genomics.sampler import Liability, NoisePrior
from hsgmrf_genomics.sampler.chains import ThreadedChains
from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.sampler.regression import draw_liabilities

POLYGENIC_DRAWS, HERITABILITY_DRAWS = 100, 500
# For a trait of unit variance. A larger shape or a smaller scale would reward fits that
# interpolate when p > n; this scale adds a hundredth of one sample's variance to the residuals.
NOISE_PRIOR = NoisePrior(shape=1e-3, scale=5e-3)
# A trait of up to so many values is a score. Where one locus explains half of it, its noise gets at
# least the variance of its rounding, a twelfth of its squared step.
MOST_SCORES, ROUNDING_VARIANCE = 10, 1 / 12


def fit(data: Data, settings: Settings, shared: SharedPredictors | None = None) -> Fit:
    """Sample the posterior, and warn if the chains did not converge."""
    given = data.as_binary() if settings.family == "binary" else data.given
    (n, p), graph, prior = given.X.shape, data.graph(), PRIORS[settings.prior]
    width = prior.draw_width(graph)
    check_size(n, p, width, settings.n_chains, settings.n_draws, given.kinship is not None)
    given = given._replace(n_markers=graph.n_single)
    prior.check(settings.prior, graph, n)
    with one_blas_thread(), closing(Progress(settings.verbose)) as progress:
        treatment = treat(given) if settings.family == "robust" else Treatment.none(given.y)
        lines = LineMeans.of(given.rows(treatment.kept)._replace(y=treatment.y))
        prepare = shared.of if shared else Predictors.of
        predictors = prepare(lines.observations, effective_n_jobs(settings.n_jobs))
        scaled = Scaled.of(lines.observations, predictors, prior.has_positions)
        posterior = draw_posterior(lines.observations, scaled, graph, prior, settings, progress)
    scale = treatment.scale
    posterior = replace(
        posterior,
        covariate_names=given.covariate_names,
        covariate=lines.covariate_effects(posterior.covariate),
        trait_knots=posterior.trait_knots if scale is None else np.array(scale),
        n_samples=n,
        n_lines=0 if given.replicates is None else len(lines.observations.y),
        n_tied_left_out=0 if treatment.spike is None else int((~treatment.kept).sum()),
        tied_value=treatment.spike or 0.0,
    )
    notes = [*data.notes, *treatment.in_words(given.y, data.samples)]
    outliers = list(data.samples[treatment.outliers(given.y)])
    fitted = Fit(posterior, settings, notes=notes, outliers=outliers)
    if not fitted.converged:
        warnings.warn(fitted.convergence_note(), ConvergenceWarning, stacklevel=3)
    return fitted


def draw_posterior(
    given: Observations,
    data: Scaled,
    graph: Graph,
    prior: Prior,
    settings: Settings,
    progress: Progress,
) -> Posterior:
    """`data` is `given` on the sampler's scale. The posterior is in the units of `given`."""
    p, lod = graph.n_nodes, np.empty(0)
    if graph.positions is not None:
        lod = single_locus_lod(data.X, data.y, LocusMap.of(graph).columns)
    graph = settle_signs(graph, settings.signs, data.X)
    graph = graph if prior.signed else graph.with_signs(1)
    chain_seed, own_seed = np.random.SeedSequence(settings.seed).spawn(2)
    noise_prior = _with_rounding(given.y, data, lod) if prior.has_positions else NOISE_PRIOR
    noise = (noise_prior, data.degrees_of_freedom, _liability(given, data))
    jobs, root, reach = effective_n_jobs(settings.n_jobs), np.empty((0, p)), 0
    if prior.has_positions:
        reach = ld_reach(graph, given.X, data.x_mean)
    else:
        root = covariance_root(given.X)
    start = Start(data, graph, noise, (chain_seed, settings.n_chains, jobs, progress), root, reach)
    chains, rng = prior.chains(start), np.random.default_rng(own_seed)
    diagnose = prior.diagnoser(chains, start, settings.level)
    draws, ess, rhat = sample(chains, diagnose, data.x_sd, settings, progress)
    effects, rest = chains.split(draws, p)
    effects = prior.identified(effects, start)
    on_basis, global_scale, noise_sd = np.split(rest, [-1 - chains.n_terms, -1], axis=1)
    if not given.binary:
        errors = rng.standard_normal((len(rest), len(data.y_on_basis)))
        on_basis = data.y_on_basis + noise_sd * errors
    intercept, covariate = data.unpenalised(effects, on_basis)
    y_sd, standard_error = _trait_scales(given, data, effects, on_basis, noise_sd.mean())
    polygenic = np.empty((0, p + 1))
    if isinstance(given.kinship, str) and data.whitening.ratio:
        chosen = evenly_spaced(POLYGENIC_DRAWS, len(rest))
        subset = [dense(part[chosen]) for part in (effects, on_basis, noise_sd)]
        trait = data
        if noise[2] is not None:
            y, y_on_basis = _liability_draws(noise[2], data, subset[0], rng)
            trait = replace(data, y=y, y_on_basis=y_on_basis)
        polygenic = _polygenic_draws(trait, rng, *subset)
    noise_sd = data.y_unit * noise_sd
    if prior.has_positions:
        coefficient = data.sparse_coefficients(effects)
        noise_sd, global_scale = map(shortened_digits, (noise_sd, global_scale))
        root = root_along_map(graph, given.X, np.diff(coefficient.indptr) / len(rest), jobs)
    else:
        coefficient = data.overwrite_with_coefficients(draws)
    shape = draws.shape[:2]
    posterior = Posterior(
        graph=graph,
        covariate_names=given.covariate_names,
        coefficient=coefficient,
        covariate=covariate.reshape(*shape, -1),
        intercept=intercept.reshape(shape),
        noise_sd=noise_sd.reshape(shape),
        global_scale=global_scale.reshape(*shape, -1).copy(),
        ess=ess,
        rhat=rhat,
        x_sd=data.x_sd,
        y_sd=y_sd,
        standard_error=standard_error,
        covariance_root=root,
        kinship_ratio=data.whitening.ratio,
        polygenic=polygenic,
        n_samples=len(data.y),
        n_sweeps=chains.sweeps,
        seed=settings.seed,
        spike=prior.has_point_mass,
        has_positions=prior.has_positions,
        lod=lod,
        ld_reach=reach,
    )
    return replace(posterior, heritability=_heritability(posterior, given, data, rng))


def _with_rounding(y: Floats, data: Scaled, lod: Floats) -> NoisePrior:
    """Or a nearly Mendelian score would be fitted exactly, by chance QTL for each odd line."""
    if not 2 < len(scores := np.unique(y)) <= MOST_SCORES:
        return NOISE_PRIOR
    explained = 1 - 10 ** (-2 * lod.max(initial=0) / len(y))
    variance = 2 * explained * ROUNDING_VARIANCE * (np.median(np.diff(scores)) / data.y_unit) ** 2
    return NOISE_PRIOR._replace(scale=NOISE_PRIOR.scale + data.degrees_of_freedom * variance / 2)


def _liability(given: Observations, data: Scaled) -> Liability | None:
    if not given.binary:
        return None
    start = data.basis.sum(axis=0) * ndtri(given.y.mean())
    liability = Liability(2 * given.y - 1, data.basis.T.copy(), start)
    if data.rotation.axes is None:
        return liability
    start = data.y_on_basis  # the intercept's direction is no longer that of a column of ones
    axes = np.ascontiguousarray(data.rotation.axes.T)
    return liability._replace(on_basis=start.copy(), axes=axes, shrink=data.whitening.shrink)


def _liability_draws(
    liability: Liability, data: Scaled, effects: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """For each draw of the effects, as `Scaled` has `y` and `y_on_basis`. One pass warms up."""
    fitted, y = effects @ data.X.T, data.y.copy()
    drawn, on_basis = np.empty_like(fitted), np.empty((len(fitted), len(liability.basis)))
    for draw in 2 * [*range(len(fitted))]:
        draw_liabilities(liability, y, y - fitted[draw], on_basis[draw], rng)
        drawn[draw], on_basis[draw] = y, liability.on_basis
    return drawn, on_basis


def sample(
    chains: ThreadedChains, diagnose: Diagnose, x_sd: Floats, settings: Settings, progress: Progress
) -> tuple[Floats, Floats, Floats]:
    """The draws, ESS and R-hat. A constant column's coefficient is zero, and is not judged."""
    with progress.announcing_compilation(chains.kernel):
        chains.warm_up()
    progress.stage = "warmed up"
    p, varying = len(x_sd), np.flatnonzero(x_sd)
    if settings.n_draws is None:
        draws, *judged = draw_until_converged(
            chains, diagnose, varying, settings.targets, settings.max_sweeps, progress
        )
    else:
        draws = chains.advance(settings.n_draws)
        judged = list(diagnose(draws, varying))
    ess, rhat = np.full(p, float(draws[..., 0].size)), np.ones(p)
    ess[varying], rhat[varying] = judged
    return draws, ess, rhat


def _trait_scales(
    given: Observations, data: Scaled, effects: Floats, on_basis: Floats, noise_sd: float
) -> tuple[float, float]:
    """The trait's sd, and a lone predictor's standard error in trait sds."""
    if given.binary:
        fitted = data.X @ effects.mean(axis=0) + data.basis @ on_basis.mean(axis=0)
        if data.rotation.axes is not None:
            fitted = data.rotation.axes @ (fitted / data.whitening.shrink)
        y_sd = np.sqrt(1 + data.whitening.ratio + fitted.var())
        # Seeing only the liability's side is as good as seeing it with this much noise.
        noise_sd = data.whitening.visible**-0.5
    else:
        y_sd = data.y_unit * np.std(given.y / data.y_unit, ddof=1)
    squares = np.einsum("ij,ij->j", data.X, data.X)
    typical = np.median(squares[squares > 0]) if squares.any() else 1.0
    return float(y_sd), float(noise_sd * data.y_unit / y_sd / np.sqrt(typical))


def _heritability(
    posterior: Posterior, given: Observations, data: Scaled, rng: np.random.Generator
) -> Floats:
    """The kinship's share by REML holds the QTL's too, unless the QTL alone explain more."""
    chosen = evenly_spaced(HERITABILITY_DRAWS, posterior.noise_sd.size)
    effects = pooled(posterior.coefficient)[chosen]
    if isinstance(effects, sparse.csc_array):
        used = np.flatnonzero(np.diff(effects.indptr))
        values = (effects[:, used] @ given.X.T[used]).T
    else:
        values = given.X @ effects.T
    values /= posterior.noise_sd.ravel()[chosen]
    basis = linalg.orth(np.column_stack([np.ones(len(values)), standardise(given.covariates)[0]]))
    explained = np.var(values - basis @ (basis.T @ values), axis=0)
    by_qtl = explained / (explained + 1 + posterior.kinship_ratio)
    return np.maximum(by_qtl, data.whitening.shared_variance(len(chosen), rng))


def _polygenic_draws(
    data: Scaled, rng: np.random.Generator, effects: Floats, on_basis: Floats, noise_sd: Floats
) -> Floats:
    """Kinship from the markers amounts to a small Gaussian effect at each. Draw those effects.

    A draw from their prior is corrected by its misfit (Bhattacharya et al. 2016). The arrays are
    large, so `effects` is overwritten.
    """
    n = len(data.X)
    variance = data.whitening.ratio * data.polygenic_shares * n / (n - 1)

    def centred_normals(width: int) -> Floats:
        """So that few draws give the mean without Monte Carlo error."""
        values = rng.standard_normal((len(effects), width))
        values -= values.mean(axis=0)
        values *= (1 - 1 / len(values)) ** -0.5
        return values

    prior = centred_normals(effects.shape[1])
    prior *= noise_sd * np.sqrt(variance)
    errors = noise_sd * data.whitening.shrink * centred_normals(n)
    along_basis = data.y_on_basis - on_basis - prior @ data.x_on_basis.T
    effects += prior
    misfit = data.y - effects @ data.X.T + along_basis @ data.basis.T - errors
    drawn = np.matmul(misfit, data.X, out=effects)
    drawn += misfit @ data.basis @ data.x_on_basis
    drawn *= variance
    drawn += prior
    coefficients = data.overwrite_with_coefficients(drawn)
    coefficients = coefficients.astype(np.float32)
    return np.column_stack([coefficients, (-coefficients @ data.x_mean).astype(np.float32)])
