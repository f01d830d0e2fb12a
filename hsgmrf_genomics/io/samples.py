"""The samples that can be fitted, with their trait, covariates and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.covariates import Levels, covariate_levels, encode_covariates, labels
from hsgmrf_genomics.io.sample_table import (
    SampleSource,
    SampleTable,
    complete_numbers,
    label_columns,
)
from hsgmrf_genomics.io.table import Table

_FEWEST_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Samples:
    """The samples that can be used.

    Attributes
    ----------
    candidates : their cells in the columns that may be predictors.
    levels : how the covariates were coded.
    dropped : the other samples, by reason.
    """

    candidates: Table
    y: pd.Series
    covariates: pd.DataFrame
    levels: Levels
    groups: pd.Series | None
    dropped: Mapping[str, list[str]]

    @classmethod
    def read(
        cls, source: SampleSource, trait: Any, covariates: Any = (), groups: Any = None
    ) -> Self:
        """`trait`, `covariates` and `groups` each name columns or hold values."""
        data = SampleTable.read(source)
        response = data.columns_of(trait, "trait")
        adjusting = data.columns_of(covariates, "covariate")
        grouping = None if groups is None else data.columns_of(groups, "group")
        name = response.cells.columns[0]
        if name in adjusting.cells:
            raise InputError(f"{name!r} cannot be both the trait and a covariate.")
        taken = {name, *adjusting.cells, *label_columns(data.table)}
        taken |= set(() if grouping is None else grouping.cells)
        free = [i for i, column in enumerate(data.table.cells) if column not in taken]
        rows, dropped = _complete_rows(data.ids, response, adjusting)
        y = pd.Series(response.numbers(name)[rows], data.ids[rows], name=name)
        if y.nunique() < 2:
            raise InputError(f"The trait {name!r} has the same value in every sample.")
        levels = covariate_levels(adjusting.part(rows))
        coded = encode_covariates(adjusting.part(rows), levels).set_axis(y.index)
        group = None
        if grouping is not None:
            group = labels(grouping, grouping.cells.columns[0]).iloc[rows].set_axis(y.index)
        return cls(data.table.part(rows, free), y, coded, levels, group, dropped)

    def predictors(self, columns: Sequence[str]) -> np.ndarray:
        return complete_numbers(self.candidates, columns)

    def without_blank_rows(self, columns: Sequence[str]) -> Self:
        """Leave out the samples that have no value in any of `columns`."""
        blank = self.candidates.missing(columns).all(axis=1)
        if not blank.any():
            return self
        return replace(
            self,
            candidates=self.candidates.part(np.flatnonzero(~blank).tolist()),
            y=self.y[~blank],
            covariates=self.covariates[~blank],
            groups=None if self.groups is None else self.groups[~blank],
            dropped={**self.dropped, "no predictors": list(self.y.index[blank])},
        )


def _complete_rows(ids: pd.Index, *tables: Table) -> tuple[list[int], dict[str, list[str]]]:
    kept, dropped = np.ones(len(ids), dtype=bool), {}
    for table in tables:
        for name in table.cells:
            lacking = kept & labels(table, name).isna().to_numpy()
            if lacking.any():
                dropped[f"no value for {name}"] = list(ids[lacking])
            kept &= ~lacking
    if kept.sum() < _FEWEST_SAMPLES:
        reasons = "".join(f"; {len(who)} have {reason}" for reason, who in dropped.items())
        raise InputError(f"Only {kept.sum()} samples can be used{reasons}.")
    return np.flatnonzero(kept).tolist(), dropped
