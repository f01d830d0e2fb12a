"""From a path to bytes or text."""

import gzip
import os
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from hsgmrf_genomics.errors import InputError

FilePath = str | os.PathLike[str]

_GZIP_SIGNATURE = b"\x1f\x8b"
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]


def read_text(path: FilePath) -> str:
    """The text of a plain or gzipped file, with every line end turned into a newline."""
    return decode(read_bytes(path), str(path))


def read_bytes(path: FilePath) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    try:
        content = Path(path).expanduser().read_bytes()
        return gzip.decompress(content) if content.startswith(_GZIP_SIGNATURE) else content
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged or incomplete gzip file: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode(content: bytes, label: str) -> str:
    # Tables are mostly punctuation, which the default threshold takes for a wrong encoding.
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100).best()
    text = None if match is None else str(match)
    if text is None or "\0" in text:
        raise InputError(f"{label} is not text in a known encoding. Save it as UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
