"""From a DataFrame's typed columns to a table's cells."""

import numpy as np
import pandas as pd

from hsgmrf_genomics.io.rows import cell_text

# A longer integer, which may be an ID, would lose digits as a float.
_LARGEST_EXACT = 2**53


def text_grid(frame: pd.DataFrame) -> np.ndarray:
    """Every value as text, and "" where it is missing."""
    grid = np.frompyfunc(cell_text, 1, 1)(frame.to_numpy(dtype=object))
    grid[frame.isna().to_numpy(dtype=bool)] = ""
    return grid


def text_index(frame: pd.DataFrame) -> pd.Index:
    return pd.Index([cell_text(label) for label in frame.index], dtype=object)


def floats_and_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns of numbers as floats and the others as text, with both axes numbered from 0."""
    numeric = np.flatnonzero([isinstance(t, np.dtype) and t.kind in "fiu" for t in frame.dtypes])
    values = frame.iloc[:, numeric].to_numpy(dtype=float)
    exact = ~((values >= _LARGEST_EXACT) | (values <= -_LARGEST_EXACT)).any(axis=0)
    floats = pd.DataFrame(values if exact.all() else values[:, exact], columns=numeric[exact])
    others = np.setdiff1d(np.arange(frame.shape[1]), floats.columns)
    text = pd.DataFrame(text_grid(frame.iloc[:, others]), columns=others, dtype=object)
    return pd.concat([text, floats], axis=1).sort_index(axis=1)
