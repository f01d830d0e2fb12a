"""Which columns are the spectrum, and where each lies on its axis."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.io.samples.table import complete_numbers
from hsgmrf_genomics.io.tables.table import Table, read_table
from hsgmrf_genomics.io.text import is_path

# A step this many times the usual one nearby is a gap. Rounded headers give steps of 1 and 2.
GAP_FACTOR, _NEARBY_STEPS = 3, 11
_FEWEST_COLUMNS = 3
# Beside a real spectrum, a run of numbered columns shorter than this is something else.
_SHORTEST_RUN, _REAL_SPECTRUM = 5, 20
UNITS = {"nm": "nm", "ppm": "ppm", "m/z": "m/z", "hz": "Hz", "ev": "eV"}
UNITS |= dict.fromkeys(["um", "μm"], "µm")
UNITS |= dict.fromkeys(["cm-1", "cm^-1", "cm.1", "cm−1", "1/cm"], "cm-1")
_HEADING = re.compile(
    r"(?:(?P<prefix>[^\W\d_]+(?:[\s_./-]+[^\W\d_]+)*)[\s_.-]*)?"
    r"(?P<number>-?\d+(?:[.,]\d+|[ '’]\d{3})*(?:e[-+]?\d+)?)"
    rf"(?:[\s_.(\[]*(?P<unit>{'|'.join(map(re.escape, UNITS))})[.)\]]?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Axis:
    """The spectrum's columns in the table's order, and the position of each."""

    columns: list[str]
    positions: np.ndarray
    unit: str = ""

    def only(self, kept: np.ndarray) -> "Axis":
        columns = [name for name, keep in zip(self.columns, kept, strict=True) if keep]
        return Axis(columns, self.positions[kept], self.unit)


def find_axis(
    table: Table, columns: str | Sequence[str] | None = None, wavelengths: Any = None
) -> Axis:
    """The axis that the header states, unless `columns` or `wavelengths` say otherwise."""
    names = _numbered_columns(table) if columns is None else _chosen_columns(table, columns)
    if len(names) < _FEWEST_COLUMNS:
        raise InputError(
            f"{table.path} has no spectrum: fewer than {_FEWEST_COLUMNS} columns are named by a "
            f"wavelength, such as 850 or wl1. It has {name_a_few(table.cells.columns)}. If the "
            "wavelengths run down the first column, name it 'wavelength'. Otherwise give "
            "--columns FIRST:LAST and --wavelengths."
        )
    if wavelengths is not None:
        axis = Axis(names, _given_positions(wavelengths, len(names)))
    else:
        axis = header_axis(table, names)
    if (tied := pd.Index(axis.positions).duplicated(keep=False)).any():
        raise InputError(
            f"{table.path}: the columns {name_a_few(axis.only(tied).columns)} repeat a wavelength. "
            "Keep one of each, or give --wavelengths."
        )
    return _without_strays(axis) if columns is None and wavelengths is None else axis


def header_axis(table: Table, columns: list[str]) -> Axis:
    """The positions and unit in these columns' names."""
    headings = _headings(table)
    if plain := [name for name in columns if name not in headings]:
        raise InputError(
            f"{table.path}: {name_a_few(plain)} state no wavelength. Give --wavelengths."
        )
    found = [headings[name] for name in columns]
    spelled = {(each["unit"] or each["prefix"] or "").lower() for each in found}
    units = {UNITS[unit] for unit in spelled if unit in UNITS}
    if len(units) > 1:
        raise InputError(
            f"{table.path} mixes the units {name_a_few(sorted(units))}. Give --columns FIRST:LAST."
        )
    # As a part of the table, so that its cells settle whether '1,050' has a decimal comma.
    cells = pd.DataFrame([[each["number"] for each in found]], ["1"], columns, dtype=object)
    numbers = Table(cells, table.path, row_word="header row", whole=table).numbers(columns)[0]
    return Axis(columns, numbers, next(iter(units), ""))


def segments(positions: np.ndarray, max_gap: float | None = None) -> np.ndarray:
    """For rising positions, the number from 0 of the stretch between gaps that each is in."""
    steps = np.diff(positions)
    if max_gap is not None and not max_gap > 0:
        raise InputError(f"The largest step that is no gap must be above 0, not {max_gap}.")
    from scipy.ndimage import median_filter  # which R would load for every analysis

    limit = max_gap or GAP_FACTOR * median_filter(steps, _NEARBY_STEPS, mode="mirror")
    return np.concatenate([[0], np.cumsum(steps > limit * (1 + 1e-6))])


def numbered_families(table: Table) -> list[list[str]]:
    """The numbered columns by the word before their number, the largest family first."""
    families = defaultdict(list)
    for name, heading in _headings(table).items():
        families[(heading["prefix"] or "").casefold()].append(name)
    return sorted(families.values(), key=len, reverse=True)


def states_position(name: str) -> bool:
    return _heading(name) is not None


def stated_positions(names: Iterable[str]) -> set[float]:
    """Those that are written plainly, with either decimal mark."""
    numbers = pd.Series([each["number"] for each in filter(None, map(_heading, names))], dtype=str)
    return set(pd.to_numeric(numbers.str.replace(",", "."), errors="coerce").dropna())


def unit_in(heading: str) -> str:
    """The unit that ends a heading such as 'Wavelength (nm)', if any."""
    plain = unicodedata.normalize("NFKC", heading).lower().rstrip(".)]")
    return next((unit for spelled, unit in UNITS.items() if plain.endswith(spelled)), "")


def _heading(written: str) -> re.Match[str] | None:
    return _HEADING.fullmatch(unicodedata.normalize("NFKC", written))


def _headings(table: Table) -> dict[str, re.Match[str]]:
    matches = zip(table.cells, map(_heading, table.header), strict=True)
    return {name: match for name, match in matches if match}


def _numbered_columns(table: Table) -> list[str]:
    largest, second = [*numbered_families(table), [], []][:2]
    if second and len(second) >= min(len(largest) / 2, _REAL_SPECTRUM):
        raise InputError(
            f"{table.path} may hold two spectra: {largest[0]!r} to {largest[-1]!r}, and "
            f"{second[0]!r} to {second[-1]!r}. Choose with --columns FIRST:LAST."
        )
    return largest


def _chosen_columns(table: Table, columns: str | Sequence[str]) -> list[str]:
    if not isinstance(columns, str):
        return [table.column(str(name)) for name in columns]
    if columns.count(":") != 1:
        raise InputError(f"Give the spectrum's columns as FIRST:LAST, not {columns!r}.")
    names = list(table.cells)
    first, last = sorted(names.index(table.column(end.strip())) for end in columns.split(":"))
    return names[first : last + 1]


def is_range(wavelengths: Any) -> re.Match[str] | None:
    """Whether they are given as START:END."""
    return re.fullmatch(r"([-\d.]+):([-\d.]+)", str(wavelengths))


def _given_positions(wavelengths: Any, count: int) -> np.ndarray:
    ends = is_range(wavelengths)
    if is_path(wavelengths) and not ends:
        wavelengths = read_table(wavelengths, header=False)
    if isinstance(wavelengths, Table):
        wavelengths = complete_numbers(wavelengths, list(wavelengths.cells)).squeeze()
    try:
        values = np.linspace(float(ends[1]), float(ends[2]), count) if ends else wavelengths
        positions = np.asarray(values, dtype=float)
    except ValueError as error:
        raise InputError(f"The wavelengths must be numbers: {error}.") from error
    if positions.shape != (count,) or not np.isfinite(positions).all():
        raise InputError(
            f"The spectrum has {count} columns, so it needs one list of {count} wavelengths, "
            f"but {np.isfinite(positions).sum()} were given."
        )
    return positions


def _without_strays(axis: Axis) -> Axis:
    """A trait called 2019, or an index called X1, is numbered like the spectrum but lies apart."""
    order = np.argsort(axis.positions)
    segment = segments(axis.positions[order])[np.argsort(order)]
    sizes = np.bincount(segment)
    long = np.flatnonzero(sizes >= _SHORTEST_RUN)
    if sizes.max() < _REAL_SPECTRUM:
        return axis
    stray = (segment < long[0]) | (segment > long[-1])
    if stray.any():
        message = (
            f"Left out {name_a_few(axis.only(stray).columns)}: they lie far from the rest of the "
            "spectrum. If they belong to it, give --columns FIRST:LAST."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    return axis.only(~stray)
