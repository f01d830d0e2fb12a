"""One region from those of parallel chains: additive and dominance, or one for each founder."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.qtl.design import ADDITIVE, DOMINANCE

if TYPE_CHECKING:
    from hsgmrf_genomics.model.posterior import Posterior


def join_parallel(
    regions: pd.DataFrame, posterior: "Posterior", columns: pd.DataFrame, level: float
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
    rows = [_joined(parts.loc[group], posterior, columns, level) for group in _groups(parts)]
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


def _groups(parts: pd.DataFrame) -> list[list[int]]:
    """Strongest first. A group takes one part of a term, so linked QTL stay apart."""
    groups: list[list[int]] = []
    for part in parts.sort_values("variance_explained", ascending=False).itertuples():
        home = next((group for group in groups if _meets(part, parts.loc[group])), None)
        if home is None:
            groups.append([part.Index])
        else:
            home.append(part.Index)
    return groups


def _meets(part: Any, group: pd.DataFrame) -> bool:
    # Regions reach halfway to the next locus, so those of neighbouring loci touch.
    near = (group["first_place"] <= part.last_place + 1) & (
        part.first_place <= group["last_place"] + 1
    )
    return bool((near & (group["chrom"] == part.chrom)).any()) and part.term not in set(
        group["term"]
    )


def _joined(
    parts: pd.DataFrame, posterior: "Posterior", columns: pd.DataFrame, level: float
) -> dict[str, Any]:
    from hsgmrf_genomics.model.intervals import credible_interval

    inside = columns[
        columns["place"].between(parts["first_place"].min(), parts["last_place"].max())
    ]
    loci, peak = inside.drop_duplicates("locus"), parts["peak_place"].iloc[0]
    row = {
        "first": loci["locus"].iloc[0],
        "last": loci["locus"].iloc[-1],
        "peak": loci["locus"][loci["place"] == peak].item(),
        "members": tuple(loci["locus"]),
        "probability": parts["probability"].max(),
        "variance_explained": _variance_explained(parts, posterior),
        "terms": "+".join(term for term in inside["term"].unique() if term in set(parts["term"])),
    }
    for term, draws in _effects(parts, posterior, inside, peak).items():
        bounds = credible_interval(draws.to_numpy()[:, None], level)[0]
        row |= dict(zip(_names(str(term)), [draws.mean(), *bounds], strict=True))
    if "effect" not in row:  # of several founders or parents, the one that stands out most
        largest = max(map(_names, inside["term"].unique()), key=lambda names: abs(row[names[0]]))
        row |= {name: row[own] for name, own in zip(_names(ADDITIVE), largest, strict=True)}
    return row


def _effects(
    parts: pd.DataFrame, posterior: "Posterior", inside: pd.DataFrame, peak: int
) -> pd.DataFrame:
    """(draws, terms): each term's sum over its own part or, without one, the whole region."""
    own, sums = dict(zip(parts["term"], parts["members"], strict=True)), {}
    for term, chain in inside.groupby("term", sort=False):
        summed = chain[chain["name"].isin(own[term])] if term in own else chain
        signs = summed["sign"] * chain["sign"][chain["place"] == peak].item()
        sums[term] = (posterior.coefficient[..., summed.index] @ signs.to_numpy()).ravel()
    return pd.DataFrame(sums)


def _variance_explained(parts: pd.DataFrame, posterior: "Posterior") -> float:
    """That of the parts together, which need not be uncorrelated."""
    members = posterior.graph.nodes.get_indexer(
        [name for each in parts["members"] for name in each]
    )
    effects, root = posterior.standardised(members), posterior.covariance_root
    return float(
        np.sum((effects.T @ effects) * (root[:, members].T @ root[:, members])) / len(effects)
    )
