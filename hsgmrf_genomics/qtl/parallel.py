"""One region from those of parallel chains: additive and dominance, or one for each founder."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.qtl.design import ADDITIVE, DOMINANCE

if TYPE_CHECKING:
    from hsgmrf_genomics.model.posterior import Posterior


def join_parallel(
    regions: pd.DataFrame,
    posterior: "Posterior",
    columns: pd.DataFrame,
    level: float,
    of_founders: bool = False,
) -> pd.DataFrame:
    """The model's `regions` in terms of loci, with those that meet on parallel chains as one.

    `columns` has the name, locus, term and chrom of each of the model's predictors.
    """
    columns = columns.assign(place=pd.factorize(columns["locus"])[0], sign=_orientation(posterior))
    named = columns.set_index("name")
    parts = regions.assign(
        term=regions["peak"].map(named["term"]),
        chrom=regions["peak"].map(named["chrom"]),
        **{f"{end}_place": regions[end].map(named["place"]) for end in ("first", "last", "peak")},
    )
    groups, rows = [parts.loc[group] for group in _groups(parts, of_founders)], []
    for number, group in enumerate(groups):
        inside = columns[_spans(group, columns["place"])]
        summed = _nearest_loci(inside, groups, number) if of_founders else _own_parts(inside, group)
        # Centring spreads a QTL over all founders, whether or not they have a part.
        counted = summed & (of_founders | inside["term"].isin(group["term"]))
        rows.append(
            _joined(group, inside)
            | _effects(posterior, inside, summed, group["peak_place"].iloc[0], level)
            | {"variance_explained": posterior.variance_explained(np.array(inside.index[counted]))}
        )
    names = [*regions.columns, "terms", *effect_columns(columns)]
    return pd.DataFrame(rows, columns=names).astype(
        {**regions.dtypes, **dict.fromkeys(effect_columns(columns), float)}
    )


def centred_on_founders(posterior: "Posterior", n_founders: int) -> "Posterior":
    """Founders' probabilities sum to one, so only differences between their effects are known."""
    draws = posterior.coefficient
    by_founder = draws.reshape(*draws.shape[:2], n_founders, -1)
    centred = by_founder - by_founder.mean(axis=2, keepdims=True)
    return replace(posterior, coefficient=centred.reshape(draws.shape))


def effect_columns(columns: pd.DataFrame) -> list[str]:
    """What a region has besides `effect`, `lower` and `upper`."""
    terms = [term for term in columns["term"].unique() if term != ADDITIVE]
    return [name for term in terms for name in _names(term)]


def _names(term: str) -> list[str]:
    if term == ADDITIVE:
        return ["effect", "lower", "upper"]
    stem = term if term == DOMINANCE else f"effect_{term}"
    return [stem, f"{stem}_lower", f"{stem}_upper"]


def _orientation(posterior: "Posterior") -> np.ndarray:
    """±1: two columns of a chain have the same if their effects add up."""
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
    """A group takes one part of a term, so that linked QTL stay apart.

    A founder's second part inside another's is of the same QTL, and would split its effect.
    """
    gap = max(
        group["first_place"].min() - part.last_place, part.first_place - group["last_place"].max()
    )
    # Regions reach halfway to the next locus, so those of neighbouring loci touch.
    touches = gap <= 1 and part.chrom == group["chrom"].iloc[0]
    return bool((touches and part.term not in set(group["term"])) or (of_founders and gap <= 0))


def _spans(group: pd.DataFrame, place: pd.Series) -> pd.Series:
    return place.between(group["first_place"].min(), group["last_place"].max())


def _own_parts(inside: pd.DataFrame, group: pd.DataFrame) -> np.ndarray:
    """Each term's own part or, without one, the whole region."""
    members = [name for each in group["members"] for name in each]
    return (inside["name"].isin(members) | ~inside["term"].isin(group["term"])).to_numpy()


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
        "terms": "+".join(term for term in inside["term"].unique() if term in set(parts["term"])),
    }


def _effects(
    posterior: "Posterior", inside: pd.DataFrame, summed: np.ndarray, peak: int, level: float
) -> dict[str, float]:
    """Each term's sum over the columns that are `summed`, with its bounds."""
    from hsgmrf_genomics.model.intervals import credible_interval

    row: dict[str, float] = {}
    at_peak = inside[inside["place"] == peak].set_index("term")["sign"]
    for term, chain in inside[summed].groupby("term", sort=False):
        signs = chain["sign"].to_numpy() * at_peak[str(term)]
        draws = (posterior.coefficient[..., chain.index] @ signs).ravel()
        bounds = credible_interval(draws[:, None], level)[0]
        row |= dict(zip(_names(str(term)), [draws.mean(), *bounds], strict=True))
    if "effect" not in row:  # of several founders or parents, the one that stands out most
        largest = max(map(_names, at_peak.index), key=lambda names: abs(row[names[0]]))
        row |= {name: row[own] for name, own in zip(_names(ADDITIVE), largest, strict=True)}
    return row
