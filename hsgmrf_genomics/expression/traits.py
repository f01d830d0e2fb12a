"""The trait, covariates and groups of an expression study, where categories are common."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.covariates import encode_covariates, holds_numbers, labels
from hsgmrf_genomics.io.samples import Samples
from hsgmrf_genomics.io.table import Table


def read_traits(
    table: Table,
    ids: pd.Index,
    trait: str,
    covariates: Sequence[str],
    groups: str | None,
    factors: Collection[str],
) -> tuple[Samples, list[str]]:
    """The usable samples, and notes on how the trait was coded. `factors` are never numbers."""
    trait, covariates = table.column(trait), [table.column(name) for name in covariates]
    groups = None if groups is None else table.column(groups)
    values, notes = _trait_values(table, trait, trait in factors)
    used = dict.fromkeys([trait, *covariates, *([groups] if groups else [])])
    frame = table.cells[list(used)].assign(**{trait: values}).set_axis(ids)
    samples = Samples.read(frame, trait, covariates, groups)
    rows = ids.get_indexer(samples.y.index).tolist()
    kept = table.part(rows)
    levels = {
        name: sorted(set(kept.cells[name])) if name in factors else known
        for name, known in samples.levels.items()
    }
    y, coded = samples.y.set_axis(ids[rows]), encode_covariates(kept, levels).set_axis(ids[rows])
    return replace(samples, y=y, levels=levels, covariates=coded), notes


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
