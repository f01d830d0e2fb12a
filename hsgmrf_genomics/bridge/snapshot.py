"""A result's fields as bytes and back, without pickle, for results that R keeps in a file.

The bytes are an .npz archive: the arrays of numbers, and a JSON tree that refers to them.
Only fits, and dataclasses and named tuples of this package, are rebuilt. A field that is added to
one of these needs a default, as results that were saved earlier lack it.
"""

import io
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.model import HSGMRFRegressor, load_fit

_PACKAGE = "hsgmrf_genomics."
_COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


def freeze(value: Any, left_out: object) -> bytes:
    """`left_out` is an object within `value` that is kept elsewhere, and is given to `thaw`."""
    arrays: dict[str, Any] = {}

    def node(item: Any) -> Any:
        if item is left_out:
            return ["left out"]
        if isinstance(item, np.ndarray) and item.dtype != object:
            arrays[name := str(len(arrays))] = item
            return ["array", name]
        if isinstance(item, np.generic):
            return item.item()
        if item is None or isinstance(item, str | int | float):
            return item
        kind, *parts = _taken_apart(item)
        return [kind, *map(node, parts)]

    tree = np.frombuffer(json.dumps(node(value)).encode(), np.uint8)
    np.savez_compressed(archive := io.BytesIO(), tree=tree, **arrays)
    return archive.getvalue()


def thaw(frozen: bytes, left_out: object) -> Any:
    arrays = np.load(io.BytesIO(frozen), allow_pickle=False)

    def value(node: Any) -> Any:
        if not isinstance(node, list):
            return node
        kind, *parts = node
        if kind == "left out":
            return left_out
        return arrays[parts[0]] if kind == "array" else _put_together(kind, *map(value, parts))

    return value(json.loads(arrays["tree"].tobytes()))


def _taken_apart(item: Any) -> list[Any]:
    kind = type(item)
    if is_dataclass(item) or (isinstance(item, tuple) and hasattr(kind, "_fields")):
        names = getattr(kind, "_fields", None) or [each.name for each in fields(kind) if each.init]
        values = {name: getattr(item, name) for name in names}
        return ["record", kind.__module__, kind.__name__, values]
    if isinstance(item, HSGMRFRegressor):
        item.save(image := io.BytesIO())
        return ["fit", np.frombuffer(image.getvalue(), np.uint8)]
    if isinstance(item, pd.DataFrame):
        return ["frame", item.index, item.columns, *(_values(each) for _, each in item.items())]
    if isinstance(item, pd.Series):
        return ["series", _values(item), item.index, item.name]
    if isinstance(item, pd.Index):
        return ["index", _values(item), item.name]
    if isinstance(item, np.ndarray):
        return ["objects", item.shape, *item.ravel()]
    if isinstance(item, Mapping):
        return ["dict", *item.items()]
    if isinstance(item, Path):
        return ["path", str(item)]
    if item is pd.NA:
        return ["NA"]
    if kind.__name__ not in _COLLECTIONS:
        raise TypeError(f"A result that holds a {kind.__name__} cannot be handed to R.")
    return [kind.__name__, *item]


def _values(column: pd.Series | pd.Index) -> tuple[np.ndarray, str]:
    plain = isinstance(column.dtype, np.dtype)
    return column.to_numpy(dtype=None if plain else object), str(column.dtype)


def _put_together(kind: str, *parts: Any) -> Any:
    match kind, parts:
        case "record", (module, name, values):
            return _record_class(module, name)(**values)
        case "fit", (image,):
            return load_fit(io.BytesIO(image.tobytes()))
        case "frame", (index, names, *columns):
            series = {n: pd.Series(data, dtype=dtype) for n, (data, dtype) in enumerate(columns)}
            frame = pd.DataFrame(series, index=range(len(index)))
            return frame.set_axis(index).set_axis(names, axis=1)
        case "series", ((data, dtype), index, name):
            return pd.Series(data, index, dtype, name)
        case "index", ((data, dtype), name):
            return pd.Index(data, dtype, name=name, tupleize_cols=False)
        case "objects", (shape, *items):
            return np.fromiter(items, object, len(items)).reshape(shape)
        case "dict", pairs:
            return dict(pairs)
        case "path", (text,):
            return Path(text)
        case "NA", _:
            return pd.NA
    return _COLLECTIONS[kind](parts)


def _record_class(module: str, name: str) -> Any:
    ours = module.startswith(_PACKAGE) and "__" not in module
    found = getattr(import_module(module), name, None) if ours else None
    if not (is_dataclass(found) or hasattr(found, "_fields")):
        raise InputError(f"This result holds a {name}, which this release does not know.")
    return found
