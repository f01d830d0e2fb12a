"""Let the fits of several traits share the costly work on their predictors."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from hsgmrf_genomics.model.scaling import Observations, Predictors

Memory = list[tuple[Observations, Predictors]]
_memory: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def sharing_predictors(memory: Memory) -> Iterator[None]:
    """Let this block's first fit reuse the `Predictors` that `memory` keeps from an earlier block.

    The inputs of those fits must not be changed in place.
    """
    token = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(token)


def predictors_of(given: Observations) -> Predictors:
    """Their X is the caller's to overwrite."""
    if (memory := _memory.get()) is None:
        return Predictors.of(given)
    _memory.set(None)  # the folds of a cross-validation must not displace the whole data
    if not (memory and _same_predictors(memory[0][0], given)):
        memory.clear()  # first, so that two are never held at once
        memory.append((given, Predictors.of(given)))
    shared = memory[0][1]
    return shared._replace(X=shared.X.copy(order="K"))


def _same_predictors(one: Observations, other: Observations) -> bool:
    names = ("weights", "kinship", "X")
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names)
