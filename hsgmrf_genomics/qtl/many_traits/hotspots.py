"""What the regions of many traits say together: local and distant eQTL, and hotspots."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from hsgmrf_genomics.annotation.candidates import rows_of
from hsgmrf_genomics.qtl.design import distinct_loci, map_positions, map_unit

LOCAL, DISTANT = "local", "distant"
HOTSPOT_COLUMNS = ["hotspot", "chrom", "start", "end", "peak", "n_traits", "local_traits", "traits"]
# A gene this near to a region is local to it, and peaks are counted in windows of this width.
REACH = {"cM": 10.0, "bp": 2e6}
STEPS_IN_A_WINDOW = 10
FALSE_HOTSPOTS = 0.05
FEWEST_TRAITS = 3


@dataclass(frozen=True, eq=False)
class Genome:
    """The `extents` of chromosomes, and the `chrom` and `position` of traits that are genes."""

    unit: str
    extents: pd.DataFrame
    genes: pd.DataFrame

    @classmethod
    def of(cls, loci: pd.DataFrame, annotation: pd.DataFrame | None, traits: list[str]) -> Self:
        """A trait is a gene if just one has its name as ID or name."""
        loci, unit = distinct_loci(loci), map_unit(loci)
        loci = loci.assign(position=map_positions(loci))
        extents = loci.groupby("chrom", sort=False)["position"].agg(["min", "max"])
        genes = pd.DataFrame({"chrom": [], "position": []})
        if annotation is not None:
            rows = zip(traits, rows_of(traits, annotation), strict=True)
            placed = {trait: own[0] for trait, own in rows if len(own) == 1}
            genes = annotation.iloc[list(placed.values())].set_axis(list(placed))
            middle = ((genes["start"] + genes["end"]) / 2).to_numpy(float)
            genes = genes[["chrom"]].assign(position=middle)
            for chrom, known in loci.dropna(subset="bp").sort_values("bp").groupby("chrom"):
                if unit == "cM" and (here := (genes["chrom"] == chrom).to_numpy()).any():
                    bp = known["bp"].to_numpy(float)
                    genes.loc[here, "position"] = np.interp(middle[here], bp, known["position"])
        return cls(unit, extents, genes)

    @property
    def reach(self) -> float:
        return REACH[self.unit]


@dataclass(frozen=True, eq=False)
class AllRegions:
    """`regions` has at least trait, chrom, start, end and peak."""

    regions: pd.DataFrame
    genome: Genome

    @cached_property
    def kinds(self) -> pd.Series:
        """Local, distant, or empty for a trait that is no gene."""
        regions, reach = self.regions, self.genome.reach
        gene = self.genome.genes.reindex(regions["trait"]).set_axis(regions.index)
        is_near = gene["position"].between(regions["start"] - reach, regions["end"] + reach)
        kinds = np.where(is_near & (gene["chrom"] == regions["chrom"]), LOCAL, DISTANT)
        return pd.Series(kinds, regions.index, object).where(gene["chrom"].notna(), "")

    @cached_property
    def counts(self) -> pd.DataFrame:
        """`chrom, position, count`: the traits with a peak in the window around each position.

        Local eQTL do not count, as they only show where the genes lie.
        """
        half, parts = self.genome.reach / 2, []
        for chrom, (first, last) in self.genome.extents.iterrows():
            steps = int(np.ceil((last - first) / self.genome.reach * STEPS_IN_A_WINDOW))
            position, own = np.linspace(first, last, steps + 1), self._counted(str(chrom))
            opens = position.searchsorted(own["peak"] - half)
            closes = position.searchsorted(own["peak"] + half, "right")
            # A trait counts once where two of its peaks are near.
            is_same = own["trait"].to_numpy()[1:] == own["trait"].to_numpy()[:-1]
            opens[1:] = np.maximum(opens[1:], closes[:-1] * is_same)
            changes = [np.bincount(each, minlength=steps + 2) for each in (opens, closes)]
            count = np.cumsum(changes[0] - changes[1])[:-1]
            parts.append(pd.DataFrame({"chrom": chrom, "position": position, "count": count}))
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def threshold(self) -> int:
        """The count that peaks at random places would reach anywhere only now and then."""
        spans = self.genome.extents["max"] - self.genome.extents["min"]
        n_windows = np.maximum(spans / self.genome.reach, 1).sum()
        expected, count = (self.kinds != LOCAL).sum() / n_windows, FEWEST_TRAITS
        while pdtrc(count - 1, expected) * len(self.counts) > FALSE_HOTSPOTS:
            count += 1
        return count

    @cached_property
    def hotspots(self) -> pd.DataFrame:
        """A row for each run of windows that reach the threshold, in map order."""
        counts, half = self.counts, self.genome.reach / 2
        rows: list[tuple[str, float, float]] = []
        is_hot = counts["count"] >= self.threshold
        runs = (~is_hot).cumsum()
        for (chrom, _), run in counts[is_hot].groupby(["chrom", runs], sort=False):
            # Runs that are nearer than a window share peaks, and so are one.
            low, high = run["position"].min() - half, run["position"].max() + half
            if rows and rows[-1][0] == chrom and rows[-1][2] >= low:
                low = rows.pop()[1]
            rows.append((chrom, low, high))
        described = (self._hotspot(number, *each) for number, each in enumerate(rows, 1))
        return pd.DataFrame(described, columns=HOTSPOT_COLUMNS)

    @cached_property
    def hotspot_numbers(self) -> pd.Series:
        """The hotspot that each region counts towards, if any."""
        numbers = pd.Series(pd.NA, self.regions.index, "Int64")
        for each in self.hotspots.itertuples():
            own = self._counted(each.chrom)
            numbers[own.index[own["peak"].between(each.start, each.end)]] = each.hotspot
        return numbers

    def _counted(self, chrom: str) -> pd.DataFrame:
        return self.regions[(self.regions["chrom"] == chrom) & (self.kinds != LOCAL)]

    def _hotspot(self, number: int, chrom: str, low: float, high: float) -> tuple[object, ...]:
        own = self._counted(chrom)
        peaks = own[own["peak"].between(low, high)]
        middle = peaks["peak"].quantile(0.5, "lower")
        # A gene whose own expression varies there may be what regulates the others.
        local = self.regions[(self.regions["chrom"] == chrom) & (self.kinds == LOCAL)]
        local = local[(local["start"] <= middle) & (local["end"] >= middle)]
        away = np.abs(self.genome.genes["position"][local["trait"]] - middle).sort_values(
            kind="stable"
        )
        traits, ends = peaks["trait"].unique(), peaks["peak"].agg(["min", "max"])
        return number, chrom, *ends, middle, len(traits), ";".join(away.index), ";".join(traits)
