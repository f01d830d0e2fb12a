"""Phenotypes: telling numbers from labels, and matching them to genotyped individuals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.genotypes.rqtl import GENOTYPED
from hsgmrf_genomics.io.samples.covariates import (
    holds_numbers,
    labels,
    two_words,
    without_missing_codes,
)
from hsgmrf_genomics.io.samples.ids import by_individual, match_ids, observations_of
from hsgmrf_genomics.io.samples.matching import match_samples
from hsgmrf_genomics.io.samples.r_types import as_sample_table
from hsgmrf_genomics.io.tables.table import Table, TableSource

_NEVER_TRAITS = ("id", "fid", "#fid", "sex", "gender", "pgm")
# For each typed individual, the untyped ones that selective genotyping leaves at least.
_LEAST_UNTYPED_SHARE, _FEWEST_TO_JUDGE = 0.25, 20
# Typing at random puts a tenth of the typed beyond the middle 90% of the untyped.
_LEAST_IN_TAILS, _LEAST_IN_EACH_TAIL = 0.6, 0.15


def no_phenotypes(n_individuals: int) -> Table:
    return Table(pd.DataFrame(index=range(n_individuals)), "the phenotype table")


def trait_names(phenotypes: Table) -> list[str]:
    """The columns that hold numbers, or two words."""
    table = observations_of(phenotypes)[0]

    def is_trait(name: str) -> bool:
        if holds_numbers(table, name):
            return True
        known = without_missing_codes(table, [name], name)[0]
        return holds_numbers(known, name) or bool(two_words(known, name))

    return [name for name in table.cells if name.casefold() not in _NEVER_TRAITS and is_trait(name)]


def typed_phenotypes(table: Table) -> pd.DataFrame:
    """Floats for the columns that are all numbers, text for the others."""

    def typed(column: str) -> np.ndarray:
        try:
            return table.numbers(column)
        except InputError:
            return labels(table, column).to_numpy()

    texts = table.cells.columns[table.cells.dtypes != np.float64]
    others = pd.DataFrame({name: typed(name) for name in texts}, index=range(len(table.cells)))
    floats = table.cells.drop(columns=texts).reset_index(drop=True)
    return pd.concat([floats, others], axis=1)[table.cells.columns]


def as_numbers(phenotypes: Table) -> Table:
    """The same, held as floats wherever that loses nothing."""
    table, owners = observations_of(phenotypes)
    return by_individual(table.with_floats(), owners)


def align_phenotypes(table: Table, ids: list[str], wanted: list[str]) -> tuple[Table, list[str]]:
    """A row for each wanted ID, empty if it has none, then for each other; and the others' IDs.

    `observations_of` the table gives all rows of an ID that has several.
    """
    owners = match_ids(wanted, ids)
    if (owners < 0).all():
        raise InputError(
            f"No ID in {table.path} ({name_a_few(ids, 3)}) is among {GENOTYPED} "
            f"({name_a_few(wanted, 3)})."
        )
    others, unwanted = pd.factorize(np.array(ids, dtype=object)[owners < 0])
    owners[owners < 0] = len(wanted) + others
    absent = np.setdiff1d(np.arange(len(wanted)), owners)
    rows = np.append(np.arange(len(owners)), np.full(len(absent), -1))
    owners = np.append(owners, absent)
    cells, is_float = table.cells.iloc[rows].copy(), (table.cells.dtypes == np.float64).to_numpy()
    for columns, blank in ((is_float, np.nan), (~is_float, "")):
        # By position, as pandas 3 cannot take a mask of the columns if the only one is text.
        if columns.any():
            cells.iloc[rows < 0, np.flatnonzero(columns)] = blank
    return by_individual(replace(table, cells=cells), owners), list(unwanted)


def matched_phenotypes(
    pheno: TableSource | None, wanted: list[str], own: Table | None = None
) -> tuple[Table, list[str]]:
    """Read a table that holds the IDs, and align it. `own` came with the genotypes, as a .fam."""
    if pheno is None:
        return no_phenotypes(len(wanted)), []
    table = as_sample_table(pheno, "the phenotype table")
    has_fids = own is not None and own.is_plink and "family" in own.cells
    families = list(own.text("family")) if own and has_fids else None
    match = match_samples(table, wanted, GENOTYPED, families=families)
    table, others = align_phenotypes(match.table.without(match.column), match.ids, wanted)
    table = as_numbers(table)
    if selected := selected_traits(table, len(wanted)):
        note = (
            f"Only the extremes of {name_a_few(selected)} were genotyped. The others were left "
            "out, so effects on that trait are overstated."
        )
        observations, owners = observations_of(table)
        table = by_individual(replace(observations, notes=(*table.notes, note)), owners)
    return first_individuals(table, len(wanted)), others


def first_individuals(phenotypes: Table, count: int) -> Table:
    if len(phenotypes.cells) == count:
        return phenotypes
    table, owners = observations_of(phenotypes)
    kept = owners < count
    return by_individual(replace(table, cells=table.cells[kept]), owners[kept])


def selected_traits(phenotypes: Table, n_typed: int) -> list[str]:
    """The traits of which the first `n_typed` individuals are plainly both extremes.

    Parents, checks or other families in the same file do not fill the middle of a range.
    """
    if len(phenotypes.cells) - n_typed < _FEWEST_TO_JUDGE:
        return []
    table, owners = observations_of(phenotypes)
    names = trait_names(phenotypes)
    values = typed_phenotypes(without_missing_codes(table.only(names), names)[0])
    means = values.select_dtypes(float).groupby(owners).mean()
    typed, untyped = means[:n_typed], means[n_typed:]
    fewest = np.maximum(_LEAST_UNTYPED_SHARE * typed.count(), _FEWEST_TO_JUDGE)
    judged = (untyped.count() >= fewest) & (typed.count() >= _FEWEST_TO_JUDGE)
    low = typed.lt(untyped.quantile(0.05)).sum() / typed.count()
    high = typed.gt(untyped.quantile(0.95)).sum() / typed.count()
    in_tails = (low + high > _LEAST_IN_TAILS) & (np.minimum(low, high) > _LEAST_IN_EACH_TAIL)
    return list(means.columns[judged & in_tails])


def with_columns_of(phenotypes: Table, other: Table, names: Sequence[str]) -> Table:
    """Add those of `names` that only `other`, which has the first individuals, holds."""
    table, owners = observations_of(phenotypes)
    for name in names:
        if (column := other.find_column(name)) and not table.find_column(name):
            given = other.cells[column].reset_index(drop=True).reindex(owners, fill_value="")
            cells = table.cells.assign(**{name: given.to_numpy()})
            table = replace(table, cells=cells, header=(*table.header, name))
    return by_individual(table, owners)


def phenotype_column(table: Table, name: str, role: str) -> str:
    find = table.find_trait if role == "trait" else table.find_column
    if column := find(name) or (name in table.cells and name):
        return column
    if table.cells.columns.empty:
        raise InputError(f"{table.path} has no phenotypes. Give their file with --pheno.")
    raise InputError(
        f"There is no {role} named {name!r} in {table.path}. "
        f"Its phenotypes are {name_a_few(table.cells.columns, 30)}."
    )
