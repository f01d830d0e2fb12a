"""R/qtl2's control file, and the sheets of data that it names."""

import json
import re
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import yaml

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.bundle import Bundle, open_bundle
from hsgmrf_genomics.io.rows import Grid, split_text
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.io.text import FilePath

CONTROL_SUFFIXES = (".yaml", ".yml", ".json")

_SECTIONS = ("geno", "founder_geno", "gmap", "pmap", "pheno", "covar", "phenocovar")
_KEYS = {
    *_SECTIONS,
    *(f"{section}_transposed" for section in _SECTIONS),
    *("crosstype", "genotypes", "alleles", "x_chr", "sex", "cross_info"),
    *("sep", "na.strings", "comment.char", "description", "comments"),
}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Control:
    """The entries of a control file. Values stay text, so that the genotype code `no` is one."""

    entries: dict[str, Any]
    bundle: Bundle

    @classmethod
    def read(cls, path: FilePath) -> "Control":
        bundle = open_bundle(path, CONTROL_SUFFIXES)
        text, label = bundle.read(bundle.index), bundle.label(bundle.index)
        try:
            if bundle.index.lower().endswith(".json"):
                entries = json.loads(text, parse_int=str, parse_float=str)
            else:
                entries = yaml.load(text, yaml.BaseLoader)
        except (json.JSONDecodeError, yaml.YAMLError) as error:
            raise InputError(f"Cannot read {label}: {' '.join(str(error).split())}") from error
        if not isinstance(entries, dict) or not {"crosstype", "geno"} <= set(entries):
            raise InputError(f"{label} is not an R/qtl2 control file: it needs crosstype and geno.")
        return cls({k: v for k, v in entries.items() if v not in (None, "~", "null")}, bundle)

    @property
    def label(self) -> str:
        return self.bundle.label(self.bundle.index)

    @property
    def unknown_keys(self) -> list[str]:
        return [key for key in self.entries if key not in _KEYS]

    def texts(self, key: str, *default: str) -> list[str]:
        """An entry that is one value or a list of them."""
        entry = self.entries.get(key, list(default))
        return [self._text(key, each) for each in (entry if isinstance(entry, list) else [entry])]

    def text(self, key: str, default: str = "") -> str:
        return self._text(key, self.entries.get(key, default))

    def pairs(self, key: str) -> dict[str, str]:
        """An entry of `name: value` lines. A lone value is short for `file: value`."""
        entry = self.entries.get(key, {})
        lines = entry if isinstance(entry, dict) else {"file": entry}
        return {name: self._text(key, value) for name, value in lines.items()}

    def sheets(self, section: str) -> list[Table]:
        """The files of a section, each with its IDs in the first column."""
        flag = self.text(f"{section}_transposed", "false").lower()
        if flag not in _FLAGS:
            raise InputError(f"{self.label}: {section}_transposed must be true or false.")
        return [self.sheet(name, _FLAGS[flag]) for name in self.texts(section) if name]

    def sheet(self, name: str, transposed: bool = False) -> Table:
        label, lines = self.bundle.label(name), self.bundle.read(name).split("\n")
        mark = self.text("comment.char", "#")
        comments = list(takewhile(lambda line: mark and line.startswith(mark), lines))
        body = "\n".join([""] * len(comments) + lines[len(comments) :])
        grid = _grid(body, self.text("sep", ","), label)
        _check_stated_size(comments, grid, label)
        raw = Table(pd.DataFrame(grid.cells, index=grid.lines, dtype=object), label)
        table = raw.with_header(transposed)
        if "" in table.header[1:]:
            raise InputError(
                f"{label} has a gap among its names. R/qtl2 has one row of names, and any title "
                f"above it must start with {mark!r}."
            )
        missing = table.cells.isin(self.texts("na.strings", "NA"))
        missing.iloc[:, 0] = False
        return replace(table, cells=table.cells.mask(missing, ""))

    def _text(self, key: str, value: object) -> str:
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, str | bool):
            raise InputError(f"{self.label}: {key} has a list or a gap where one value belongs.")
        return str(value)


def _grid(text: str, separator: str, label: str) -> Grid:
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"The separator of {label} must be one character, not {separator!r}.")
    grid = split_text(text, label, separator)
    grid = grid.only(grid.cells.astype(bool).any(axis=1))
    if len(grid.lines) < 2 or (width := grid.widths[0]) < 2:
        raise InputError(
            f"{label} needs a header, IDs and data, separated by {separator!r}. "
            "The control file's entry sep gives another separator."
        )
    if len(uneven := grid.lines[grid.widths != width]):
        raise InputError(
            f"{label} has lines without the {width} cells of line {grid.lines[0]}: "
            f"{name_a_few(uneven)}."
        )
    last_filled = np.flatnonzero(grid.cells.astype(bool).any(axis=0))[-1]
    return grid._replace(cells=grid.cells[:, : max(last_filled + 1, 2)])


def _check_stated_size(comments: list[str], grid: Grid, label: str) -> None:
    """Comments such as '# nrow 162' guard against a file that was cut short."""
    found = {"nrow": len(grid.lines) - 1, "ncol": grid.widths[0]}
    for size, stated in re.findall(r"^.\s*(nrow|ncol)\s+(\d+)\s*$", "\n".join(comments), re.M):
        if int(stated) != found[size]:
            raise InputError(f"{label} states {size} {stated}, but has {found[size]}.")
