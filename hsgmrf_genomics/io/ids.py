"""Individuals' IDs: finding their column, checking them, and matching them between tables."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.table import Table

ID_NAMES = ("id", "individual", "ind", "line", "ril", "sample", "sample id", "line id", "strain")


def id_key(name: str) -> str:
    """An ID without what spreadsheets change: letter case, leading zeros, a trailing '.0'."""
    whole_number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return whole_number[1] if whole_number else name.casefold()


def match_ids(ids: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """The position among `ids` of each wanted ID, or -1."""
    have, want = pd.Index(map(id_key, ids)), pd.Index(map(id_key, wanted))
    if have.has_duplicates or want.has_duplicates:
        have, want = pd.Index(ids), pd.Index(wanted)
    return have.get_indexer(want)


def find_id_column(table: Table, *preferred: str) -> str | None:
    unnamed_first = table.header[:1] == ("",)
    return table.find_column(*preferred, *ID_NAMES) or (
        str(table.cells.columns[0]) if unnamed_first else None
    )


def read_ids(table: Table, column: str) -> list[str]:
    ids = table.text(column)
    if (blank := ids == "").any():
        raise InputError(f"{table.place(ids.index[blank][0], column)}: the ID is missing.")
    if (repeated := ids.duplicated()).any():
        raise InputError(
            f"{table.place(ids.index[repeated][0], column)}: each individual needs one entry, "
            f"but these IDs repeat: {name_a_few(ids[repeated].unique())}. Average replicates first."
        )
    return list(ids)
