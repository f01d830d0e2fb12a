"""Lists, strings and bytes in R's serialisation format 2, as "R Internals" describes it.

R reads and writes that at the speed of C, and the package rdata has no raw vectors.
"""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

_HEADER = b"X\n" + struct.pack(">3i", 2, 0x40200, 0x20300)  # the format, and two releases of R
_SYMBOL, _PAIR, _CHARACTERS, _STRINGS, _LIST, _RAW, _END, _SEEN = 1, 2, 9, 16, 19, 24, 254, 255
_HAS_ATTRIBUTES, _HAS_TAG, _IS_ASCII = 1 << 9, 1 << 10, 64 << 12


def read_rds(file: BinaryIO) -> Any:
    """A list with names is a dict, and no other attribute may occur. A string is a scalar."""

    def number() -> int:
        return int.from_bytes(file.read(4), signed=True)

    def value() -> Any:
        kind = (flags := number()) & 0xFF
        if kind in (_RAW, _CHARACTERS):
            content = file.read(number())
            return content if kind == _RAW else content.decode()
        if kind in (_END, _SEEN):
            return None
        if kind == _SYMBOL:
            return value()
        if kind == _PAIR:
            _, names, _ = value(), value(), value()
            return names
        items = [value() for _ in range(number())]
        if kind == _STRINGS:
            return items[0] if len(items) == 1 else items
        if not flags & _HAS_ATTRIBUTES:
            return items
        names = value()
        return dict(zip([names] if isinstance(names, str) else names, items, strict=True))

    file.read(len(_HEADER))
    return value()


def write_rds(value: Any, file: BinaryIO) -> None:
    file.write(_HEADER)
    file.writelines(_pieces(value))


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, bytes):
        yield from (struct.pack(">2i", _RAW, len(value)), value)
    elif isinstance(value, str):
        yield _strings([value])
    else:
        is_named = isinstance(value, dict)
        yield struct.pack(">2i", _LIST | _HAS_ATTRIBUTES * is_named, len(value))
        for item in value.values() if is_named else value:
            yield from _pieces(item)
        if is_named:
            yield struct.pack(">2i", _PAIR | _HAS_TAG, _SYMBOL) + _characters("names")
            yield _strings(list(value)) + struct.pack(">i", _END)


def _strings(texts: list[str]) -> bytes:
    return struct.pack(">2i", _STRINGS, len(texts)) + b"".join(map(_characters, texts))


def _characters(text: str) -> bytes:
    return struct.pack(">2i", _CHARACTERS | _IS_ASCII, len(text)) + text.encode("ascii")
