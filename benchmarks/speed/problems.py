"""The problems that speed is measured on. Each is standardised, with chains as its graph."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsgmrf_genomics import simulation


class Problem(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    chain_sizes: list[int]


def data_folder() -> Path:
    return Path(os.environ["HSGMRF_DATA"])


def _standardised(X: np.ndarray, y: np.ndarray, chain_sizes: list[int]) -> Problem:
    return Problem(*((v - v.mean(0)) / v.std(0, ddof=1) for v in (X, y)), chain_sizes)


def tecator(seed: int) -> Problem:
    table = pd.read_csv(data_folder() / "tecator" / "tecator.csv").to_numpy()
    return _standardised(np.diff(table[:, 1:]), table[:, 0], [99])


def riboflavin(seed: int) -> Problem:
    import rdata

    columns = rdata.parser.parse_file(data_folder() / "riboflavin" / "riboflavin.RData")
    y, x = (np.asarray(column.value, float) for column in columns.object.value[0].value)
    return _standardised(x.reshape(-1, len(y)).T, y, [1] * (len(x) // len(y)))


def sequential(seed: int, p: int) -> Problem:
    design = simulation.sequential(seed, p=p)
    return _standardised(design.X, design.y, np.bincount(design.graph.components).tolist())


def ril(seed: int) -> Problem:
    """358 selfed lines, 486 markers 1 cM apart, and six QTL that explain half the variance."""
    rng = np.random.default_rng(seed)
    sizes = [120, 80, 96, 82, 108]
    switch = np.full(sum(sizes), 0.0194)
    switch[np.cumsum([0, *sizes[:-1]])] = 0.5
    X = np.cumprod(np.where(rng.random((358, len(switch))) < switch, -1.0, 1.0), axis=1)
    effects = rng.choice([-1, 1], 6) * rng.uniform(0.5, 1.5, 6)
    genetic = X[:, rng.choice(len(switch), 6, replace=False)] @ effects
    return _standardised(X, genetic + rng.normal(0, genetic.std(), 358), sizes)


PROBLEMS: dict[str, Callable[[int], Problem]] = {
    "tecator": tecator,
    "sequential-140": lambda seed: sequential(seed, 140),
    "ril": ril,
    "sequential-1000": lambda seed: sequential(seed, 1000),
    "riboflavin": riboflavin,
}
