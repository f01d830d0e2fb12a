"""One region from those of each kind of effect: additive and dominance, or each founder's."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.graph import ADDITIVE, DOMINANCE
from hsgmrf_genomics.model.loci import LocusMap
from hsgmrf_genomics.model.posterior import Posterior, credible_interval


def join_kinds(regions: pd.DataFrame, posterior: Posterior, level: float) -> pd.DataFrame:
    """Regions of nodes as regions of loci, with those of different kinds that meet as one."""
    graph, loci = posterior.graph, LocusMap.of(posterior.graph)
    of_founders, place = graph.alternatives is not None, loci.of_nodes()
    columns = pd.DataFrame({"name": graph.nodes, "locus": graph.loci, "kind": graph.kinds})
    columns = columns.assign(
        place=place, chrom=loci.chromosome[place], sign=_orientation(posterior)
    )
    named = columns.set_index("name")
    parts = regions.assign(
        kind=regions["peak"].map(named["kind"]),
        chrom=regions["peak"].map(named["chrom"]),
        **{f"{end}_place": regions[end].map(named["place"]) for end in ("first", "last", "peak")},
    )
    groups, rows = [parts.loc[group] for group in _groups(parts, of_founders)], []
    for number, group in enumerate(groups):
        inside = columns[_spans(group, columns["place"])]
        summed = _nearest_loci(inside, groups, number) if of_founders else _own_parts(inside, group)
        # Centring spreads a QTL over all founders, whether or not they have a part.
        counted = summed & (of_founders | inside["kind"].isin(group["kind"]))
        rows.append(
            _joined(group, inside)
            | _effects(posterior, inside, summed, group["peak_place"].iloc[0], level)
            | {"variance_explained": posterior.variance_explained(np.array(inside.index[counted]))}
        )
    return pd.DataFrame(rows)


def centred_on_founders(posterior: Posterior) -> Posterior:
    """Founders' probabilities sum to one, so only differences between their effects are known."""
    if posterior.has_positions:  # its draws are centred already
        return posterior
    draws, founders = posterior.all_draws().copy(), posterior.graph.alternatives
    draws[..., founders] -= draws[..., founders].mean(axis=-1, keepdims=True)
    return replace(posterior, coefficient=draws)


def effect_names(kind: str | None) -> list[str]:
    """The columns of a region's effect of this kind, and of its bounds."""
    if kind in (None, ADDITIVE):
        return ["effect", "lower", "upper"]
    stem = kind if kind == DOMINANCE else f"effect_{kind}"
    return [stem, f"{stem}_lower", f"{stem}_upper"]


def _orientation(posterior: Posterior) -> np.ndarray:
    """±1: two columns of one kind on a chromosome have the same if their effects add up."""
    turns = np.ones(posterior.graph.n_nodes)
    turns[posterior.graph.edges.max(axis=1)] = posterior.graph.signs
    return turns.cumprod()


def _groups(parts: pd.DataFrame, of_founders: bool) -> list[list[int]]:
    """Strongest first."""
    groups: list[list[int]] = []
    for part in parts.sort_values("variance_explained", ascending=False).itertuples():
        home = next((each for each in groups if _joins(part, parts.loc[each], of_founders)), None)
        if home is None:
            groups.append([part.Index])
        else:
            home.append(part.Index)
    return groups


def _joins(part: Any, group: pd.DataFrame, of_founders: bool) -> bool:
    """A group takes one part of a kind, so that linked QTL stay apart.

    A founder's second part inside another's is of the same QTL, and would split its effect.
    """
    gap = max(
        group["first_place"].min() - part.last_place, part.first_place - group["last_place"].max()
    )
    # Regions reach halfway to the next locus, so those of neighbouring loci touch.
    touches = gap <= 1 and part.chrom == group["chrom"].iloc[0]
    return bool((touches and part.kind not in set(group["kind"])) or (of_founders and gap <= 0))


def _spans(group: pd.DataFrame, place: pd.Series) -> pd.Series:
    return place.between(group["first_place"].min(), group["last_place"].max())


def _own_parts(inside: pd.DataFrame, group: pd.DataFrame) -> np.ndarray:
    """Each kind's own part or, without one, the whole region."""
    members = [name for each in group["members"] for name in each]
    return (inside["name"].isin(members) | ~inside["kind"].isin(group["kind"])).to_numpy()


def _nearest_loci(inside: pd.DataFrame, groups: list[pd.DataFrame], number: int) -> np.ndarray:
    """The same loci for every founder. Where regions overlap, a locus goes to the nearer peak."""
    place = inside["place"]
    distances = [
        np.where(_spans(each, place), abs(place - each["peak_place"].iloc[0]), np.inf)
        for each in groups
    ]
    return np.argmin(distances, axis=0) == number


def _joined(parts: pd.DataFrame, inside: pd.DataFrame) -> dict[str, Any]:
    loci = inside.drop_duplicates("locus")
    return {
        "first": loci["locus"].iloc[0],
        "last": loci["locus"].iloc[-1],
        "peak": loci["locus"][loci["place"] == parts["peak_place"].iloc[0]].item(),
        "members": tuple(loci["locus"]),
        "probability": parts["probability"].max(),
        "terms": "+".join(kind for kind in inside["kind"].unique() if kind in set(parts["kind"])),
    }


def _effects(
    posterior: Posterior, inside: pd.DataFrame, summed: np.ndarray, peak: int, level: float
) -> dict[str, float]:
    """Each kind's sum over the columns that are `summed`, with its bounds."""
    row: dict[str, float] = {}
    at_peak = inside[inside["place"] == peak].set_index("kind")["sign"]
    for kind, own_columns in inside[summed].groupby("kind", sort=False):
        signs = own_columns["sign"].to_numpy() * at_peak[str(kind)]
        draws = posterior.draws_of(own_columns.index.to_numpy()) @ signs
        bounds = credible_interval(draws[:, None], level)[0]
        row |= dict(zip(effect_names(str(kind)), [draws.mean(), *bounds], strict=True))
    if "effect" not in row:  # of several founders or parents, the one that stands out most
        largest = max(map(effect_names, at_peak.index), key=lambda names: abs(row[names[0]]))
        row |= {name: row[own] for name, own in zip(effect_names(ADDITIVE), largest, strict=True)}
    return row
