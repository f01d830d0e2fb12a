"""Runs methods on traits, reusing the peers' kept results."""

import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import pandas as pd

from . import ours, peers, scoring, store
from .designs import Replicate, simulate

Key = tuple[str, str, int]


class Outcome(NamedTuple):
    replicate: Replicate
    scores: list[dict[str, object]]
    new_peer_row: dict[str, str] | None
    seconds: float


def _score_ours(replicate: Replicate, method: str) -> dict[str, object]:
    regions, values = ours.fit(replicate, **ours.VARIANTS[method])
    return scoring.score(replicate, method, regions, scoring.value_error(replicate, values))


def _run_trait(key: Key, methods: Sequence[str], kept_only: bool) -> Outcome:
    start = time.perf_counter()
    replicate = simulate(*key)
    scores = [_score_ours(replicate, method) for method in methods if method in ours.VARIANTS]
    new_row = None
    if set(methods) & set(peers.METHODS):
        if not kept_only and peers.kept(replicate) is None:
            new_row = peers.fit(replicate)
        scores += [s for s in peers.scores(replicate, new_row) if s["method"] in methods]
    return Outcome(replicate, scores, new_row, time.perf_counter() - start)


def _outcomes(
    keys: list[Key], methods: Sequence[str], jobs: int, kept_only: bool
) -> Iterator[Outcome]:
    work = partial(_run_trait, methods=methods, kept_only=kept_only)
    if jobs == 1:
        yield from map(work, keys)
        return
    with ProcessPoolExecutor(jobs) as pool:
        yield from pool.map(work, keys)


def run(
    designs: Sequence[str],
    seeds: str,
    traits: int,
    methods: Sequence[str],
    jobs: int = 1,
    kept_only: bool = False,
) -> pd.DataFrame:
    """A table of scores with one row for each trait and method."""
    # Designs take turns, so that an unfinished run covers them all.
    keys = [(design, seeds, index) for index in range(traits) for design in designs]
    scores = []
    for replicate, rows, new_row, seconds in _outcomes(keys, methods, jobs, kept_only):
        if new_row:
            store.keep(replicate, new_row)
        if new_row or set(methods) & set(ours.VARIANTS):
            print(f"{seeds} {replicate.design} {replicate.index}: {seconds:.1f} s", file=sys.stderr)
        scores += rows
    return pd.DataFrame(scores)
