"""Files that belong together, in a folder or in a zip that is never unpacked to disk."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.packed import open_zip
from hsgmrf_genomics.io.text import FilePath, decode, read_bytes, read_text


@dataclass(frozen=True)
class Bundle:
    """An index file, and the files that it names relative to itself."""

    index: str
    read: Callable[[str], str]
    label: Callable[[str], str]


def open_bundle(path: FilePath, index_suffixes: Sequence[str]) -> Bundle:
    """`path` is the index, or a zip with one. Of several suffixes, the earlier is preferred."""
    file = Path(path)
    if file.suffix.lower() == ".zip":
        return _zip_bundle(file, index_suffixes)
    return Bundle(
        file.name, lambda name: read_text(file.parent / name), lambda name: str(file.parent / name)
    )


def _zip_bundle(path: Path, index_suffixes: Sequence[str]) -> Bundle:
    archive = open_zip(read_bytes(path), str(path), "Unzip it, and give its control file.")
    folder, index = posixpath.split(_find_index(archive.namelist(), index_suffixes, path))

    def label(name: str) -> str:
        return f"{name} in {path}"

    def read(name: str) -> str:
        member = posixpath.normpath(posixpath.join(folder, name))
        if member not in archive.namelist():
            raise InputError(f"There is no {label(name)}.")
        return decode(archive.read(member), label(name))

    return Bundle(index, read, label)


def _find_index(members: list[str], suffixes: Sequence[str], path: Path) -> str:
    # macOS adds a hidden twin of every file.
    visible = [name for name in members if not posixpath.basename(name).startswith(".")]
    for suffix in suffixes:
        found = [name for name in visible if name.lower().endswith(suffix)]
        if len(found) > 1:
            raise InputError(f"{path} has several control files: {name_a_few(found)}. Keep one.")
        if found:
            return found[0]
    raise InputError(f"{path} has no control file: no name ends in {', '.join(suffixes)}.")
