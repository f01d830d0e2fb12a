"""From a table of traits and the settings to a joint fit."""

import warnings
from contextlib import closing
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse

from hsgmrf_genomics.errors import ConvergenceWarning, InputError, name_a_few
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.limits import MOST_JOINT_EFFECTS, MOST_UNLINKED_TRAITS, check_size
from hsgmrf_genomics.model.convergence import Progress
from hsgmrf_genomics.model.engine import sample
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.model.joint.draws import JointDraws
from hsgmrf_genomics.model.joint.knots import Knots
from hsgmrf_genomics.model.joint.traits import LineTable
from hsgmrf_genomics.model.loci import (
    LocusMap,
    ld_reach,
    locus_widths,
    point_mass_prior,
    root_along_map,
)
from hsgmrf_genomics.model.posterior import Posterior, evenly_spaced, pooled
from hsgmrf_genomics.model.priors import settle_signs
from hsgmrf_genomics.model.regions.positions import diagnose_positions
from hsgmrf_genomics.model.relatedness import Kinship, Rotation, Whitening, marker_kinship
from hsgmrf_genomics.model.scaling import (
    Observations,
    Predictors,
    as_if_typed_at_random,
    on_grid,
    reciprocal,
    unpenalised_columns,
)
from hsgmrf_genomics.model.settings import Settings
from hsgmrf_genomics.model.threads import one_blas_thread
from hsgmrf_genomics.sampler.compiled import Floats
from hsgmrf_genomics.sampler.point_mass.many_traits import JointChains
from hsgmrf_genomics.sampler.point_mass.noise import build_traits
from hsgmrf_genomics.sampler.point_mass.positions import MOST_QTL

MOST_KNOTS, MOST_EFFECTS_AT_KNOTS, FEWEST_KNOTS = 24, 48, 6
LINES_FOR_A_KNOT, LINES_FOR_A_TRAIT = 6, 3
PREDICTING_DRAWS = 400
# Than for one trait: sizes here are in sds of the traits, and not of their noise.
SMALLER_EFFECTS = 0.75
# The covariances' prior scale is this share of the traits' own, which counts as half a line.
PRIOR_SHARE = 0.5
# Of the traits' correlation, and of the kinship, whose faintest axes would only slow the sampler.
LEAST_EIGENVALUE, LEAST_RELATEDNESS = 1e-4, 0.1
LEAST_KINSHIP_RATIO = 0.05
# Two traits' correlation is shrunk as if this many more lines showed none.
SHRINKING_LINES = 5


def most_knots(n_traits: int, n_lines: int, k: int, has_graph: bool) -> int:
    """For loci with k effects each. Refuses what the sampler cannot take."""
    most = min(MOST_UNLINKED_TRAITS, n_lines // LINES_FOR_A_TRAIT, MOST_JOINT_EFFECTS // k)
    if has_graph and most >= 2:
        wanted = min(MOST_KNOTS, n_lines // LINES_FOR_A_KNOT, MOST_EFFECTS_AT_KNOTS // k)
        return min(most, max(wanted, FEWEST_KNOTS))
    if n_traits > most:
        raise InputError(
            f"{n_traits:,} traits are too many for one model of these data, which allow {most}. "
            "For a series, give --trait-graph chain. Otherwise fit fewer together."
        )
    return n_traits


class _Relatedness(NamedTuple):
    """The kinship beyond the covariates, with a first guess of its ratio to the noise."""

    axes: Floats
    eigenvalues: Floats  # times that ratio
    to_markers: Floats | None = None  # from the axes' coefficients to their polygenic effects

    @classmethod
    def of(cls, kinship: Kinship, X: Floats, Y: Floats, basis: Floats, root: Floats) -> Self:
        if kinship is None:
            return cls(np.empty((len(X), 0)), np.empty(0))
        if isinstance(kinship, str):
            matrix, shares = marker_kinship(X)
        else:
            beyond = np.diag(root) - basis @ (basis.T * root)
            matrix, shares = beyond @ kinship @ beyond.T, None
        rotation = Rotation.of(np.ones(len(X)), matrix)
        if rotation.axes is None or rotation.eigenvalues is None:
            return cls.of(None, X, Y, basis, root)
        ratios = [Whitening.of(rotation, basis, y, None).ratio for y in np.nan_to_num(Y).T]
        ratio = max(float(np.median(ratios)), LEAST_KINSHIP_RATIO)
        kept = rotation.eigenvalues > LEAST_RELATEDNESS
        axes, eigenvalues = rotation.axes[:, kept], rotation.eigenvalues[kept]
        if shares is None:
            return cls(axes, ratio * eigenvalues)
        to_markers = X.T @ (axes * np.sqrt(ratio / eigenvalues) / matrix.diagonal().mean())
        to_markers *= shares[:, None]
        return cls(axes, ratio * eigenvalues, to_markers)

    def unexplained(self) -> float:
        """The variance of a line's polygenic effect that a fit leaves, in the axes' variances."""
        variances = self.eigenvalues / (1 + self.eigenvalues * (self.to_markers is not None))
        return float(variances.sum() / len(self.axes))


def fit_joint(
    X: Floats,
    graph: Graph,
    table: LineTable,
    knots: Knots,
    settings: Settings,
    kinship: Kinship = None,
    selectively_typed: bool = False,
) -> Fit:
    """X and any kinship have a row for each individual. The posterior's own coefficients are of
    the mean standardised trait, and its `joint` has those of each.
    """
    (n, p), loci, average = (len(table.Y), X.shape[1]), LocusMap.of(graph), table.average
    width = MOST_QTL * (1 + loci.columns.shape[1] * knots.interpolation.shape[1])
    check_size(n, p, width, settings.n_chains, settings.n_draws, kinship is not None)
    jobs, genotypes = effective_n_jobs(settings.n_jobs), X
    with one_blas_thread(), closing(Progress(settings.verbose)) as progress:
        empty = np.empty(0), np.empty(0), pd.Index([])
        predictors = Predictors.of(Observations(average @ X, *empty, table.weights, None), jobs)
        reach = ld_reach(graph, genotypes, genotypes.mean(axis=0, dtype=float))
        X, x_sd, root = predictors.X, predictors.sd, predictors.rotation.root_weights
        unpenalised, to_user = unpenalised_columns(table.covariates.to_numpy(float))
        basis, triangle = np.linalg.qr(unpenalised * root[:, None])
        x_on_basis = basis.T @ X
        X -= basis @ x_on_basis
        at_knots = knots.pooled(table.Y)
        unit = float(np.sqrt(np.nanmean(at_knots**2)))
        Y = on_grid(at_knots * (root[:, None] / unit))
        if selectively_typed:
            X = as_if_typed_at_random(X, np.nan_to_num(Y))
        kinship = average @ kinship @ average.T if isinstance(kinship, np.ndarray) else kinship
        related = _Relatedness.of(kinship, X, Y, basis, root)

        covariance = _covariance(Y, table.names if knots.laplacian is None else None)
        priors = PRIOR_SHARE * covariance, (0.0, len(covariance) + 2.0)
        data, _ = build_traits(X, Y, basis, related.axes, related.eigenvalues, *priors)
        # The prior's sizes are in standard errors, which grow with what is missing.
        squares = np.einsum("ij,ij->i", data.columns, data.columns) * np.isfinite(Y).mean()
        prior = point_mass_prior(graph, squares, x_sd, reach, n, False)
        prior = prior._replace(effect_sd=SMALLER_EFFECTS * prior.effect_sd)
        running = np.random.SeedSequence(settings.seed), settings.n_chains
        chains = JointChains(
            data,
            prior,
            knots.sharing(covariance),
            (*running, jobs, progress),
        )
        widths = locus_widths(graph, loci, reach)
        diagnose = partial(diagnose_positions, chains, loci, widths, settings.level)
        draws, ess, rhat = sample(chains, diagnose, x_sd, settings, progress)

    size, shape = Y.shape[1], draws.shape[:2]
    draw, locus, effects = chains.slots(draws)
    columns, n_qtl = loci.columns[locus], np.bincount(draw, minlength=draws[..., 0].size)
    effects = effects.reshape(*columns.shape, size) * reciprocal(x_sd)[columns, None]
    if graph.alternatives is not None:
        varies = x_sd[columns, None] > 0
        effects -= varies * effects.mean(axis=1, keepdims=True, where=varies)
    held = (columns >= 0) & (x_sd[columns] > 0)
    draw, column, effects = draw[held.nonzero()[0]], columns[held], effects[held]
    coefficient = sparse.csc_array((effects.mean(axis=1), (draw, column)), (len(n_qtl), p))
    with one_blas_thread():
        covariance_root = root_along_map(
            graph, genotypes, np.bincount(column, None, p) / len(n_qtl), jobs
        )

    rest = pooled(draws)[:, chains.n_slot_columns : -1]
    noise, of_axes = rest[:, -2 * size**2 :].mean(axis=0).reshape(2, size, size)
    polygenic = np.zeros((p, size))
    if related.to_markers is not None:
        polygenic = related.to_markers @ chains.mean_on_axes().T * reciprocal(x_sd)[:, None]
    # What a column's effect takes from the coefficients of the intercept and the covariates.
    from_basis = to_user @ np.linalg.inv(triangle)
    taken = from_basis @ x_on_basis * x_sd
    taken[0] += predictors.mean
    predicting = evenly_spaced(PREDICTING_DRAWS, len(rest))
    on_basis = rest[predicting, : -2 * size**2].reshape(len(predicting), size, -1) * n**0.5
    coefficients = from_basis @ on_basis.swapaxes(1, 2) - taken @ polygenic
    ends = draw.searchsorted([predicting, predicting + 1])
    for own, start, stop in zip(coefficients, *ends, strict=True):
        own -= taken[:, column[start:stop]] @ effects[start:stop]
    misfit = table.Y - np.nan_to_num(at_knots) @ knots.interpolation.T
    joint = JointDraws(
        traits=table.names,
        loadings=table.units[:, None] * knots.interpolation * unit,
        draw=draw,
        column=column,
        effects=effects.astype(np.float32),
        predicting=predicting,
        unpenalised=coefficients,
        offsets=table.offsets,
        polygenic=polygenic,
        noise=noise,
        polygenic_error=of_axes * related.unexplained(),
        own_variance=table.units**2 * (np.nanmean(misfit**2, axis=0) + LEAST_EIGENVALUE**2),
        trait_sd=table.units,
        n_observed=np.isfinite(table.Y).sum(axis=0),
        trait_knots=table.trait_knots(),
        tied=table.tied(),
    )
    posterior = Posterior(
        graph=settle_signs(graph, settings.signs, X),
        covariate_names=table.covariates.columns,
        coefficient=coefficient,
        covariate=np.zeros((*shape, table.covariates.shape[1])),
        intercept=np.zeros(shape),
        noise_sd=draws[..., -1].copy(),
        global_scale=n_qtl.reshape(*shape, 1).astype(float),
        ess=ess,
        rhat=rhat,
        x_sd=x_sd,
        y_sd=1.0,
        standard_error=n**-0.5,
        covariance_root=covariance_root,
        ld_reach=reach,
        kinship_ratio=float(np.trace(of_axes) / np.trace(noise) * related.eigenvalues.sum() / n),
        polygenic=np.empty((0, p + 1)),
        n_samples=n,
        n_sweeps=chains.sweeps,
        seed=settings.seed,
        spike=True,
        has_positions=True,
        joint=joint,
    )
    fitted = Fit(posterior, settings, notes=table.in_words(), outliers=table.outliers)
    if not fitted.converged:
        warnings.warn(fitted.convergence_note(), ConvergenceWarning, stacklevel=3)
    return fitted


def _covariance(Y: Floats, names: pd.Index | None) -> Floats:
    """From the lines that have each pair of traits, and made positive definite."""
    seen, values = np.isfinite(Y).astype(float), np.nan_to_num(Y)
    counts, squares = seen.T @ seen, (values**2).T @ seen
    correlation = values.T @ values * reciprocal(np.sqrt(squares * squares.T))
    is_copy = np.triu((np.abs(correlation) > 1 - 1e-9) & (counts > 2 * SHRINKING_LINES), 1)
    if names is not None and is_copy.any():
        copies = name_a_few(names[np.argwhere(is_copy)[0]])
        raise InputError(f"The traits {copies} have the same values. Leave one of them out.")
    is_rare = counts < np.minimum.outer(counts.diagonal(), counts.diagonal()) / 2
    correlation *= counts / np.maximum(counts + SHRINKING_LINES * is_rare, 1)
    eigenvalues, axes = np.linalg.eigh(correlation)
    # A negative eigenvalue shows how far the pairs disagree.
    correlation = axes * np.maximum(eigenvalues, max(LEAST_EIGENVALUE, -eigenvalues[0])) @ axes.T
    sd = np.sqrt(squares.diagonal() / np.maximum(counts.diagonal(), 1) / correlation.diagonal())
    return correlation * np.outer(sd, sd)
