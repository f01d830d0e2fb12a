"""R/qtl2's input format: a control file in YAML or JSON with its data, loose or in a zip."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few, name_repeats
from hsgmrf_genomics.io.ids import read_ids
from hsgmrf_genomics.io.qtl2_control import CONTROL_SUFFIXES, Control
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.io.text import FilePath

_DEFAULT_CODES = {"A": "1", "H": "2", "B": "3", "D": "4", "C": "5"}
_SEXES = {"f": "f", "female": "f", "0": "f", "m": "m", "male": "m", "1": "m"}
_DIRECTIONS = {"0": "0", "1": "1"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Qtl2Data:
    """A cross as qtl2 describes it. Tables of individuals hold text and are indexed by ID.

    Attributes
    ----------
    codes : qtl2's number for each genotype code.
    gmap, pmap : chrom and pos, indexed by marker.
    sex, direction : "f" or "m", and "0" or "1", where they are stated.
    """

    label: str
    layout: str
    cross_type: str
    genotypes: pd.DataFrame
    codes: Mapping[str, int]
    gmap: pd.DataFrame | None
    pmap: pd.DataFrame | None
    phenotypes: pd.DataFrame
    covariates: pd.DataFrame
    sex: pd.Series | None
    direction: pd.Series | None
    x_chromosomes: Sequence[str]


def is_qtl2(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".zip", *CONTROL_SUFFIXES)


def read_qtl2(control: Control) -> Qtl2Data:
    """Read the files that a control file names."""
    if unknown := control.unknown_keys:
        message = f"{control.label} has entries that were not used: {name_a_few(unknown)}."
        warnings.warn(message, DataWarning, stacklevel=2)
    cross_type, covariates = control.text("crosstype"), _side_by_side(control.sheets("covar"))
    directed = cross_type.lower() == "f2"
    return Qtl2Data(
        label=control.label,
        layout="R/qtl2's format",
        cross_type=cross_type,
        genotypes=_side_by_side(control.sheets("geno")),
        codes=_codes(control),
        gmap=_map(control.sheets("gmap")),
        pmap=_map(control.sheets("pmap")),
        phenotypes=_side_by_side(control.sheets("pheno")),
        covariates=covariates,
        sex=_decoded(control, "sex", covariates, _SEXES),
        direction=_decoded(control, "cross_info", covariates, _DIRECTIONS) if directed else None,
        x_chromosomes=control.texts("x_chr"),
    )


def _by_id(sheet: Table) -> pd.DataFrame:
    ids = read_ids(sheet, sheet.cells.columns[0])
    return sheet.cells.iloc[:, 1:].set_axis(ids).set_axis(list(sheet.header[1:]), axis=1)


def _side_by_side(sheets: list[Table]) -> pd.DataFrame:
    """Files that hold different columns, matched by ID."""
    if not sheets:
        return pd.DataFrame()
    joined = pd.concat(map(_by_id, sheets), axis=1).fillna("")
    _refuse_repeats(joined.columns, sheets)
    return joined


def _map(sheets: list[Table]) -> pd.DataFrame | None:
    """Marker, chromosome and position are the first three columns, whatever their names."""
    parts = []
    for sheet in sheets:
        if sheet.cells.shape[1] < 3:
            raise InputError(f"{sheet.path} needs the columns marker, chromosome and position.")
        marker, chrom, position = sheet.cells.columns[:3]
        columns = {"chrom": sheet.cells[chrom].to_numpy(), "pos": sheet.numbers(position)}
        parts.append(pd.DataFrame(columns, index=sheet.cells[marker].to_numpy()))
    if not parts:
        return None
    joined = pd.concat(parts)
    _refuse_repeats(joined.index, sheets)
    return joined


def _refuse_repeats(names: pd.Index, sheets: list[Table]) -> None:
    if repeated := name_repeats(names):
        paths = name_a_few(sheet.path for sheet in sheets)
        raise InputError(f"These names repeat in {paths}: {repeated}.")


def _codes(control: Control) -> dict[str, int]:
    listed = control.pairs("genotypes") or _DEFAULT_CODES
    numbers = {code: number.removesuffix(".0") for code, number in listed.items()}
    if wrong := [code for code, number in numbers.items() if number not in _DEFAULT_CODES.values()]:
        raise InputError(
            f"{control.label}: genotypes must give each code a number from 1 to 5, "
            f"but does not for {name_a_few(wrong)}."
        )
    return {code: int(number) for code, number in numbers.items()}


def _decoded(
    control: Control, key: str, covariates: pd.DataFrame, meanings: Mapping[str, str]
) -> pd.Series | None:
    """Sex or cross direction: a covariate or a file, through the codes listed beside it."""
    codes = control.pairs(key)
    if not codes:
        return None
    column, file = codes.pop("covar", None), codes.pop("file", None)
    if column is None and file is not None:
        written = _by_id(control.sheet(file)).iloc[:, 0]
    elif column in covariates:
        written = covariates[column]
    else:
        raise InputError(
            f"{control.label}: {key} needs a file, or as its covar one of the covariates "
            f"[{name_a_few(covariates.columns)}]."
        )
    stated = written.map(codes) if codes else written
    values = stated.map(lambda cell: meanings.get(str(cell).lower().removesuffix(".0")))
    if len(unknown := written[values.isna() & (written != "")]):
        raise InputError(
            f"{control.label}: {key} does not turn {name_a_few(unknown.unique())} "
            f"into one of {', '.join(meanings)}."
        )
    return values.fillna("")
