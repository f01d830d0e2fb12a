"""A digest of all that a trait's result depends on, but the seed: content, and no path or time."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.io.output import PROGRAM
from hsgmrf_genomics.qtl.many_traits.traits import Trait
from hsgmrf_genomics.qtl.study import Study

# The study holds what was read from these.
_SOURCES = ("pheno", "map", "genes", "kinship")
_WITHOUT_EFFECT = ("jobs", "verbose")


def study_fingerprint(study: Study, *more: object) -> str:
    """Of a study without phenotypes."""
    options = _fields(study.options, but=("seed", *_SOURCES, *_WITHOUT_EFFECT))
    # The notes name files, and count phenotypes that are nothing to this trait.
    cross = _fields(study.cross, but=("notes", "not_traits", "map_is_checked"))
    rest = _fields(study, but=("cross", "options", "files"))
    return _digest([version(PROGRAM), options, cross, rest, more])


def trait_fingerprint(of_study: str, trait: Trait) -> str:
    table = trait.phenotypes
    columns = {name: list(table.cells[name]) for name in sorted(table.cells)}
    return _digest([of_study, trait.name, repr(columns), sorted(table.decimal_marks)])


def _fields(instance: Any, but: tuple[str, ...] = ()) -> dict[str, Any]:
    names = [field.name for field in fields(instance) if field.name not in but]
    return {name: getattr(instance, name) for name in names}


def _digest(value: object) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[bytes]:
    if is_dataclass(value):
        yield from _pieces(_fields(value))
    elif isinstance(value, pd.DataFrame):
        yield from _pieces([value.index, value.columns, value.to_numpy()])
    elif isinstance(value, pd.Index | pd.Series):
        yield from _pieces(value.to_numpy())
    elif isinstance(value, np.ndarray):
        yield repr((value.shape, value.dtype.str)).encode()
        for row in np.atleast_2d(value):  # so that no large array is copied whole
            yield repr(row.tolist()).encode() if row.dtype == object else row.tobytes()
    elif isinstance(value, Mapping):
        yield from _pieces(list(value.items()))
    elif isinstance(value, list | tuple):
        yield f"[{len(value)}]".encode()
        for item in value:
            yield from _pieces(item)
    else:
        yield f"{value!r},".encode()
