"""Values as they pass between R and Python; rbridge/R/wire.R is the other end.

Only bytes, plain strings and lists of them are sent. Each value is a dict with a "type". Numbers
of every kind are little-endian doubles, with NaN for NA. Texts are UTF-8, each ended
by a zero byte.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hsgmrf_genomics.errors import InputError

Node = dict[str, Any]

_LARGEST_R_INTEGER = 2**31 - 1
_KINDS = {
    "boolean": "logical",
    "integer": "integer",
    "floating": "double",
    "mixed-integer-float": "double",
}
# Without and with missing values.
_DTYPES = {"logical": (bool, "boolean"), "integer": (np.int64, "Int64"), "double": (float, float)}


def from_r(node: Node) -> Any:
    """The Python value of a node. A vector of one element without names is a scalar."""
    return _READERS[node["type"]](node)


def to_r(value: Any) -> Node:
    if value is None:
        return {"type": "null"}
    if isinstance(value, bytes):
        return {"type": "raw", "data": value}
    if isinstance(value, Mapping):
        return _list(value.values()) | {"names": _text_bytes(value)}
    if isinstance(value, pd.DataFrame):
        columns = [_column_to_r(column) for _, column in value.items()]
        return {"type": "frame", "items": columns, "names": _text_bytes(value.columns)}
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return {"type": "array", "data": _double_bytes(value), "shape": _double_bytes(value.shape)}
    if isinstance(value, pd.Series):
        return _column_to_r(value) | {"names": _text_bytes(value.index)}
    if not pd.api.types.is_list_like(value):
        value = [value]
    return _column_to_r(pd.Series(value, dtype=getattr(value, "dtype", object)))


def _list(values: Iterable[Any]) -> Node:
    return {"type": "list", "items": [to_r(value) for value in values]}


def _column_to_r(column: pd.Series) -> Node:
    inferred = pd.api.types.infer_dtype(column)
    if inferred.startswith("mixed") and column.map(pd.api.types.is_list_like).any():
        return _list(column)
    kind, missing = _KINDS.get(inferred), column.isna().to_numpy()
    if kind is None:
        texts = column.astype(object).mask(missing, "")
        return {"type": "text", "data": _text_bytes(texts), "missing": _double_bytes(missing)}
    numbers = np.full(len(column), np.nan)
    numbers[~missing] = column[~missing].astype(float)
    too_large = kind == "integer" and (np.abs(numbers) > _LARGEST_R_INTEGER).any()
    return {"type": "double" if too_large else kind, "data": _double_bytes(numbers)}


def _double_bytes(values: Any) -> bytes:
    return np.asarray(values, "<f8").tobytes(order="F")


def _text_bytes(texts: Iterable[object]) -> bytes:
    """What R's texts cannot hold, a zero or a file name's stray byte, is spelt as an escape."""
    ended = (str(text).replace("\0", r"\0") + "\0" for text in texts)
    return "".join(ended).encode(errors="backslashreplace")


def _doubles(data: bytes) -> np.ndarray:
    values = np.frombuffer(data, "<f8")
    # R's NA is a signalling NaN, which makes NumPy warn.
    return np.where(np.isnan(values), np.nan, values)


def _texts(data: bytes) -> list[str]:
    try:
        return bytes(data).decode().split("\0")[:-1]
    except UnicodeDecodeError as error:
        text = error.object.split(b"\0")[error.object.count(0, 0, error.start)]
        raise InputError(
            f"The text '{text.decode(errors='backslashreplace')}' is not valid UTF-8. Read its "
            'file with its encoding, such as fileEncoding = "latin1", or convert it with iconv().'
        ) from error


def _labels(node: Node, key: str) -> list[str] | None:
    return _texts(node[key]) if key in node else None


def _column(node: Node) -> pd.Series:
    if node["type"] == "text":
        texts = np.array(_texts(node["data"]), dtype=object)
        texts[_doubles(node["missing"]) == 1] = None
        return pd.Series(texts, dtype=object)
    numbers = pd.Series(_doubles(node["data"]))
    if node["type"] == "factor":
        codes = numbers.fillna(0).astype(int) - 1
        return pd.Series(pd.Categorical.from_codes(codes, _texts(node["levels"])))
    return numbers.astype(_DTYPES[node["type"]][numbers.hasnans])


def _vector(node: Node) -> Any:
    column = _column(node)
    if "names" in node:
        return column.set_axis(_texts(node["names"]))
    if len(column) != 1:
        return column.tolist() if node["type"] == "text" else column.values
    (value,) = column.tolist()
    # R users write n_draws = 500 for a whole number.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _array(node: Node) -> np.ndarray | pd.DataFrame:
    values = _doubles(node["data"]).reshape(_shape(node), order="F")
    rows, columns = _labels(node, "rows"), _labels(node, "names")
    if rows is None and columns is None:
        return values
    return pd.DataFrame(values, _rows(node, len(values)), columns)


def _rows(node: Node, count: int) -> list[str] | range:
    """Rows without names are numbered as R numbers them, for the sake of messages."""
    return _texts(node["rows"]) if "rows" in node else range(1, count + 1)


def _sparse(node: Node) -> dict[str, Any]:
    row, column = (_doubles(node[axis]).astype(np.int64) for axis in ("i", "j"))
    matrix = sparse.coo_array((_doubles(node["data"]), (row, column)), shape=_shape(node))
    return {"sparse": matrix, "rows": _labels(node, "rows"), "names": _labels(node, "names")}


def _shape(node: Node) -> tuple[int, ...]:
    return tuple(int(length) for length in _doubles(node["shape"]))


def _frame(node: Node) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(_column, node["items"]))))
    rows = _rows(node, len(frame)) if node["items"] else []
    return frame.set_axis(_texts(node["names"]), axis=1).set_axis(rows)


def _list_from_r(node: Node) -> list[Any] | dict[str, Any]:
    items = [from_r(item) for item in node["items"]]
    return dict(zip(_texts(node["names"]), items, strict=True)) if "names" in node else items


_READERS: dict[str, Callable[[Node], Any]] = {
    "null": lambda node: None,
    "raw": lambda node: bytes(node["data"]),
    "list": _list_from_r,
    "frame": _frame,
    "array": _array,
    "sparse": _sparse,
    **dict.fromkeys(("text", "factor", *_DTYPES), _vector),
}
