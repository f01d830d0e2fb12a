"""From the model's regions, which are sets of loci, to stretches of chromosome in cM and bp."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.model.findings import Finding
from hsgmrf_genomics.model.regions.positions import Hits
from hsgmrf_genomics.qtl.design import distinct_loci, map_positions, map_unit

if TYPE_CHECKING:
    from hsgmrf_genomics.model.fitted import Fit

# A locus stands for the stretch that is nearer to it than to any other. Without this reach, a
# region of one marker would be one base long and hold no gene.
REACH_TO_NEXT_LOCUS = 0.5

_PLACE = {
    **{"chrom": object, "start": float, "end": float, "peak": float},
    **{"first_marker": object, "last_marker": object, "peak_marker": object},
}
_PLACE_IN_BP = {"start_bp": "Int64", "end_bp": "Int64", "peak_bp": "Int64"}
_MEMBERS = ["first", "last", "peak", "members"]
_EVIDENCE = ["effect", "probability", "lower", "upper", "variance_explained"]


def place_regions(
    regions: pd.DataFrame, loci: pd.DataFrame, is_panel: bool = False
) -> pd.DataFrame:
    """Number the model's `regions` from 1 in map order, with bp columns if `loci` has any bp."""
    by_name = distinct_loci(loci).set_index("name")
    regions = regions.iloc[np.argsort(by_name.index.get_indexer(regions["first"]))]
    regions = regions.reset_index(drop=True)
    places = places_of(regions, loci)
    in_bp = list(_PLACE_IN_BP) if loci["bp"].notna().any() else []
    further = regions.drop(columns=[*_MEMBERS, *_EVIDENCE, "credible_set"], errors="ignore")
    table = pd.concat([places[list(_PLACE)], regions[_EVIDENCE], places[in_bp], further], axis=1)
    at_peaks = by_name.loc[regions["peak"]].reset_index(drop=True)
    table = table.join(at_peaks.filter(["allele", "other_allele", "frequency"]))
    if "credible_set" in regions and is_panel:
        table["credible_set"] = regions["credible_set"].map(" ".join).astype(object)
    table.insert(0, "region", np.arange(1, len(table) + 1))
    return table


def places_of(regions: pd.DataFrame, loci: pd.DataFrame) -> pd.DataFrame:
    """The chromosome, ends and peak of each row's loci from `first` to `last`, also in bp."""
    loci, types = distinct_loci(loci).set_index("name"), _PLACE | _PLACE_IN_BP
    unit, rows = map_unit(loci), loci.groupby("chrom").indices
    places = [
        _place(region, loci.iloc[rows[loci.at[region.peak, "chrom"]]], unit)
        for region in regions.itertuples()
    ]
    return pd.DataFrame(places, columns=list(types)).astype(types)


def _place(region: Any, chromosome: pd.DataFrame, unit: str) -> dict[str, Any]:
    names, position = chromosome.index, chromosome[unit].to_numpy(float, na_value=np.nan)
    bp, markers = filled_bp(chromosome).to_numpy(), np.flatnonzero(chromosome["is_marker"])
    first, last, peak = map(names.get_loc, (region.first, region.last, region.peak))
    start, end = _extent(position[first : last + 1], position)
    # Markers tied in cM cannot be told apart, and bp need not follow the order in cM.
    start_bp, end_bp = _extent(bp[(position >= position[first]) & (position <= position[last])], bp)
    if unit == "bp":
        start, end = np.ceil(start), np.floor(end)

    def nearest_marker(locus: int) -> str:
        nearest = markers[np.abs(position[markers] - position[locus]).argmin()]
        return str(names[locus if locus in markers else nearest])

    return {
        "chrom": chromosome["chrom"].iloc[0],
        "start": round(start, 6),
        "end": round(end, 6),
        "peak": position[peak],
        "first_marker": nearest_marker(first),
        "last_marker": nearest_marker(last),
        "peak_marker": nearest_marker(peak),
        "start_bp": np.ceil(start_bp),
        "end_bp": np.floor(end_bp),
        "peak_bp": bp[peak],
    }


def _extent(inside: np.ndarray, chromosome: np.ndarray) -> tuple[float, float]:
    """The range of `inside`, reaching towards the next positions. Unknown ones are passed over."""
    low, high = np.fmin.reduce(inside), np.fmax.reduce(inside)
    gaps = [low - chromosome[chromosome < low], chromosome[chromosome > high] - high]
    before, after = (REACH_TO_NEXT_LOCUS * each.min() if len(each) else 0 for each in gaps)
    return low - before, high + after


def filled_bp(chromosome: pd.DataFrame) -> pd.Series:
    """Positions in bp, with those that are missing interpolated from the cM."""
    cm, bp = (chromosome[unit].to_numpy(float, na_value=np.nan) for unit in ("cM", "bp"))
    if (known := ~np.isnan(bp)).any():
        guess = np.interp(cm, cm[known], bp[known], left=np.nan, right=np.nan)
        bp = np.where(known, bp, guess.round())
    return pd.Series(bp, chromosome.index)


def qtl_in_draws(model: "Fit", loci: pd.DataFrame) -> pd.DataFrame:
    """Under the point mass, each QTL of each draw in order: `draw`, and the distinct `locus`."""
    draw, column = model.posterior.coefficient[:, : len(loci)].nonzero()
    locus = pd.factorize(loci.get("locus", loci["name"]))[0][column]
    hits = Hits.of(draw.astype(np.int64), locus, model.posterior.noise_sd.size)
    return pd.DataFrame({"draw": hits.draw, "locus": hits.locus})


def stretches_in_bp(
    regions: pd.DataFrame, loci: pd.DataFrame, qtl: pd.DataFrame, n_draws: int, is_panel: bool
) -> pd.DataFrame:
    """Where the QTL of the model's `regions`, in map order, lie: `region, start, end, probability`.

    A panel's QTL lies at a SNP, and a cross's anywhere in the stretch that its locus stands for. A
    draw with several QTL in a region counts once, so that a region's stretches sum to its own
    probability.
    """
    loci = distinct_loci(loci).reset_index(drop=True)
    names, parts = pd.Index(loci["name"]), [np.empty((0, 4))]
    draw, locus = qtl["draw"].to_numpy(), qtl["locus"].to_numpy()
    for number, members in enumerate(map(names.get_indexer, regions["members"])):
        bp = filled_bp(loci[loci["chrom"] == loci["chrom"][members[0]]])
        inside = np.isin(locus, members)
        shares = 1 / np.bincount(draw[inside])[draw[inside]] / n_draws
        by_locus = np.bincount(locus[inside], shares, len(loci))[members]
        at_bp = pd.Series(by_locus).groupby(bp[members].to_numpy()).sum().loc[lambda own: own > 0]
        here, places = at_bp.index.to_numpy(), np.unique(bp.dropna())
        reach = np.zeros((2, len(here)))
        if not is_panel:
            gaps, place = np.diff(places), np.searchsorted(places, here)
            reach = REACH_TO_NEXT_LOCUS * np.pad(gaps, 1)[np.array([place, place + 1])]
        before, after = np.maximum(reach, 0.5)
        numbers = np.full(len(here), number + 1)
        parts.append(np.column_stack([numbers, here - before, here + after, at_bp]))
    return pd.DataFrame(np.vstack(parts), columns=["region", "start", "end", "probability"])


@dataclass(frozen=True, eq=False)
class RegionsOnTheMap:
    """The regions of `QTLResult.regions`. Each holds every predictor in its stretch of the map."""

    loci: pd.DataFrame
    noun: str = "region"

    def find(self, model: "Fit", level: float) -> list[Finding]:
        regions = place_regions(model.regions(level), self.loci)
        return [self._finding(each.chrom, each.start, each.end) for each in regions.itertuples()]

    def _finding(self, chrom: str, start: float, end: float) -> Finding:
        position = map_positions(self.loci).round(6)  # as a region's ends are
        inside = (self.loci["chrom"] == chrom) & (position >= start) & (position <= end)
        unit = map_unit(self.loci)
        digits = 1 if unit == "cM" else 0
        place = f"chr {chrom}: {start:,.{digits}f} to {end:,.{digits}f} {unit}"
        return Finding(place, tuple(self.loci["name"][inside]))
