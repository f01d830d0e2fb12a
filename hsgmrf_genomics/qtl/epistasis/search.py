"""Choose the pairs of loci that enter the model, and make their columns.

Every pair of a grid is scored against what a first fit without pairs leaves. Those that could hold
any probability join the predictors, each with the prior that it has among all pairs, so leaving
out the others is no advantage to them.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg

from hsgmrf_genomics.analysis.response import Response
from hsgmrf_genomics.graph import ADDITIVE, DOMINANCE
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.model.loci import SD_IN_STANDARD_ERRORS, LocusMap, locus_widths
from hsgmrf_genomics.model.posterior import polygenic_mean
from hsgmrf_genomics.model.robust import normal_scores
from hsgmrf_genomics.model.scaling import reciprocal, standardise
from hsgmrf_genomics.qtl.design import Design, Genotypes
from hsgmrf_genomics.qtl.genetics.crosstypes import AIL, MULTI_PARENT
from hsgmrf_genomics.sampler.compiled import Floats, Ints

# For each single QTL, the prior number of pairs in which both loci, one or none act alone too.
BOTH_ALONE, ONE_ALONE, NONE_ALONE = 0.15, 0.08, 0.12
# In widest regions: a locus has an effect alone as surely as a QTL lies this near to it.
NEARBY = 0.2
# In widest regions. Closer loci are no pair, as their product can stand in for a single QTL that
# the markers tag badly. In a panel that holds over the whole reach of linkage disequilibrium.
CLOSEST_IN_A_CROSS, CLOSEST_IN_A_PANEL = 0.25, 3.0
GRID_STEP, MOST_GRID_LOCI, LOCI_OF_A_REGION = 0.035, 700, 12
MOST_PAIRS, LEAST_ODDS, MOST_ROUNDS = 1200, 3e-6, 6
_SLAB = min(SD_IN_STANDARD_ERRORS) ** 2


class Sides(NamedTuple):
    """The loci that may be in a pair, in map order. Each has the same terms."""

    locus: Ints
    first: Ints  # and last: the loci that each stands for
    last: Ints
    share: Floats  # of the whole map, and of the QTL that a fit without pairs found
    share_of_qtl: Floats
    place: Floats  # in widest regions, with wide gaps between chromosomes
    chromosome: Ints
    columns: Ints  # (sides, terms, predictors); a term is their sum, times the weights
    weights: Floats

    def values(self, dosage: Floats) -> Floats:
        """(individuals, sides, terms)"""
        return np.einsum("istp,stp->ist", dosage[:, self.columns], self.weights)


class Pairs(NamedTuple):
    """The products in a fit, as its metadata hold them."""

    sides: Sides
    means: Floats  # (sides, terms), about which they are multiplied
    products: Ints  # rows of side, term, side, term

    @classmethod
    def of(cls, saved: dict[str, Any]) -> Self:
        sides = Sides(**{name: np.array(values) for name, values in saved["sides"].items()})
        return cls(sides, np.array(saved["means"]), np.array(saved["products"]))

    def saved(self) -> dict[str, Any]:
        return {**self._asdict(), "sides": self.sides._asdict()}

    def columns(self, cross: Genotypes, design: Design, **hmm: Any) -> Floats:
        """The expected products, given all of an individual's markers."""
        sides, (a, s, b, t) = self.sides, self.products.T
        centred = sides.values(design.dosage.to_numpy(float)) - self.means
        products = centred[:, a, s] * centred[:, b, t]
        linked = sides.chromosome[a] == sides.chromosome[b]
        linked &= sides.weights[a, s, 0] * sides.weights[b, t, 0] != 0
        ends = sides.columns[a, s, 0][linked], sides.columns[b, t, 0][linked]
        products[:, linked] += cross.linkage_covariances(design, *ends, **hmm)
        return products


def searches_everywhere(design: Design) -> bool:
    """Or else only among the regions that were found."""
    return design.follows_parents and not design.founders


def find_pairs(
    cross: Genotypes, design: Design, response: Response, first_fit: Fit
) -> tuple[Pairs, pd.DataFrame] | None:
    """Also the products as `with_products` takes them. None if no two loci can be a pair."""
    graph, X = first_fit.graph, design.dosage.loc[response.y.index].to_numpy(float)
    sides = _sides(first_fit, searches_everywhere(design))
    closest = CLOSEST_IN_A_CROSS if design.follows_parents else CLOSEST_IN_A_PANEL
    allowed = sides.place - sides.place[:, None] >= closest
    # These do not tell the joint probabilities of linked loci.
    if cross.probabilities_given or cross.cross_type in (MULTI_PARENT, AIL):
        allowed &= sides.chromosome != sides.chromosome[:, None]
    shares = np.column_stack([sides.share_of_qtl, sides.share])
    prior = shares @ [[2 * BOTH_ALONE, ONE_ALONE], [ONE_ALONE, 2 * NONE_ALONE]] @ shares.T * allowed
    if not prior.any():
        return None
    values = sides.values(X)
    means, varies = values.mean(axis=0), np.ptp(values, axis=0) > 0
    fitted = X @ first_fit.coef + polygenic_mean(first_fit.posterior, X)
    explained = np.column_stack([fitted, response.covariates.to_numpy(float)])
    a, b = _likeliest(values - means, response.y.to_numpy(float), explained, prior).T
    cluster = sides.chromosome[a] * (1 + sides.chromosome.max()) + sides.chromosome[b]
    terms = list(np.ndindex(2 * values.shape[2:]))
    rows = [
        (a[pair], s, b[pair], t, cluster[pair])
        for pair in np.lexsort((b, a, cluster))
        for s, t in terms
        if not (s or t) or (varies[a[pair], s] and varies[b[pair], t])
    ]
    a, s, b, t, cluster = np.array(rows).T
    names = LocusMap.of(graph).names[sides.locus].to_numpy(object)
    kinds = [ADDITIVE] if graph.kinds is None or design.founders else pd.unique(graph.kinds)
    of_terms = np.array(
        [f" ({kinds[i]} × {kinds[j]})" * (len(kinds) > 1) for i, j in terms], object
    )
    products = {
        "name": names[a] + " × " + names[b] + of_terms[s * len(kinds) + t],
        "pair": names[a] + " × " + names[b],
        "kind": np.where((s + t > 0) & design.has_dominance, DOMINANCE, ADDITIVE),
        "prior": prior[a, b],
        "cluster": cluster,
    }
    return Pairs(sides, means, np.column_stack([a, s, b, t])), pd.DataFrame(products)


def _sides(fit: Fit, everywhere: bool) -> Sides:
    """A grid over the whole map, or else the likeliest loci of each region."""
    graph, posterior = fit.graph, fit.posterior
    loci = LocusMap.of(graph)
    widths = locus_widths(graph, loci, posterior.ld_reach)
    place = widths.cumsum() - widths / 2 + 10 * CLOSEST_IN_A_PANEL * loci.chromosome
    pip = posterior.inclusion[loci.columns].max(axis=1, where=loci.columns >= 0, initial=0)
    before, after = np.append(0, pip.cumsum())[place.searchsorted([place - NEARBY, place + NEARBY])]
    of_qtl, region = pip * np.minimum(after - before, 1) ** 2, np.zeros(len(pip), int)
    if everywhere:
        cell = place // max(GRID_STEP, widths.sum() / MOST_GRID_LOCI)
    else:
        cell = np.full(len(pip), np.nan)
        for number, members in enumerate(map(loci.names.get_indexer, fit.regions()["members"]), 1):
            region[members] = number
            if loci.is_continuous:
                cell[members] = number * len(pip) + place[members] // GRID_STEP
            else:
                likeliest = members[np.argsort(-pip[members], kind="stable")[:LOCI_OF_A_REGION]]
                cell[likeliest] = likeliest
    weights = {"map": loci.share, "qtl": of_qtl / max(of_qtl.sum(), 1)}
    table = pd.DataFrame({"locus": range(len(pip)), **weights}).groupby(cell, sort=False)
    first, last = (table["locus"].agg(end).to_numpy(int) for end in ("min", "max"))
    locus, (of_map, of_qtl) = (first + last) // 2, table[["map", "qtl"]].sum().to_numpy(float).T
    columns = loci.columns[locus]
    if graph.alternatives is None:
        terms, scores = columns[..., None], 1.0 * (columns[..., None] >= 0)
    else:
        terms, scores = columns[:, None], _founder_scores(fit, loci, region, locus)[:, None]
    chromosome = loci.chromosome[locus]
    return Sides(locus, first, last, of_map, of_qtl, place[locus], chromosome, terms, scores)


def _founder_scores(fit: Fit, loci: LocusMap, region: Ints, locus: Ints) -> Floats:
    """Many founders count as one score, their region's effects, scaled to an sd of 1."""
    effects = (
        pd.DataFrame(fit.coef[loci.columns]).groupby(region).transform("sum").to_numpy()[locus]
    )
    columns = loci.columns[locus]
    root = fit.posterior.covariance_root[:, columns] * fit.posterior.x_sd[columns]
    return effects * reciprocal(np.linalg.norm((root * effects).sum(axis=2), axis=0))[:, None]


def _likeliest(centred: Floats, y: Floats, explained: Floats, prior: Floats) -> Ints:
    """Pairs of sides. A plain pair is taken out before scoring again, as it may hide another."""
    n, count, k = centred.shape
    flat, scores, best = centred.reshape(n, -1), normal_scores(y), np.zeros(prior.shape)
    for _ in range(MOST_ROUNDS):
        basis = linalg.orth(standardise(explained)[0])
        residual = scores - scores.mean() - basis @ (basis.T @ scores)
        # The larger variance allows for noise that differs with the genotypes or their typing.
        squares = flat**2
        variances = np.maximum(
            (squares.T * residual**2) @ squares, residual.var() * squares.T @ squares
        )
        chi2 = ((flat.T * residual) @ flat) ** 2 * reciprocal(variances)
        log_factors = (chi2 * _SLAB / (1 + _SLAB) - np.log(1 + _SLAB)) / 2
        by_term = log_factors.reshape(count, k, count, k)
        log_factors = np.maximum(by_term[:, 0, :, 0], by_term.sum(axis=(1, 3)))
        odds = prior * np.exp(np.minimum(log_factors, 500))
        a, b = np.unravel_index(odds.argmax(), odds.shape)
        # Beside a plain pair, the shoulders of that pair would crowd out all others.
        best = np.maximum(best, odds / max(odds[a, b] ** 0.5, 1))
        if odds[a, b] < 1:
            break
        taken = centred[:, a, :, None] * centred[:, b, None, :]
        explained = np.column_stack([explained, taken.reshape(n, -1)])
    ranked = np.argsort(-best, axis=None, kind="stable")[: MOST_PAIRS // k]
    ranked = ranked[best.ravel()[ranked] >= min(LEAST_ODDS, best.max())]
    return np.column_stack(np.unravel_index(ranked, best.shape))
