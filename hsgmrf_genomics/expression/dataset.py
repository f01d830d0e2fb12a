"""From an opened source to a matrix of numbers and a trait, matched sample by sample."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few, name_repeats
from hsgmrf_genomics.expression import layout
from hsgmrf_genomics.expression.layout import SampleRows
from hsgmrf_genomics.expression.roles import Roles
from hsgmrf_genomics.expression.sources import Source
from hsgmrf_genomics.expression.traits import read_traits
from hsgmrf_genomics.io.column_names import distinct_names
from hsgmrf_genomics.io.ids import match_ids
from hsgmrf_genomics.io.sample_table import complete_numbers, label_columns
from hsgmrf_genomics.io.samples import Samples
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.report.page import counted

_HIGHEST_LOGARITHM = 100


@dataclass(frozen=True, eq=False)
class Dataset:
    """`expression` is (samples, genes) under distinct names; `labels` are the names as written."""

    expression: pd.DataFrame
    labels: Sequence[str]
    samples: Samples
    notes: Sequence[str]

    @classmethod
    def of(cls, source: Source, roles: Roles, ignore: Sequence[str]) -> Self:
        matrix, traits = _lay_out(source, roles.trait)
        ids = pd.Index(matrix.ids or [f"row {i + 1}" for i in range(len(matrix.table.cells))])
        own, theirs, dropped = _shared_samples(matrix, traits)
        samples, notes = read_traits(traits.table.part(theirs), ids[own], roles, source.factors)
        rows = ids.get_indexer(samples.y.index).tolist()
        if source.adata is None:
            others = traits.table.cells if source.pheno else map(traits.table.column, roles.names)
            expression, labels, unused = _from_table(matrix.table.part(rows), set(others), ignore)
        else:
            expression, labels, unused = from_anndata(source, rows, ignore)
        _warn_of_counts(expression)
        dropped["columns that are not samples"] = list(matrix.remarks)
        samples = replace(samples, dropped={**dropped, **samples.dropped, **unused})
        notes = [*_in_words(matrix, traits, labels), *notes]
        return cls(expression.set_axis(samples.y.index), labels, samples, notes)


def gene_names(labels: Collection[str]) -> pd.Index:
    """Distinct names, made as for a table's columns: a second `ABC` is `ABC.2`."""
    return pd.Index(distinct_names(list(labels)))


def from_anndata(
    source: Source, rows: list[int], ignore: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str], dict[str, list[str]]]:
    """The values in these rows, the genes' names as written, and the genes left out."""
    labels = source.adata.var_names
    if unknown := [name for name in ignore if name not in labels]:
        raise InputError(f"There is no gene {name_a_few(unknown)} to ignore.")
    kept = np.flatnonzero(~labels.isin(ignore))
    block = source.values[rows][:, kept]
    values = np.asarray(block.toarray() if sparse.issparse(block) else block, dtype=float)
    frame = pd.DataFrame(values, source.adata.obs_names[rows], gene_names(labels)[kept])
    if len(gaps := np.argwhere(~np.isfinite(values))):
        raise InputError(
            f"{source.table.path.removesuffix(' (obs)')} has {len(gaps):,} missing or infinite "
            f"values, the first for gene {frame.columns[gaps[0, 1]]!r} in sample "
            f"{frame.index[gaps[0, 0]]!r}. Fill them in, or remove those genes."
        )
    return frame, list(labels[kept]), {"ignored genes": list(ignore)}


def anndata_rows(source: Source) -> SampleRows:
    names = source.adata.obs_names
    if repeated := name_repeats(names):
        raise InputError(
            f"{source.table.path} has several samples named {repeated}. "
            "Call obs_names_make_unique()."
        )
    return SampleRows(source.table.part(columns=slice(1, None)), list(names))


def _lay_out(source: Source, trait: str) -> tuple[SampleRows, SampleRows]:
    """The matrix and the traits, each with samples in rows. They may be one table."""
    traits = None if source.pheno is None else layout.as_it_lies(source.pheno)
    if source.adata is not None:
        matrix = anndata_rows(source)
    elif traits is None:
        matrix = layout.with_columns(source.table, [trait], "the trait")
    else:
        matrix = layout.with_samples(source.table, traits.ids or [])
    return matrix, traits or matrix


def _shared_samples(
    matrix: SampleRows, traits: SampleRows
) -> tuple[list[int], list[int], dict[str, list[str]]]:
    """The rows in each table of the samples that are in both, and the other samples."""
    paths = matrix.table.path, traits.table.path
    sizes = len(matrix.table.cells), len(traits.table.cells)
    if matrix.ids is None and traits.ids is None and sizes[0] == sizes[1]:
        return list(range(sizes[0])), list(range(sizes[0])), {}
    if matrix.ids is None or traits.ids is None:
        raise InputError(
            f"{paths[0]} ({sizes[0]} rows) and {paths[1]} ({sizes[1]} rows) cannot be matched: "
            f"{paths[traits.ids is None]} has no column 'sample' with a distinct ID for each."
        )
    own, theirs = pd.Index(matrix.ids), pd.Index(traits.ids)
    rows = match_ids(traits.ids, matrix.ids)
    shared = rows >= 0
    if not shared.any():
        raise InputError(
            f"No sample of {paths[1]} ({name_a_few(theirs, 3)}) names a row ({name_a_few(own, 3)}) "
            f"or a column ({name_a_few(matrix.table.header, 3)}) of {paths[0]}."
        )
    dropped = {
        "not in the table of traits": list(own[~shared]),
        "no expression values": list(theirs.delete(rows[shared])),
    }
    return np.flatnonzero(shared).tolist(), rows[shared].tolist(), dropped


def _from_table(
    table: Table, traits: set[str], ignore: Sequence[str]
) -> tuple[pd.DataFrame, list[str], dict[str, list[str]]]:
    ignored = [table.column(name) for name in ignore]
    free = table.without(*traits, *ignored, *label_columns(table))
    remarks = layout.without_numbers(free)
    genes = free.without(*remarks)
    if not genes.header:
        raise InputError(f"{table.path} has no expression values beside the trait.")
    names = list(genes.cells)
    unused = {"ignored columns": ignored, "no numbers": remarks}
    return pd.DataFrame(complete_numbers(genes, names), columns=names), list(genes.header), unused


def _warn_of_counts(expression: pd.DataFrame) -> None:
    values = expression.to_numpy()
    if values.min() >= 0 and values.max() > _HIGHEST_LOGARITHM and (values % 1 == 0).all():
        message = (
            "The expression values look like raw counts. They are used as they are; normalise "
            "them and take logarithms first."
        )
        warnings.warn(message, DataWarning, stacklevel=5)


def _in_words(matrix: SampleRows, traits: SampleRows, labels: Sequence[str]) -> list[str]:
    lie = "rows" if matrix.table.row_word == "column" else "columns"
    ends = f"from {labels[0]!r} to {labels[-1]!r}"
    notes = [f"Read {counted(len(labels), 'gene')} in {lie}, {ends}."]
    if traits is not matrix and traits.ids is None:
        notes.append("Neither table names its samples, so they were matched by their order.")
    if repeated := name_repeats(labels):
        notes.append(f"Repeated names were kept apart as NAME.2 and so on: {repeated}.")
    return notes
