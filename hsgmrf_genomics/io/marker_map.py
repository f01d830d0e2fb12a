"""Tables of marker positions."""

import re

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.table import Table, TableSource, as_table

CHROMOSOME_NAMES = ("chrom", "chr", "chromosome", "lg", "linkage group", "linkage_group", "group")
LONGEST_CHROMOSOME_CM = 5000

_MARKER_NAMES = ("marker", "marker name", "marker id", "locus", "snp", "snp id", "name", "id", "rs")
_UNITS = {"cm": "cM", "bp": "bp", "kb": "kb", "kbp": "kb", "mb": "Mb", "mbp": "Mb"}
_BASES_IN = {"bp": 1, "kb": 1e3, "Mb": 1e6}


def read_marker_map(source: TableSource | Table) -> tuple[pd.DataFrame, str]:
    """The columns chrom (if given) and cM or bp or both, indexed by marker, and the map's name."""
    table = as_table(source, "the map")
    names = table.cells[_marker_column(table)]
    if (repeated := names.duplicated()).any():
        raise InputError(
            f"{table.place(names.index[repeated][0], names.name)}: these markers are listed "
            f"more than once: {name_a_few(names[repeated].unique())}."
        )
    columns = _position_columns(table)
    if chromosome := table.find_column(*CHROMOSOME_NAMES):
        columns["chrom"] = table.cells[chromosome].to_numpy()
    return pd.DataFrame(columns, index=names.to_numpy()), table.path


def unit_named(label: str) -> str | None:
    """The unit in a label such as 'Start_Mb' or 'pos (cM)'; 'pos' for a position without one."""
    words = re.findall(r"[a-z]+", label.casefold())
    units = [_UNITS[word] for word in words if word in _UNITS]
    if len(units) == 1:
        return units[0]
    return "pos" if words in (["pos"], ["position"]) else None


def positions_in(unit: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """Positions as ``{"cM": ...}`` or ``{"bp": ...}``, or nothing if all are missing."""
    if np.isnan(values).all():
        return {}
    if unit == "pos":
        unit = "bp" if np.nanmax(values) > LONGEST_CHROMOSOME_CM else "cM"
    if unit == "cM":
        return {"cM": values}
    # PLINK writes -9 for an unknown position.
    return {"bp": np.where(values < 0, np.nan, np.round(values * _BASES_IN[unit]))}


def chromosome_key(name: str) -> str:
    """The same for 'Chr01', 'chr1', '1.0' and '1'."""
    return re.sub(
        r"^(chromosome|chrom|chr|lg)?[ _]?0*(?=.)", "", name.casefold().removesuffix(".0")
    )


def _marker_column(table: Table) -> str:
    if table.header[:1] == ("",):
        return table.find_column(*_MARKER_NAMES) or str(table.cells.columns[0])
    return table.column(*_MARKER_NAMES)


def _position_columns(table: Table) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    origin: dict[str, tuple[str, str]] = {}
    for column in table.cells.columns:
        if (unit := unit_named(column)) is None:
            continue
        for kind, values in positions_in(unit, table.numbers(column)).items():
            if kind in found and (kind == "cM" or origin[kind][1] == unit):
                raise InputError(
                    f"{table.path}: both {origin[kind][0]!r} and {column!r} look like positions "
                    f"in {kind}. Keep one, or put the unit (cM, bp or Mb) in their names."
                )
            if kind not in found or unit == "bp":
                found[kind], origin[kind] = values, (column, unit)
    if not found:
        raise InputError(
            f"{table.path} has no positions: it needs a column named cM, bp or Mb. "
            f"Its columns are {name_a_few(table.cells.columns, 20)}."
        )
    return found
