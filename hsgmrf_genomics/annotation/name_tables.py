"""Tables of synonyms and of operons."""

import re
from typing import NamedTuple

from hsgmrf_genomics.annotation.genes import HEADERS
from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.table import Table, TableSource, as_table

_SYNONYMS = (
    *("synonyms", "synonym", "names", "aliases", "alias", "alias_symbol", "Gene Synonym"),
    *("probe", "probe_id", "probeset", "probe_set_id"),
)
_OPERONS = ("operon", "operon_id", "operon_name", "transcription_unit")
_LIST_SEPARATOR = re.compile(r"\s*(?:[;,|]|///)\s*")


class Entry(NamedTuple):
    """A gene as a table gives it, with an ID, a name or both."""

    gene_id: str
    name: str
    description: str = ""


def read_synonyms(source: TableSource) -> list[tuple[Entry, list[str]]]:
    """Each row's gene, with its other names or its probes."""
    table = as_table(source, "The table of synonyms")
    column = _filled_column(table, _SYNONYMS)
    return [
        (entry, _split(cell))
        for entries, cell in zip(_entries(table), _texts(table, column), strict=True)
        for entry in entries
    ]


def read_operons(source: TableSource) -> list[tuple[Entry, str]]:
    """Each gene with its operon, from a row for each gene or a row for each operon."""
    table = as_table(source, "The table of operons")
    column = _filled_column(table, _OPERONS)
    return [
        (entry, operon)
        for entries, operon in zip(_entries(table), _texts(table, column), strict=True)
        for entry in entries
        if operon
    ]


def _filled_column(table: Table, names: tuple[str, ...]) -> str:
    column = table.column(*names)
    if not any(_texts(table, column)):
        raise InputError(f"{table.path} has nothing in its column {column!r}.")
    return column


def _entries(table: Table) -> list[list[Entry]]:
    """The genes of each row. A cell may list several."""
    id_column = table.find_column(*HEADERS["gene_id"])
    name_column = table.find_column("genes", "gene_symbol", *HEADERS["name"])
    if id_column is None and name_column is None:
        raise InputError(
            f"{table.path} needs a column 'gene_id' or 'gene'. "
            f"Its columns are {name_a_few(table.header, 20)}."
        )
    about = table.find_column(*HEADERS["description"])
    columns = (_texts(table, column) for column in (id_column, name_column, about))
    return [_row_entries(*row) for row in zip(*columns, strict=True)]


def _row_entries(gene_id: str, name: str, description: str) -> list[Entry]:
    ids, names = _split(gene_id), _split(name)
    if len(names) > 1:
        return [Entry("", each) for each in names]
    if len(ids) > 1:
        return [Entry(each, "") for each in ids]
    return [Entry("".join(ids), "".join(names), description)] if ids or names else []


def _texts(table: Table, column: str | None) -> list[str]:
    if column is None:
        return [""] * len(table.cells)
    # Not every token for a missing number: 'nan' and 'na' are genes of the fly.
    return ["" if cell in ("NA", "-", "---", ".") else cell for cell in table.cells[column]]


def _split(cell: str) -> list[str]:
    return list(filter(None, _LIST_SEPARATOR.split(cell)))
