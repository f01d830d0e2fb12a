"""The pairs that a fit shows, as two intervals of the map with an effect and their genes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.annotation.candidates import rank_genes
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.model.pairs import PairOfStretches, likely_pairs
from hsgmrf_genomics.model.posterior import credible_interval
from hsgmrf_genomics.model.regions import is_within_false_share
from hsgmrf_genomics.qtl.design import distinct_loci
from hsgmrf_genomics.qtl.epistasis.search import Pairs
from hsgmrf_genomics.qtl.regions import places_of, stretches_in_bp

_PLACE = ["chrom", "start", "end", "peak"]
_FIRST = [f"{name}{side}" for side in (1, 2) for name in _PLACE] + ["effect", "probability"]
_MOST_SUGGESTIVE = 3


@dataclass(frozen=True, eq=False)
class Interactions:
    """`loci` are the single ones, as a result lists them."""

    fit: Fit
    loci: pd.DataFrame
    level: float

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each pair that passes the level, the likeliest first."""
        return self._described[self._is_reported].reset_index(drop=True)

    @cached_property
    def suggestive(self) -> pd.DataFrame:
        """The likeliest of the others."""
        return self._described[~self._is_reported].head(_MOST_SUGGESTIVE).drop(columns="pair")

    def peaks(self, number: int) -> list[tuple[pd.DataFrame, np.ndarray]]:
        """For each side of a pair, its peak's rows of `loci`, and their weights in its score."""
        assert self._pairs is not None
        sides, own = self._pairs.sides, self._entries[2][self._found[number - 1].peak]
        held = (sides.columns[side].ravel() >= 0 for side in own)
        return [
            (self.loci.iloc[sides.columns[side].ravel()[has]], sides.weights[side].ravel()[has])
            for side, has in zip(own, held, strict=True)
        ]

    def genes(self, annotation: pd.DataFrame, is_panel: bool) -> pd.DataFrame:
        """Those of both intervals of each pair, ranked as a region's are."""
        tables, n_draws = [], self.fit.posterior.noise_sd.size
        for number, found in enumerate(self._found[: len(self.table)], 1):
            assert self._pairs is not None
            draw, sides = self._entries[0][found.entries], self._pairs.sides
            for side, own in enumerate(self._entries[2][found.entries].T):
                stretch = self._stretches([found], side)
                # A locus of the grid stands for its neighbours, among which its draws are dealt.
                locus = sides.first[own] + draw % (1 + sides.last - sides.first)[own]
                qtl = pd.DataFrame({"draw": draw, "locus": locus})
                parts = stretches_in_bp(stretch, self.loci, qtl, n_draws, is_panel)
                genes = rank_genes(
                    annotation, places_of(stretch, self.loci).assign(region=1), parts
                )
                tables.append(genes.drop(columns="region").assign(pair=number, side=side + 1))
        genes = pd.concat(tables, ignore_index=True) if tables else annotation.iloc[:0]
        return genes.reindex(columns=list(dict.fromkeys(["pair", "side", *genes])))

    @cached_property
    def _pairs(self) -> Pairs | None:
        return Pairs.of(self.fit.metadata["pairs"]) if "pairs" in self.fit.metadata else None

    @cached_property
    def _draws(self) -> np.ndarray:
        graph = self.fit.graph
        return self.fit.posterior.draws_of(np.arange(graph.n_single, graph.n_nodes))

    @cached_property
    def _entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each product in each draw: the draw, the product, and its two sides."""
        assert self._pairs is not None
        draw, product = self._draws.nonzero()
        return draw, product, self._pairs.products[product, ::2]

    @cached_property
    def _found(self) -> list[PairOfStretches]:
        if self._pairs is None:
            return []
        draw, _, sides = self._entries
        return likely_pairs(draw, self._pairs.sides.place[sides], len(self._draws), self.level)

    @cached_property
    def _is_reported(self) -> np.ndarray:
        return is_within_false_share(self._described["probability"], self.level)

    def _stretches(self, found: list[PairOfStretches], side: int) -> pd.DataFrame:
        names, rows = distinct_loci(self.loci)["name"].to_numpy(), []
        for each in found:
            assert self._pairs is not None
            sides, own = self._pairs.sides, self._entries[2][:, side]
            inside = own[each.entries]
            members = names[sides.first[inside].min() : sides.last[inside].max() + 1]
            rows.append((members[0], members[-1], names[sides.locus[own[each.peak]]], members))
        return pd.DataFrame(rows, columns=["first", "last", "peak", "members"])

    @cached_property
    def _described(self) -> pd.DataFrame:
        in_bp = ["start_bp", "end_bp", "peak_bp"] * bool(self.loci["bp"].notna().any())
        places = [
            places_of(self._stretches(self._found, side), self.loci)[
                [*_PLACE, "peak_marker", *in_bp]
            ].add_suffix(str(side + 1))
            for side in (0, 1)
        ]
        effects = pd.DataFrame(map(self._effects, self._found))
        table = pd.concat([*places, effects], axis=1).assign(pair=lambda t: 1 + np.arange(len(t)))
        layout = [*_FIRST, "lower", "upper", "variance_explained", *table]
        return table.reindex(columns=list(dict.fromkeys(layout)))

    def _effects(self, found: PairOfStretches) -> dict[str, Any]:
        """Of the draws that have the pair, with its alleles counted as at the peak."""
        assert self._pairs is not None
        (draw, product, _), posterior = self._entries, self.fit.posterior
        products, p = self._pairs.products, self.fit.graph.n_single
        holding, inside = np.unique(draw[found.entries]), np.unique(product[found.entries])
        at_peak = np.flatnonzero((products[:, ::2] == products[product[found.peak], ::2]).all(1))
        row, root = {"probability": found.probability}, posterior.covariance_root[:, p:]
        kinds = pd.unique(self.loci["term"]) if "term" in self.loci else []
        for column in at_peak:
            _, s, _, t = products[column]
            alike = inside[(products[inside, 1::2] == (s, t)).all(axis=1)]
            summed = self._draws[np.ix_(holding, alike)] @ np.sign(root[:, column] @ root[:, alike])
            if s or t:
                row[f"effect_{kinds[s]}_{kinds[t]}"] = summed.mean()
            else:
                lower, upper = credible_interval(summed[:, None], self.level)[0]
                row |= {"effect": summed.mean(), "lower": lower, "upper": upper}
        share = posterior.variance_explained(p + inside) / found.probability
        return row | {"variance_explained": min(share, 1.0)}
