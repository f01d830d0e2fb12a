"""The overview of many traits: a row for each, all their regions, the hotspots and the report."""

import csv
import io
import json
import os
import time
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.output.files import replacing_file, write_csv
from hsgmrf_genomics.io.output.runs import (
    ALL_REGIONS,
    HOTSPOTS,
    OVERVIEW_STARTS,
    RECORDS,
    REPORT,
    SUMMARY,
    TRAITS,
    files_of_run,
    overview_files,
    starts_with,
)
from hsgmrf_genomics.qtl.many_traits.hotspots import AllRegions, Genome
from hsgmrf_genomics.qtl.many_traits.narrative import DONE, PENDING, write_overview
from hsgmrf_genomics.qtl.many_traits.work import REGIONS
from hsgmrf_genomics.qtl.study import Study
from hsgmrf_genomics.report.sentences import dropped_in_words
from hsgmrf_genomics.spelling import in_callers_spelling

_COLUMNS = {
    "trait": object,
    "status": object,
    "resumed": bool,
    "n_regions": "Int64",
    "peak_markers": object,
    "converged": "boolean",
    "n_samples": "Int64",
    "seed": "Int64",
    "error": object,
    "folder": object,
}
_FIRST_OF_REGIONS = ["trait", "region", "chrom"]
_WORDS = ["trait", "chrom", "peak_marker"]
_NUMBERS = ["start", "end", "peak", "effect", "probability", "variance_explained"]
# Rewriting the tables after each of very many traits would take quadratic time.
_MOST_SHARE_OF_TIME = 0.05


class Overview:
    """It may lag behind the folders, but never lists a result that they do not hold."""

    def __init__(self, study: Study, traits: list[str], out: Path | None) -> None:
        self._genome = Genome.of(study.design.loci, study.annotation, traits)
        self._understood = list(map(in_callers_spelling, study.notes))
        self._dropped = list(map(in_callers_spelling, dropped_in_words(study.dropped)))
        self._out, self._due = out, 0.0
        self._rows: dict[str, dict[str, Any]] = {name: {"status": PENDING} for name in traits}
        self._regions = dict.fromkeys(traits, b"")

    def add(
        self, trait: str, files: Mapping[str, bytes], folder: str | None, resumed: bool
    ) -> None:
        summary, regions = json.loads(files[SUMMARY]), list(_rows(files[REGIONS]))
        self._regions[trait] = files[REGIONS]
        self._rows[trait] = {
            **{name: summary[name] for name in ("converged", "n_samples", "seed")},
            "status": DONE,
            "resumed": resumed,
            "n_regions": len(regions),
            "peak_markers": " ".join(region["peak_marker"] for region in regions),
            "folder": folder,
        }

    def add_failure(self, trait: str, status: str, error: str) -> None:
        self._rows[trait] = {"status": status, "error": error}

    def table(self) -> pd.DataFrame:
        rows = [{"trait": name, "resumed": False, **row} for name, row in self._rows.items()]
        # Column by column, since a seed beside a missing one would be rounded to a float.
        return pd.DataFrame(
            {
                name: pd.Series([row.get(name) for row in rows], dtype=dtype)
                for name, dtype in _COLUMNS.items()
            }
        )

    def write_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.write()

    def write(self) -> None:
        if self._out is None:
            return
        started = time.monotonic()
        (self._out / RECORDS).mkdir(parents=True, exist_ok=True)
        table, regions = self.table(), self._all_regions()
        typed = regions.reindex(columns=[*_WORDS, *_NUMBERS]).astype(dict.fromkeys(_WORDS, object))
        typed[_NUMBERS] = typed[_NUMBERS].mask(typed[_NUMBERS] == "").astype(float)
        # A name that a spreadsheet would run has an apostrophe in the files.
        is_known = typed["chrom"].isin(self._genome.extents.index)
        typed["chrom"] = typed["chrom"].where(is_known, typed["chrom"].str.removeprefix("'"))
        found = AllRegions(typed, self._genome)
        regions = regions.assign(eqtl=found.kinds, hotspot=found.hotspot_numbers)
        writers = {
            ALL_REGIONS: partial(write_csv, regions),
            HOTSPOTS: partial(write_csv, found.hotspots),
            REPORT: partial(write_overview, table, found, self._understood, self._dropped),
            TRAITS: partial(write_csv, table),
        }
        for name, write in writers.items():
            with replacing_file(self._out / name) as draft:
                write(draft)
        self._due = started + (time.monotonic() - started) / _MOST_SHARE_OF_TIME

    def _all_regions(self) -> pd.DataFrame:
        """The cells stay text, so that they are those of each trait's own file."""
        rows = [
            {"trait": name, **row} for name, text in self._regions.items() for row in _rows(text)
        ]
        header = next(filter(None, self._regions.values()), None)
        empty = ["trait", *(_rows(header).fieldnames or ())] if header else _FIRST_OF_REGIONS
        return pd.DataFrame(rows, columns=None if rows else empty)


def listed_folders(out: Path) -> set[str]:
    """The folders of the traits that the overview in `out` calls done."""
    rows = _rows((out / TRAITS).read_bytes()) if TRAITS in overview_files(out) else []
    return {row["folder"] for row in rows if row.get("folder")}


def check_overview(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder where the overview would replace a file of the user's."""
    was_run = (out / RECORDS).is_dir() or _starts_with(out / TRAITS, ",".join(_COLUMNS).encode())
    read, of_one_trait = {path.resolve() for path in inputs}, files_of_run(out)
    for name, start in OVERVIEW_STARTS.items():
        path = out / name
        is_ours = was_run and _starts_with(path, start) and path.resolve() not in read
        if os.path.lexists(path) and not is_ours and name not in of_one_trait:
            raise InputError(
                f"{out} already holds {name!r}, which is not the overview of an earlier run. "
                "Choose another output folder, or move what is in the way."
            )


def _starts_with(path: Path, start: bytes) -> bool:
    """Or with as much of it as is left of the file."""
    return path.is_file() and starts_with(path, start[: path.stat().st_size])


def _rows(text: bytes) -> "csv.DictReader[str]":
    return csv.DictReader(io.StringIO(text.decode(errors="surrogateescape"), newline=""))
