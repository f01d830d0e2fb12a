"""The robust family: put a trait on a scale that no few individuals can capture.

A quick forward selection gives residuals. Where they are normal but for a few outliers, those are
left out. Otherwise the trait is fitted by its normal scores, scaled so that effects keep its units.
This comes before sampling, so it serves every prior and leaves a clean trait as it is.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import chdtri, ndtr, ndtri

from hsgmrf_genomics.errors import name_a_few
from hsgmrf_genomics.model.scaling import EXPLAINED, Observations, standardise
from hsgmrf_genomics.model.threads import blocks
from hsgmrf_genomics.sampler.compiled import Floats

# How often a normal trait is taken to have an outlier, and how often to be skewed.
FALSE_ALARMS = 0.005
FEWEST_SAMPLES = 20
MOST_OUTLIERS, MOST_OUTLYING_SHARE = 3, 0.025
# Outliers this many times as far as the limit are slips, and may be more of the samples.
GROSS, MOST_GROSS_SHARE = 2, 0.1
MOST_STEPS = 30
# In twice the log likelihood ratio: what another scale must gain over the usual choice.
CLEARLY_BETTER = 6
# Skewed values can flatter a rare allele by chance, so they must gain this much more a sample.
VALUES_HANDICAP = 0.15
LEAST_SPIKE_SHARE = 0.1
HUBER_BEND, HUBER_ROUNDS = 1.345, 20
N_KNOTS, WIDEST_SCORE = 17, 2.3
# A value this many times the knots' range beyond them is named, though only its rank counts.
FAR_OUT = 4


class TraitScale(NamedTuple):
    """The way back from the fitted scale to the trait's: linear between knots, and beyond them."""

    fitted: Floats
    trait: Floats

    def __call__(self, values: Floats) -> Floats:
        segment = np.clip(np.searchsorted(self.fitted, values) - 1, 0, len(self.fitted) - 2)
        slopes = np.diff(self.trait) / np.diff(self.fitted)
        return self.trait[segment] + slopes[segment] * (values - self.fitted[segment])

    def mean(self, values: Floats, noise_sd: float) -> Floats:
        """The trait's mean where the fitted scale has these means."""
        # The scale is a line plus a hinge at each inner knot, and a hinge's mean is known.
        slopes = np.diff(self.trait) / np.diff(self.fitted)
        mean = self.trait[0] + slopes[0] * (values - self.fitted[0])
        for knot, bend in zip(self.fitted[1:-1], np.diff(slopes), strict=True):
            z = (values - knot) / noise_sd
            mean += bend * noise_sd * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
        return mean


class Treatment(NamedTuple):
    """What is fitted in place of the trait: `y` for the rows that are `kept`."""

    kept: np.ndarray
    y: Floats
    scale: TraitScale | None = None
    spike: float | None = None  # the value of the rows that are not kept, if they are no outliers

    @classmethod
    def none(cls, y: Floats) -> Self:
        return cls(np.ones(len(y), dtype=bool), y)

    def outliers(self, trait: Floats) -> np.ndarray:
        """Which of the trait's values were left out as outliers, or would dwarf all others."""
        if self.scale is None:
            return ~self.kept
        low, high = self.scale.trait[[0, -1]]
        return self.kept & (np.maximum(trait - high, low - trait) > FAR_OUT * (high - low))

    def in_words(self, trait: Floats, names: pd.Index) -> list[str]:
        sentences, outliers = [], np.flatnonzero(self.outliers(trait))
        if self.spike is not None:
            sentences.append(
                f"{(~self.kept).sum():,} samples have the value {self.spike:g}, which nothing "
                "that was measured explains. They were left out, so effects are among the others. "
                "Predictions allow for their share."
            )
        if self.scale is not None:
            sentences.append(
                "The trait is not normally distributed, so it was fitted by its ranks. "
                "Effects are averages in the trait's own units."
            )
        if len(outliers):
            outliers = outliers[np.argsort(-np.abs(trait[outliers] - np.median(trait)))]
            values = ", ".join(f"{value:g}" for value in trait[outliers[:5]])
            fate = "Counted only by their rank"
            if self.scale is None:
                fate = "Left out as outliers, far from what all else predicts"
            sentences.append(
                f"{fate}: {name_a_few(names[outliers].unique())} (with {values}, where the "
                f"median is {np.median(trait):g}). Check these samples."
            )
        if sentences:
            sentences[-1] += " To fit the values as they are, give --family gaussian."
        return sentences


def on_trait_scale(draws: Floats, knots: Floats, tied_share: float, tied_value: float) -> Floats:
    """(draws, rows) of new values, from the fitted scale. `knots` are a `TraitScale`'s, if they
    are numbers, and that share of the draws takes the value of those who were left out for it.
    """
    if np.isfinite(knots).any():
        draws = TraitScale(*knots)(draws)
    return np.where(np.arange(len(draws))[:, None] < tied_share * len(draws), tied_value, draws)


def treat(given: Observations) -> Treatment:
    y, as_it_is = given.y, Treatment.none(given.y)
    if len(y) < FEWEST_SAMPLES or len(np.unique(y)) < 3:
        return as_it_is
    by_rank = _by_rank(y, as_it_is.kept)
    pilot = _Pilot.of(given, by_rank)
    distance, is_normal = _distances(given, pilot)
    if distance.max() > 1 or not is_normal:  # the ranks may have missed what the values show
        by_value = Treatment(distance <= 1, y[distance <= 1])
        distance, is_normal = _distances(given, _Pilot.of(given, by_value))
    inliers, n_mild = distance <= 1, np.sum((distance > 1) & (distance <= GROSS))
    by_value = Treatment(inliers, y[inliers]) if np.ptp(y[inliers]) else as_it_is
    values, counts = np.unique(y, return_counts=True)
    largest, second = np.sort(counts)[:-3:-1]  # rounding ties many values alike
    has_spike = (
        largest >= max(LEAST_SPIKE_SHARE * len(y), 2 * second) and len(values) > FEWEST_SAMPLES
    )
    few_are_mild = n_mild <= max(MOST_OUTLIERS, MOST_OUTLYING_SHARE * len(y))
    keeps_most = bool((~inliers).sum() <= max(MOST_OUTLIERS, MOST_GROSS_SHARE * len(y)))
    if is_normal and few_are_mild and keeps_most and not has_spike:
        return by_value

    others = [(by_value, VALUES_HANDICAP * max(len(y), 100))] * keeps_most
    if has_spike:
        spike = values[counts.argmax()]
        others.append((_by_rank(y, y != spike)._replace(spike=float(spike)), 0))
    gains = [
        _Pilot.of(given, each).evidence - pilot.evidence - handicap for each, handicap in others
    ]
    chosen = others[np.argmax(gains)][0] if max(gains, default=0) > CLEARLY_BETTER else by_rank
    return as_it_is if chosen.scale is not None and not np.ptp(chosen.scale.trait) else chosen


def with_ranks(treatment: Treatment, y: Floats) -> Treatment:
    """By ranks if that can be done, to match other traits."""
    if treatment.scale is not None or len(y) < FEWEST_SAMPLES or len(np.unique(y)) < 3:
        return treatment
    ranked = _by_rank(y, np.ones(len(y), dtype=bool))
    return ranked if ranked.scale is not None and np.ptp(ranked.scale.trait) else treatment


def normal_scores(values: Floats) -> Floats:
    """With unit variance. Tied values share the mean of their scores."""
    _, tie, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = ndtri((np.arange(len(values)) + 0.5) / len(values))
    shared = (np.add.reduceat(scores, np.cumsum(counts) - counts) / counts)[tie]
    return shared / max(shared.std(), 1e-300)


def _by_rank(trait: Floats, kept: np.ndarray) -> Treatment:
    """The trait's slope on its scores is the mean slope of the way back (Stein's lemma)."""
    y, scores = trait[kept], normal_scores(trait[kept])
    reach = min(WIDEST_SCORE, -ndtri(2.5 / len(y)))  # no knot depends on the two most extreme
    at = np.linspace(-reach, reach, N_KNOTS)
    knots = np.quantile(y, ndtr(at), method="hazen")
    bounded = np.clip(y, knots[0], knots[-1])
    mean, slope = bounded.mean(), (bounded - bounded.mean()) @ scores / len(y)
    return Treatment(kept, mean + slope * scores, TraitScale(mean + slope * at, knots))


class _Pilot(NamedTuple):
    """Forward selection, with each predictor charged for the search that found it."""

    columns: Floats  # (n, m): the intercept, the covariates and the chosen predictors
    evidence: float  # twice the log likelihood ratio against the mean, less those charges

    @classmethod
    def of(cls, given: Observations, treatment: Treatment) -> Self:
        X, kept, (n, p) = given.X, treatment.kept, (len(treatment.y), given.X.shape[1])
        columns = np.column_stack([np.ones(len(X)), standardise(given.covariates)[0]])
        # Rows that are left out are zero in every vector here, so that X is never copied.
        basis, y = linalg.orth(columns * kept[:, None]), np.zeros(len(X))
        y[kept] = standardise(treatment.y[:, None])[0][:, 0]
        residual = y - basis @ (basis.T @ y)
        rows = slice(None) if kept.all() else kept
        total = n * np.concatenate([X[rows, part].var(axis=0, dtype=float) for part in blocks(p)])

        def times_X(vectors: Floats) -> Floats:
            """In blocks, as NumPy would copy all of a panel to raise its precision."""
            return np.hstack([vectors @ X[:, part] for part in blocks(p)])

        centred = basis - np.outer(kept, basis.sum(axis=0) / n)
        left, scores = total - (times_X(centred.T) ** 2).sum(axis=0), times_X(residual)
        charge, chosen, least = 2 * np.log(p) + 2, list[int](), EXPLAINED * n
        evidence = n * np.log(max(float(y @ y), least) / max(float(residual @ residual), least))
        while len(chosen) < min(MOST_STEPS, (n - basis.shape[1]) // 5):
            squares = residual @ residual
            drops = scores**2 / np.where(left > 1e-6 * total, left, np.inf)
            best = int(drops.argmax())
            gain = n * np.log(max(squares, least) / max(squares - drops[best], least)) - charge
            # A first step that falls short still tells two weak scales apart.
            evidence += gain if gain > 0 or not chosen else 0
            if gain <= 0:
                break
            direction = (X[:, best] - X[kept, best].mean(dtype=float)) * kept
            direction -= basis @ (basis.T @ direction)
            direction /= np.linalg.norm(direction)
            overlap, along = times_X(direction), direction @ residual
            left, scores = left - overlap**2, scores - along * overlap
            basis, residual = np.column_stack([basis, direction]), residual - along * direction
            chosen.append(best)
        return cls(np.column_stack([columns, standardise(X[:, chosen])[0]]), float(evidence))


def _distances(given: Observations, pilot: _Pilot) -> tuple[Floats, bool]:
    """How far out each value is, as a multiple of the limit for an outlier; and whether the
    residuals of those within it look normal.

    An outlier must be one without the predictors too. The pilot only guesses where a QTL lies, so
    beside a large one it would take the recombinants for outliers.
    """
    n = len(given.y)
    # The median's own error would make outliers of normal values, most of all in few samples.
    limit = -ndtri(FALSE_ALARMS / 2 / n) * (1 + 8 / n)
    residual, sd = _huber_residuals(given, pilot.columns)
    sd = max(sd, float(np.mean(np.minimum(np.abs(residual), limit * sd) ** 2)) ** 0.5)
    distance = np.abs(residual) / (limit * sd)
    if distance.max() > 1:
        plain, plain_sd = _huber_residuals(given, pilot.columns[:, : 1 + given.covariates.shape[1]])
        # Half of a trait may share one value, and then the median is no measure of its spread.
        plain_sd = max(plain_sd, float(np.ptp(np.quantile(plain, [0.15, 0.85])) / 2 / ndtri(0.85)))
        distance = np.minimum(distance, np.abs(plain) / (limit * plain_sd))
    rest = standardise(residual[distance <= 1, None])[0]
    skewness, excess = np.mean(rest**3), max(np.mean(rest**4) - 3, 0)
    return distance, bool(n * (skewness**2 / 6 + excess**2 / 24) < chdtri(2, FALSE_ALARMS))


def _huber_residuals(given: Observations, columns: Floats) -> tuple[Floats, float]:
    """Those of a regression that outliers cannot draw to them, and their sd by the median."""
    root_weights, y = np.sqrt(given.weights), given.y - np.median(given.y)
    basis, y = linalg.orth(columns * root_weights[:, None]), y * root_weights
    spread = np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", basis, basis), EXPLAINED))
    trust, least = np.ones(len(y)), 1e-6 * float(np.abs(y[y != 0]).min())
    for _ in range(HUBER_ROUNDS):
        trusted = basis.T * trust
        residual = (y - basis @ np.linalg.lstsq(trusted @ basis, trusted @ y)[0]) / spread
        sd = max(float(np.median(np.abs(residual)) / ndtri(0.75)), least)
        trust = HUBER_BEND / np.maximum(np.abs(residual) / sd, HUBER_BEND)
    return residual, sd
