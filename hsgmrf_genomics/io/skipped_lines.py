"""The lines that the table reader skips, kept for the result of the analysis that it reads for.

Tables are read at many depths, by readers that hand back only genes, edges or positions. So the
record is a context variable, which belongs to one call and one thread.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_RECORD: ContextVar[dict[str, list[str]]] = ContextVar("skipped_lines")


@contextmanager
def recording_skipped_lines() -> Iterator[None]:
    """Decorates a function that reads tables and then calls `skipped_lines`."""
    token = _RECORD.set({})
    try:
        yield
    finally:
        _RECORD.reset(token)


def record_skipped(reason: str, lines: list[str]) -> None:
    known = _RECORD.get({}).setdefault(reason, [])
    known += [line for line in lines if line not in known]  # a file may be read twice


def skipped_lines() -> dict[str, list[str]]:
    """So far, by reason, as a result's `dropped` lists them."""
    return dict(_RECORD.get({}))
