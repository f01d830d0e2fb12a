"""The trait, covariates and groups of an expression study, where categories are common."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.expression.roles import Roles
from hsgmrf_genomics.io.covariates import encode_covariates, holds_numbers, labels
from hsgmrf_genomics.io.samples import Samples
from hsgmrf_genomics.io.table import Table


def read_traits(
    table: Table, ids: pd.Index, roles: Roles, factors: Collection[str]
) -> tuple[Samples, list[str]]:
    """The usable samples, and notes on how the trait was coded. `factors` are never numbers."""
    trait, covariates = table.column(roles.trait), [table.column(name) for name in roles.covariates]
    values, notes = _trait_values(table, trait, trait in factors)
    frame = table.cells[list(dict.fromkeys(map(table.column, roles.names)))]
    # The rows go by their numbers, so that a column such as obs["sample"] is not taken for IDs.
    frame = frame.assign(**{trait: values}).reset_index(drop=True).rename_axis("sample no")
    samples = Samples.read(frame, trait, covariates, roles.groups)
    rows = samples.y.index.astype(int).tolist()
    dropped = {why: [ids[int(row)] for row in who] for why, who in samples.dropped.items()}
    kept = table.part(rows)
    levels = {
        name: sorted(set(kept.text(name))) if name in factors else known
        for name, known in samples.levels.items()
    }
    y, coded = samples.y.set_axis(ids[rows]), encode_covariates(kept, levels).set_axis(ids[rows])
    groups = None if samples.groups is None else samples.groups.set_axis(y.index)
    named = replace(samples, y=y, covariates=coded, levels=levels, groups=groups, dropped=dropped)
    return named, notes


def _trait_values(table: Table, trait: str, is_factor: bool) -> tuple[pd.Series, list[str]]:
    cells = labels(table, trait)
    if cells.isna().all() or (holds_numbers(table, trait) and not is_factor):
        return pd.Series(table.numbers(trait), cells.index), []
    kinds = sorted(cells.dropna().unique())
    if len(kinds) != 2:
        raise InputError(
            f"{table.path}: the trait {trait!r} has {len(kinds)} categories ({name_a_few(kinds)}). "
            "A trait must be numbers, or two categories."
        )
    note = f"The trait was coded 0 for {kinds[0]!r} and 1 for {kinds[1]!r}, in a linear model."
    return cells.map({kinds[0]: 0.0, kinds[1]: 1.0}), [note]
