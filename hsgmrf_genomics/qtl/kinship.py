"""The kinship option: none, from the markers, or a matrix matched by ID."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.ids import match_ids, read_ids
from hsgmrf_genomics.io.sample_table import complete_numbers
from hsgmrf_genomics.io.table import TableSource, read_table

Kinship: TypeAlias = pd.DataFrame | str | None
MARKERS, NONE = "markers", "none"


def read_kinship(given: TableSource | np.ndarray, ids: Sequence[str]) -> Kinship:
    """`MARKERS`, None, or the matrix of those of `ids` that it has, in their order."""
    if isinstance(given, str) and given in (MARKERS, NONE):
        return MARKERS if given == MARKERS else None
    if isinstance(given, np.ndarray):
        if given.shape != (len(ids), len(ids)):
            raise InputError(f"The kinship has the shape {given.shape} for {len(ids)} individuals.")
        return pd.DataFrame(given, list(ids), list(ids))
    label = "The kinship" if isinstance(given, pd.DataFrame) else str(given)
    matrix = given if isinstance(given, pd.DataFrame) else _read_matrix(given)
    if matrix.index.has_duplicates or matrix.columns.has_duplicates:
        raise InputError(f"{label} has an ID more than once.")
    rows, columns = (match_ids(list(map(str, axis)), ids) for axis in matrix.axes)
    if not (found := (rows >= 0) & (columns >= 0)).any():
        raise InputError(
            f"{label} needs the individuals' IDs ({name_a_few(ids, 3)}) above its columns and "
            "before its rows."
        )
    names = pd.Index(ids)[found]
    return pd.DataFrame(matrix.to_numpy()[np.ix_(rows[found], columns[found])], names, names)


def kinship_among(kinship: Kinship, ids: pd.Index) -> Kinship:
    if not isinstance(kinship, pd.DataFrame):
        return kinship
    if len(absent := ids.difference(kinship.index, sort=False)):
        raise InputError(f"The kinship lacks {len(absent)} individuals: {name_a_few(absent)}.")
    return kinship.loc[ids, ids]


def _read_matrix(path: TableSource) -> pd.DataFrame:
    table = read_table(path)
    first, *names = table.cells.columns
    return pd.DataFrame(complete_numbers(table, names), read_ids(table, first), table.header[1:])
