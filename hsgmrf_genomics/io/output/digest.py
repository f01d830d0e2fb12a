"""A digest of tables, arrays and settings: of their content, wherever it was read from."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd


def fields_of(instance: Any, but: tuple[str, ...] = ()) -> dict[str, Any]:
    names = [field.name for field in fields(instance) if field.name not in but]
    return {name: getattr(instance, name) for name in names}


def digest(*values: object) -> str:
    state = hashlib.sha256()
    for piece in _pieces(values):
        state.update(piece)
    return state.hexdigest()


def _of_objects(items: list[object]) -> bytes:
    """Texts are most of them, and need no `repr`."""
    texts = (item if type(item) is str else f"\1{item!r}" for item in items)
    return "\0".join(texts).encode(errors="surrogatepass")


def _pieces(value: Any) -> Iterator[bytes]:
    if is_dataclass(value):
        yield from _pieces(fields_of(value))
    elif isinstance(value, pd.DataFrame):
        yield from _pieces([value.index, value.columns, value.to_numpy()])
    elif isinstance(value, pd.Index | pd.Series):
        yield from _pieces(value.to_numpy())
    elif isinstance(value, np.ndarray):
        yield repr((value.shape, value.dtype.str)).encode()
        # In few pieces, but not in one, so that no large array is copied whole.
        table = np.atleast_2d(value)
        for row in table.T if len(table) > table.shape[1] else table:
            yield _of_objects(row.tolist()) if row.dtype == object else row.tobytes()
    elif isinstance(value, Mapping):
        yield from _pieces(list(value.items()))
    elif isinstance(value, list | tuple):
        yield f"[{len(value)}]".encode()
        for item in value:
            yield from _pieces(item)
    else:
        yield f"{value!r},".encode()
