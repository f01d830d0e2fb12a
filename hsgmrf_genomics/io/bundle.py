"""Files that belong together, in a folder or in a zip that is never unpacked to disk."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.text import FilePath, decode, read_bytes, read_text

MOST_UNPACKED_BYTES = 2**30
# zipfile cannot bound the memory that the other methods take.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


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
    try:
        archive = zipfile.ZipFile(io.BytesIO(read_bytes(path)))
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is not a zip file, or is cut short.") from error
    if (size := sum(member.file_size for member in archive.infolist())) > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to {size:,} bytes, above the limit of {MOST_UNPACKED_BYTES:,}. "
            "Unzip it, and give the path of its control file."
        )
    folder, index = posixpath.split(_find_index(archive.namelist(), index_suffixes, path))

    def label(name: str) -> str:
        return f"{name} in {path}"

    def read(name: str) -> str:
        member = posixpath.normpath(posixpath.join(folder, name))
        return decode(_unpacked(archive, member, label(name)), label(name))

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


def _unpacked(archive: zipfile.ZipFile, name: str, label: str) -> bytes:
    if name not in archive.namelist():
        raise InputError(f"There is no {label}.")
    member = archive.getinfo(name)
    if member.compress_type not in _METHODS:
        raise InputError(f"{label} is not packed by deflate, the usual method. Unzip it first.")
    try:
        with archive.open(name) as stream:
            return stream.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {label}: {error}.") from error
