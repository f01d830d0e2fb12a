"""Output folders: a run's files arrive together, and nobody else's files are touched.

A run writes into a hidden draft folder. Only when every file is on disk does it move the earlier
run's files aside and its own in, so the two never mix. `summary.json` names the files of its run.
It leaves first and arrives last, so a folder that has one is whole.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.atomic import flush_to_disk
from hsgmrf_genomics.io.text_formats import write_json

SUMMARY = "summary.json"
PROGRAM = "hsgmrf-genomics"
Writer = Callable[[Path], object]

_SWAP = ".hsgmrf-swap"
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .-]{0,58}\w)?", re.I)


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or where writing `names` would cost a user's file."""
    check_writable(folder)
    _finish_swap(folder)
    earlier = _files_of_run(folder)
    foreign = [n for n in [*names, SUMMARY] if os.path.lexists(folder / n) and n not in earlier]
    if foreign:
        raise InputError(
            f"{folder} already holds {name_a_few(foreign)}, which no earlier run wrote. "
            "Choose another output folder, or move what is in the way."
        )
    read = {path.resolve() for path in inputs}
    needed = [name for name in earlier if (folder / name).resolve() in read]
    if needed:
        raise InputError(
            f"Writing to {folder} would replace {name_a_few(needed)}, an input of this run. "
            "Choose another output folder."
        )


def write_folder(
    folder: Path,
    writers: Mapping[str, Writer],
    summary: Mapping[str, Any],
    inputs: Iterable[Path] = (),
) -> None:
    """Replace the results in `folder` by a file from each writer, and `summary.json`."""
    check_folder(folder, writers, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".hsgmrf-draft-", dir=folder))
    try:
        new = draft / "new"
        new.mkdir()
        (draft / "earlier").mkdir()
        for name, write in writers.items():
            write(new / name)
        write_json({"program": PROGRAM, **summary, "files": list(writers)}, new / SUMMARY)
        for path in new.iterdir():
            flush_to_disk(path)
        _swap_in(draft, folder)
    except OSError as error:  # name the user's folder, not the draft or nothing
        raise OSError(error.errno, error.strerror or str(error), str(folder)) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def move_run(folder: Path, target: Path, inputs: Iterable[Path] = ()) -> None:
    """Let the run in `folder`, if there is one, replace the run in `target`."""
    if names := _files_of_run(folder):
        # Copied first, so that a kill at any step leaves a whole run in one place or the other.
        present = [name for name in names[:-1] if (folder / name).is_file()]
        copies = {name: partial(shutil.copy2, folder / name) for name in present}
        write_folder(target, copies, json.loads((folder / SUMMARY).read_bytes()), inputs)
        _delete(reversed(names), folder, inputs)


def remove_run(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Delete the files of the run in `folder`, and the folder if they were all that it held."""
    if folder.is_dir() and (names := _files_of_run(folder)):
        _delete(names, folder, inputs)
        with suppress(OSError):
            folder.rmdir()


def remove_remains(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """If the run that wrote `names` has lost its summary, delete what is left of it."""
    _finish_swap(folder)
    if not _files_of_run(folder):
        _delete(filter(_PLAIN_NAME.fullmatch, names), folder, inputs)


def folder_names(labels: Sequence[str]) -> list[str]:
    """A distinct, harmless folder name for each distinct label; a plain label is its own name."""
    # macOS and Windows take names that differ only in case for one folder.
    keys = [unicodedata.normalize("NFC", label).casefold() for label in labels]
    count = Counter(keys)
    return [
        label if count[key] == 1 and _PLAIN_NAME.fullmatch(label) else _disguise(label)
        for label, key in zip(labels, keys, strict=True)
    ]


def _disguise(label: str) -> str:
    stem = re.sub(r"\W+", "_", label).strip("_")[:40] or "trait"
    # A plain name has no "~", so the two kinds cannot meet.
    return f"{stem}~{hashlib.sha256(label.encode()).hexdigest()[:10]}"


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryFile(dir=nearest):
            pass
    except OSError as error:
        raise InputError(f"Cannot write results to {folder}: {error.strerror}.") from error


def _files_of_run(folder: Path) -> list[str]:
    """The files that the run in `folder` wrote, with its summary last; none if there is no run."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        names = summary["files"] if summary["program"] == PROGRAM else None
        return [*filter(_PLAIN_NAME.fullmatch, names), SUMMARY] if names is not None else []
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return []


def _swap_in(draft: Path, folder: Path) -> None:
    swap = draft.rename(folder / _SWAP)
    try:
        _move(reversed(_files_of_run(folder)), folder, swap / "earlier")
        _move(_files_of_run(swap / "new"), swap / "new", folder)
    finally:
        _finish_swap(folder)


def _finish_swap(folder: Path) -> None:
    """Clear up after a swap. If it was cut short, even by a kill, put the earlier run back."""
    swap = folder / _SWAP
    if not swap.exists():
        return
    new, earlier = swap / "new", swap / "earlier"
    if unfinished := _files_of_run(new):
        _move([name for name in unfinished if not (new / name).exists()], folder, new)
        _move(_files_of_run(earlier), earlier, folder)
        # Without its summary, a half-deleted swap folder cannot pass for an unfinished one.
        (new / SUMMARY).unlink()
    shutil.rmtree(swap)


def _delete(names: Iterable[str], folder: Path, inputs: Iterable[Path]) -> None:
    read = {path.resolve() for path in inputs}
    for name in names:
        if (folder / name).is_file() and (folder / name).resolve() not in read:
            (folder / name).unlink()


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).is_file():
            (source / name).replace(target / name)
