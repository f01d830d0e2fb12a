"""Phenotypes: telling numbers from labels, and matching them to genotyped individuals."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.covariates import holds_numbers, labels
from hsgmrf_genomics.io.rqtl import id_key
from hsgmrf_genomics.io.table import Table


def trait_names(table: Table) -> list[str]:
    names = [name for name in table.cells if name.casefold() not in ("id", "sex", "pgm")]
    return [name for name in names if holds_numbers(table, name)]


def typed_phenotypes(table: Table) -> pd.DataFrame:
    """Floats for the columns that are all numbers, text for the others."""

    def typed(column: str) -> np.ndarray:
        try:
            return table.numbers(column)
        except InputError:
            return labels(table, column).to_numpy()

    return pd.DataFrame({name: typed(name) for name in table.cells}, index=range(len(table.cells)))


def align_phenotypes(table: Table, ids: list[str], wanted: list[str]) -> tuple[Table, list[str]]:
    """A row for each wanted ID, empty if it has none; and the IDs that were not wanted."""
    have, want = pd.Index(map(id_key, ids)), pd.Index(map(id_key, wanted))
    if have.has_duplicates or want.has_duplicates:
        have, want = pd.Index(ids), pd.Index(wanted)
    rows = have.get_indexer(want)
    if (rows < 0).all():
        raise InputError(
            f"No ID in {table.path} ({name_a_few(ids, 3)}) is among the genotyped individuals "
            f"({name_a_few(wanted, 3)})."
        )
    cells = table.cells.iloc[rows].copy()
    cells.iloc[rows < 0] = ""
    unwanted = [name for name, kept in zip(ids, have.isin(want), strict=True) if not kept]
    return replace(table, cells=cells), unwanted
