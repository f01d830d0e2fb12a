"""Share work on a large matrix among cores, with a result that does not depend on their number."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Outcome = TypeVar("Outcome")
# Columns that stay in the processor's cache together.
BLOCK = 256

_controller = cache(ThreadpoolController)  # finding the libraries takes longer than a small fit


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS's own threads would order its sums by their number."""
    return _controller().limit(limits=1, user_api="blas")


def blocks(count: int, size: int = BLOCK) -> list[slice]:
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def in_threads(
    work: Callable[[Part], Outcome], parts: Iterable[Part], jobs: int
) -> Iterator[Outcome]:
    """The outcomes, in the order of the parts."""
    if jobs == 1:
        yield from map(work, parts)
        return
    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(work, parts)
