"""The runs that an output folder holds, and the moves by which one makes way for another.

Every move goes through a hidden swap folder, which holds the `new` run, the `earlier` one that it
replaces, and those that are to be `kept`. While `new` has its summary, the swap is unfinished and
can be undone. A run's summary leaves first and arrives last, so a folder that has one is whole.
"""

import itertools
import json
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from hsgmrf_genomics.errors import KeptResultsWarning

SUMMARY, REPORT = "summary.json", "report.html"
PROGRAM = "hsgmrf-genomics"
TRAITS, ALL_REGIONS, HOTSPOTS = "traits.csv", "all_regions.csv", "hotspots.csv"
RECORDS, KEPT_GENES = ".hsgmrf-traits", ".genes"
OVERVIEW_FILES = TRAITS, ALL_REGIONS, HOTSPOTS, REPORT, RECORDS
PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .-]{0,58}\w)?", re.I)

_SWAP = ".hsgmrf-swap"
OVERVIEW_STARTS = {
    TRAITS: b"trait,status,resumed,",
    ALL_REGIONS: b"trait,region,chrom",
    HOTSPOTS: b"hotspot,chrom,start,end,peak,n_traits,",
    REPORT: b'<!DOCTYPE html>\n<html lang="en" class="overview">',
}
# Each look at a package's metadata takes milliseconds.
version = cache(metadata.version)


def summary_of_run(folder: Path) -> dict[str, Any]:
    """Empty if `folder` holds no run."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        return summary if summary["program"] == PROGRAM and type(summary["files"]) is list else {}
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return {}


def files_of_run(folder: Path) -> list[str]:
    """The files that the run in `folder` wrote, with its summary first; none if there is no run."""
    summary = summary_of_run(folder)
    return [SUMMARY, *filter(PLAIN_NAME.fullmatch, map(str, summary["files"]))] if summary else []


def overview_files(folder: Path) -> list[str]:
    """The overview that a run over many traits wrote. A user's own traits.csv is none of them."""
    return [name for name, header in OVERVIEW_STARTS.items() if starts_with(folder / name, header)]


def files_of_many_traits(folder: Path) -> list[str]:
    """The overview in `folder`, each trait's files, and the records by which their run resumes."""
    names = overview_files(folder)
    for record in sorted((folder / RECORDS).glob("*.json")):
        names += [f"{record.stem}/{name}" for name in files_of_run(folder / record.stem)]
        names.append(f"{RECORDS}/{record.name}")
    return names + [f"{RECORDS}/{each.name}" for each in (folder / RECORDS).glob(f"*{KEPT_GENES}")]


def starts_with(path: Path, header: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(header)) == header


@contextmanager
def swapping(
    folder: Path, replaced: Sequence[str], kept: Mapping[str, Sequence[str]]
) -> Iterator[Path]:
    """Yield a draft, whose run then moves into `folder`. It may stay empty.

    The files that are `replaced` go, and each list in `kept` becomes a subfolder named by its key.
    """
    try:
        draft = Path(tempfile.mkdtemp(prefix=".hsgmrf-draft-", dir=folder))
        try:
            (new := draft / "new").mkdir()
            yield new
            if not (arriving := files_of_run(new)):
                (new / SUMMARY).write_text(json.dumps({"program": PROGRAM, "files": []}))
            try:
                swap = draft.rename(folder / _SWAP)
                _move(replaced, folder, swap / "earlier")
                for label, names in kept.items():
                    _move(names, folder, swap / "kept" / label)
                _move(reversed(arriving), swap / "new", folder)
                (swap / "new" / SUMMARY).unlink(missing_ok=True)
            finally:
                finish_swap(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:  # name the user's folder, not the draft or nothing
        raise OSError(error.errno, error.strerror or str(error), str(folder)) from error


def finish_swap(folder: Path) -> None:
    """Clear up after a swap. If it was cut short, even by a kill, put the earlier runs back."""
    swap = folder / _SWAP
    if not swap.exists():
        return
    new, waiting = swap / "new", sorted(swap.glob("kept/*"))
    if unfinished := files_of_run(new):
        _move([name for name in unfinished if not (new / name).exists()], folder, new)
        for run in (swap / "earlier", *waiting):
            files = sorted(run.rglob("*"), key=lambda path: path.name in (SUMMARY, TRAITS))
            _move([str(path.relative_to(run)) for path in files], run, folder)
        shutil.rmtree(swap / "kept", ignore_errors=True)
        # Without its summary, a half-deleted swap folder cannot pass for an unfinished one.
        (new / SUMMARY).unlink()
        waiting = []
    subfolders = [run.rename(_unused(folder / run.name)) for run in waiting]
    shutil.rmtree(swap)
    for subfolder in subfolders:
        message = f"The results of an earlier analysis are kept in {subfolder}"
        warnings.warn(message, KeptResultsWarning, stacklevel=2)


def _unused(path: Path) -> Path:
    numbered = (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))
    return next(itertools.filterfalse(os.path.lexists, itertools.chain([path], numbered)))


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    """A subfolder of `source` that this empties goes too."""
    for name in names:
        if (file := source / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            file.replace(target / name)
            if file.parent != source:
                with suppress(OSError):
                    file.parent.rmdir()
