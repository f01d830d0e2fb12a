"""Output folders: a run's files arrive together, and no other result or file is lost.

`summary.json` names the files of its run, and has a digest of its analysis. A rerun of that
analysis replaces them. For any other, they move to a subfolder.
"""

import hashlib
import os
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.output import runs
from hsgmrf_genomics.io.output.files import flush_to_disk, write_json
from hsgmrf_genomics.io.output.runs import PLAIN_NAME, PROGRAM, SUMMARY
from hsgmrf_genomics.spelling import keep_verbatim

ANALYSIS = "analysis"
EARLIER_TRAITS = "earlier-traits"
Writer = Callable[[Path], object]

_LOCK = ".hsgmrf-lock"
# Enough for a second try, if the first met a lock just as it was being removed.
_WAIT_SECONDS = 0.2


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. The lock is the system's, so it ends with the process."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder.resolve() / _LOCK, timeout=_WAIT_SECONDS, is_singleton=True)
    if lock.is_locked:  # by this thread, further up
        yield
        return
    keep_verbatim(folder)
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    with ExitStack() as stack:
        for path in reversed(missing):
            stack.callback(_if_possible, path.rmdir)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            stack.enter_context(lock)
        except Timeout:
            raise InputError(
                f"{folder} is in use by another run. Wait for it, or choose another output folder."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write results to {folder}: {error.strerror}.") from error
        # While it is still held: filelock gives up a lock on a file that has been removed.
        stack.callback(_if_possible, (folder / _LOCK).unlink)
        runs.finish_swap(folder)
        yield


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or where writing `names` would cost a user's file."""
    with holding(folder):
        earlier = [*runs.files_of_run(folder), *runs.files_of_many_traits(folder)]
        foreign = [n for n in [*names, SUMMARY] if os.path.lexists(folder / n) and n not in earlier]
    if foreign:
        raise InputError(
            f"{folder} already holds {name_a_few(foreign)}, which no earlier run wrote. "
            "Choose another output folder, or move what is in the way."
        )
    _check_not_read(folder, earlier, inputs)


def write_folder(
    folder: Path,
    writers: Mapping[str, Writer],
    summary: Mapping[str, Any],
    inputs: Iterable[Path] = (),
) -> None:
    """Put a file from each writer, and `summary.json`, in place of the results in `folder`."""
    with holding(folder):
        check_folder(folder, writers, inputs)
        kept = {EARLIER_TRAITS: runs.files_of_many_traits(folder)}
        replaced = _files_of_same_analysis(folder, summary)
        with runs.swapping(folder, replaced, kept if replaced else kept | run_in(folder)) as new:
            write_files(new, writers, summary)
            for path in new.iterdir():
                flush_to_disk(path)


def write_files(folder: Path, writers: Mapping[str, Writer], summary: Mapping[str, Any]) -> None:
    """Into an empty folder that nobody else uses."""
    for name, write in writers.items():
        write(folder / name)
    write_json({"program": PROGRAM, **summary, "files": list(writers)}, folder / SUMMARY)


def run_in(folder: Path) -> dict[str, list[str]]:
    """The files of the run in `folder`, under the name of a subfolder to keep them in."""
    (trait,) = folder_names([str(runs.summary_of_run(folder).get("trait", "run"))])
    return {f"earlier-{trait}": runs.files_of_run(folder)}


def set_aside(folder: Path, kept: Mapping[str, Sequence[str]], inputs: Iterable[Path] = ()) -> None:
    """Move each list of files to a new subfolder, named by its key."""
    if names := [name for files in kept.values() for name in files]:
        _check_not_read(folder, names, inputs)
        with holding(folder), runs.swapping(folder, (), kept):
            pass


def remove_superseded(folder: Path, summary: Mapping[str, Any], inputs: Iterable[Path]) -> None:
    """Delete the run in `folder` if `summary` is of its rerun, and the folder if it is empty."""
    if names := _files_of_same_analysis(folder, summary):
        delete(reversed(names), folder, inputs)
        _if_possible(folder.rmdir)


def delete(names: Iterable[str], folder: Path, inputs: Iterable[Path]) -> None:
    read = {path.resolve() for path in inputs}
    for name in names:
        if (folder / name).is_file() and (folder / name).resolve() not in read:
            (folder / name).unlink()


def folder_names(labels: Sequence[str]) -> list[str]:
    """A distinct, harmless folder name for each distinct label; a plain label is its own name."""
    # macOS and Windows take names that differ only in case for one folder.
    keys = [unicodedata.normalize("NFC", label).casefold() for label in labels]
    count = Counter(keys)
    return [
        label if count[key] == 1 and PLAIN_NAME.fullmatch(label) else _disguise(label)
        for label, key in zip(labels, keys, strict=True)
    ]


def _disguise(label: str) -> str:
    stem = re.sub(r"\W+", "_", label).strip("_")[:40] or "trait"
    # A plain name has no "~", so the two kinds cannot meet.
    return f"{stem}~{hashlib.sha256(label.encode()).hexdigest()[:10]}"


def _files_of_same_analysis(folder: Path, summary: Mapping[str, Any]) -> list[str]:
    is_same = runs.summary_of_run(folder).get(ANALYSIS) == summary.get(ANALYSIS)
    return runs.files_of_run(folder) if is_same else []


def _check_not_read(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    read = {path.resolve() for path in inputs}
    if needed := [name for name in names if (folder / name).resolve() in read]:
        raise InputError(
            f"Writing to {folder} would replace {name_a_few(needed)}, an input of this run. "
            "Choose another output folder."
        )


def _if_possible(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()
