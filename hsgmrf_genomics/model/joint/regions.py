"""Each region's effect on each trait, and what they amount to."""

from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.model.joint.draws import JointDraws
from hsgmrf_genomics.model.loci import LocusMap, locus_widths
from hsgmrf_genomics.model.posterior import Posterior, credible_interval
from hsgmrf_genomics.model.regions import is_within_false_share
from hsgmrf_genomics.model.regions.joining import effect_names
from hsgmrf_genomics.model.regions.positions import oriented_kinds
from hsgmrf_genomics.sampler.compiled import Floats

CONSISTENT, SPECIFIC, TRADE_OFF, UNCERTAIN = "consistent", "specific", "trade-off", "uncertain"
PATTERNS = {CONSISTENT: "p_consistent", SPECIFIC: "p_specific", TRADE_OFF: "p_trade_off"}
# A QTL acts on a trait if its effect passes a standard error, or this share of its largest.
LEAST_SHARE_OF_LARGEST = 0.25
# A second QTL counts within this share of the widest region, if an effect passes so many errors.
NEARBY, LEAST_ERRORS = 0.15, 2.0
_LIKELIER_THAN_NOT = 0.5
_EFFECTS = ["effect", "lower", "upper", "probability"]


def effects_by_trait(
    posterior: Posterior, joint: JointDraws, regions: pd.DataFrame, level: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each of the model's `regions`, and a row for each region and trait.

    Effects are those of the draws with a QTL in the region. Probabilities are of all draws.
    """
    loci, n_draws = LocusMap.of(posterior.graph), posterior.noise_sd.size
    locus, in_errors = loci.of_nodes()[joint.column], joint.n_observed**0.5 / joint.trait_sd
    reached = locus_widths(posterior.graph, loci, posterior.ld_reach).cumsum()
    described, tables = [], []
    for number, region in enumerate(regions.itertuples(), 1):
        first, last, peak = loci.names.get_indexer([region.first, region.last, region.peak])
        holding = np.unique(joint.draw[(locus >= first) & (locus <= last)])
        kinds = effect_draws(posterior, joint, region)
        effects = {kind: drawn[holding] for kind, drawn in kinds.items()}
        sds = posterior.x_sd[loci.columns[peak][loci.columns[peak] >= 0]]
        scaled = {kind: effects[kind] * sd * in_errors for kind, sd in zip(kinds, sds, strict=True)}
        main = max(scaled, key=lambda kind: np.linalg.norm(scaled[kind].mean(axis=0)))
        table = {"region": number, "trait": joint.traits}
        for kind in (None, *effects) if main is not None else (None,):
            drawn = effects[kind or main]
            names, bounds = effect_names(kind), credible_interval(drawn, level, "equal-tailed")
            table |= zip(names, (drawn.mean(axis=0), *bounds.T), strict=True)
            sure = np.maximum((drawn > 0).sum(axis=0), (drawn < 0).sum(axis=0)) / n_draws
            table["probability" if "effect" in names else f"{names[0]}_probability"] = sure
        shares = _variance_shares(posterior, loci.columns[peak], effects, joint.trait_sd)
        tables.append(pd.DataFrame({**table, "variance_explained": shares}))
        is_near = (reached > reached[first] - NEARBY) & (reached < reached[last] + NEARBY)
        is_near &= loci.chromosome == loci.chromosome[peak]
        described.append(
            {
                "variance_explained": shares.max(),
                **({} if main is None else {"term": main}),
                **dict(zip(PATTERNS.values(), _patterns(scaled[main]) / n_draws, strict=True)),
                "p_two_qtl": _share_with_two(posterior, joint, locus, is_near, in_errors),
            }
        )
    names = ["variance_explained", *PATTERNS.values(), "p_two_qtl"]
    summary = pd.DataFrame(described) if described else pd.DataFrame(columns=names, dtype=float)
    layout = ["region", "trait", *_EFFECTS, "variance_explained"]
    by_trait = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=layout)
    return _named(summary, level), by_trait[list(dict.fromkeys([*layout, *by_trait]))]


def effect_draws(posterior: Posterior, joint: JointDraws, region: Any) -> dict[str | None, Floats]:
    """(draws, traits) for each kind of effect of one row of the model's regions."""
    loci, n_draws, p = LocusMap.of(posterior.graph), posterior.noise_sd.size, len(posterior.x_sd)
    first, last, peak = loci.names.get_indexer([region.first, region.last, region.peak])
    return {
        kind: joint.summed(np.bincount(own, signs, p).astype(float), n_draws)
        for kind, own, signs in oriented_kinds(posterior, loci, range(first, last + 1), peak)
    }


def _patterns(effects: Floats) -> Floats:
    """How many of the draws, in standard errors, show each of `PATTERNS`."""
    least = np.minimum(LEAST_SHARE_OF_LARGEST * np.abs(effects).max(axis=1, keepdims=True), 1)
    raises, lowers = effects > least, effects < -least
    opposed = (raises.any(axis=1) & lowers.any(axis=1)).sum()
    alike = (raises.all(axis=1) | lowers.all(axis=1)).sum()
    return np.array([alike, len(effects) - alike - opposed, opposed])


def _named(summary: pd.DataFrame, level: float) -> pd.DataFrame:
    """Trade-offs are held to the same bound on their false share as regions."""
    chances = summary[list(PATTERNS.values())].set_axis(list(PATTERNS), axis=1)
    pattern = pd.Series(UNCERTAIN, summary.index, dtype=object)
    pattern[is_within_false_share(chances[TRADE_OFF], level)] = TRADE_OFF
    for name in (CONSISTENT, SPECIFIC):
        pattern[chances[name] > _LIKELIER_THAN_NOT] = name
    probability = chances.max(axis=1).where(pattern != UNCERTAIN)
    named = pd.DataFrame({"pattern": pattern, "pattern_probability": probability})
    return named.join(summary)


def _variance_shares(
    posterior: Posterior, columns: np.ndarray, effects: dict[str | None, Floats], trait_sd: Floats
) -> Floats:
    """By trait, as if the region's effects all lay at its peak."""
    columns = columns[columns >= 0]
    root = posterior.covariance_root[:, columns] * posterior.x_sd[columns]
    drawn = np.array(list(effects.values())) / trait_sd
    variances = np.einsum("idt,ij,jdt->t", drawn, root.T @ root, drawn, optimize=True)
    return np.minimum(variances / drawn.shape[1], 1)


def _share_with_two(
    posterior: Posterior,
    joint: JointDraws,
    locus: np.ndarray,
    is_near: np.ndarray,
    in_errors: Floats,
) -> float:
    rows = np.flatnonzero(is_near[locus])
    sizes = np.abs(joint.effects[rows] @ (joint.loadings.T * in_errors)).max(axis=1)
    rows = rows[sizes * posterior.x_sd[joint.column[rows]] > LEAST_ERRORS]
    counts = pd.Series(locus[rows]).groupby(joint.draw[rows]).nunique()
    return float((counts > 1).sum() / posterior.noise_sd.size)
