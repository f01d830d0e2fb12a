"""Compressed files, which are unpacked in memory and never past one limit."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from hsgmrf_genomics.errors import InputError

MOST_UNPACKED_BYTES = 2**30

ZIP_SIGNATURE = b"PK\x03\x04"
GZIP_SIGNATURE = b"\x1f\x8b"
_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (GZIP_SIGNATURE, gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (b"\xfd7zXZ\x00", lzma.open),
}
# zipfile cannot bound the memory that the other methods take.
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def unpacked(content: bytes, label: str) -> bytes:
    """What gzip, bzip2 or xz packed. Anything else comes back as it is."""
    for method, (signature, opener) in _STREAMS.items():
        if re.match(signature, content):
            try:
                with opener(io.BytesIO(content)) as stream:
                    content = stream.read(MOST_UNPACKED_BYTES + 1)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise InputError(
                    f"{label} is a damaged or incomplete {method} file: {error}."
                ) from error
            _check_size(len(content), label, "Unpack it first.")
            break
    return content


def open_zip(content: bytes, label: str, remedy: str) -> zipfile.ZipFile:
    """An archive whose members are whole, and together within the limit."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        members = archive.infolist()
        _check_size(sum(member.file_size for member in members), label, remedy)
        if any(member.compress_type not in _ZIP_METHODS for member in members):
            raise InputError(f"{label} is not packed by deflate, the usual method. {remedy}")
        # This also finds a member that is larger than it claims to be.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} fails its checksum")
    except InputError:
        raise
    except _ZIP_DAMAGE as error:
        raise InputError(
            f"{label} is no zip file or workbook, or is damaged or cut short: {error}."
        ) from error
    return archive


def _check_size(size: int, label: str, remedy: str) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{label} unpacks to a size above the limit of {MOST_UNPACKED_BYTES:,} bytes. {remedy}"
        )
