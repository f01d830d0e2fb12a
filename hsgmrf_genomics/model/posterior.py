"""A fitted posterior, and how it is drawn from checked data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg

from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model.convergence import Targets, draw_until_converged
from hsgmrf_genomics.model.diagnostics import ess_and_rhat
from hsgmrf_genomics.model.priors import PRIORS
from hsgmrf_genomics.model.progress import Progress
from hsgmrf_genomics.model.scaling import Scaled, reciprocal
from hsgmrf_genomics.sampler import Chains, NoisePrior, build_problem
from hsgmrf_genomics.sampler.compiled import Floats, Ints

# For a trait of unit variance. A larger shape or a smaller scale would reward fits that
# interpolate when p > n; this scale adds a hundredth of one sample's variance to the residuals.
NOISE_PRIOR = NoisePrior(shape=1e-3, scale=5e-3)


@dataclass(frozen=True)
class Run:
    """How to sample."""

    prior: str
    n_draws: int | None
    n_chains: int
    max_sweeps: int
    targets: Targets
    seed: int
    n_jobs: int


@dataclass(frozen=True, eq=False)
class Posterior:
    """All that a fit knows. Draws have the shape (chains, draws, ...) and the user's units."""

    graph: Graph
    covariate_names: pd.Index
    coefficient: Floats
    covariate: Floats
    intercept: Floats
    noise_sd: Floats
    global_scale: Floats  # for each term of the prior, on the standardised scale
    ess: Floats
    rhat: Floats
    x_sd: Floats
    y_sd: float  # once the covariates are accounted for
    # Its cross product is the standardised predictors' covariance given the covariates.
    covariance_root: Floats
    n_samples: int
    n_sweeps: int
    seed: int

    def standardised(self, columns: Ints, signs: Floats | float = 1.0) -> Floats:
        """(all draws, columns): effects in trait sds for a predictor's sd, times `signs`."""
        effects = pooled(self.coefficient).take(columns, axis=1)
        effects *= signs * self.x_sd[columns] / self.y_sd
        return effects


def pooled(draws: Floats) -> Floats:
    """The chains one after another."""
    return draws.reshape(draws.shape[0] * draws.shape[1], *draws.shape[2:])


def draw_posterior(
    data: Scaled, graph: Graph, covariate_names: pd.Index, run: Run, progress: Progress
) -> Posterior:
    terms = PRIORS[run.prior](graph)
    chain_seed, own_seed = np.random.SeedSequence(run.seed).spawn(2)
    problem = build_problem(data.X, data.y, terms, NOISE_PRIOR, data.degrees_of_freedom)
    chains = Chains(problem, chain_seed, run.n_chains, run.n_jobs, progress)
    chains.warm_up()
    progress.stage = "warmed up"

    p, varying = graph.n_nodes, np.flatnonzero(data.x_sd)
    if run.n_draws is None:
        draws, *judged = draw_until_converged(
            chains, varying, run.targets, run.max_sweeps, progress
        )
    else:
        draws = chains.advance(run.n_draws)
        judged = list(ess_and_rhat(draws, varying))
    ess, rhat = np.full(p, float(draws[..., 0].size)), np.ones(p)
    ess[varying], rhat[varying] = judged

    effects, noise_sd = draws[..., :p], draws[..., -1]
    intercept, covariate = data.unpenalised_draws(
        effects, noise_sd, np.random.default_rng(own_seed)
    )
    return Posterior(
        graph=graph,
        covariate_names=covariate_names,
        coefficient=effects * (data.y_sd * reciprocal(data.x_sd)) + 0.0,  # no negative zeros
        covariate=covariate,
        intercept=intercept,
        noise_sd=data.y_sd * noise_sd,
        global_scale=draws[..., p:-1].copy(),
        ess=ess,
        rhat=rhat,
        x_sd=data.x_sd,
        y_sd=float(data.y_sd),
        covariance_root=linalg.qr(data.X, mode="raw")[1] / np.sqrt(len(data.y) - 1),
        n_samples=len(data.y),
        n_sweeps=chains.sweeps,
        seed=run.seed,
    )
