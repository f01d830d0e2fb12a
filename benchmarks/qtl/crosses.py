"""Maps and genotypes of experimental crosses, in R/qtl's coding (0 is missing)."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

CHROMOSOMES = ("1", "2", "3", "4", "5")
LENGTH = 100.0
SELFING_GENERATIONS = 12


def even_map(spacing: float) -> pd.DataFrame:
    grid = np.arange(0, LENGTH + spacing / 2, spacing)
    return _marker_table([grid for _ in CHROMOSOMES])


def uneven_map(rng: Generator) -> pd.DataFrame:
    """Thirty markers a chromosome, with one or two gaps of 10 to 20 cM."""
    return _marker_table([_uneven_positions(rng) for _ in CHROMOSOMES])


def _uneven_positions(rng: Generator) -> np.ndarray:
    wide = rng.uniform(10, 20, rng.integers(1, 3))
    narrow = 0.1 + rng.exponential(size=29 - len(wide))
    gaps = np.concatenate([wide, narrow * (LENGTH - wide.sum()) / narrow.sum()])
    return np.concatenate([[0], rng.permutation(gaps).cumsum()]).round(2)


def _marker_table(positions: list[np.ndarray]) -> pd.DataFrame:
    rows = [
        (f"m{chrom}_{number}", chrom, float(position))
        for chrom, grid in zip(CHROMOSOMES, positions, strict=True)
        for number, position in enumerate(grid, start=1)
    ]
    return pd.DataFrame(rows, columns=["marker", "chrom", "cM"])


def haldane(distance: np.ndarray) -> np.ndarray:
    """The recombination fraction at a distance in cM."""
    return (1 - np.exp(-distance / 50)) / 2


def breed(rng: Generator, cross_type: str, n: int, loci: pd.DataFrame) -> np.ndarray:
    """Genotypes of an F2 or of selfed RILs at loci (chrom, cM) given in any order."""
    ordered = loci.reset_index(drop=True).sort_values(["chrom", "cM"])
    switch = haldane(ordered.groupby("chrom")["cM"].diff().fillna(np.inf).to_numpy())
    pair = (np.zeros((n, len(loci)), np.int8), np.ones((n, len(loci)), np.int8))
    for _ in range(1 if cross_type == "f2" else SELFING_GENERATIONS):
        pair = (_gamete(rng, pair, switch), _gamete(rng, pair, switch))
    # Taking one haplotype fixes the few loci at which a RIL is still heterozygous.
    codes = 1 + pair[0] + pair[1] if cross_type == "f2" else 1 + pair[0]
    return codes[:, np.argsort(ordered.index)]


def _gamete(rng: Generator, pair: tuple[np.ndarray, np.ndarray], switch: np.ndarray) -> np.ndarray:
    crossovers = rng.random(pair[0].shape) < switch
    return np.where(np.logical_xor.accumulate(crossovers, axis=1), *pair)


def additive_score(codes: np.ndarray, cross_type: str) -> np.ndarray:
    """Complete genotypes as -1, 0 and 1."""
    return codes - 2.0 if cross_type == "f2" else 2.0 * codes - 3


def sweden_italy_path() -> Path | None:
    folder = os.environ.get("HSGMRF_DATA")
    return Path(folder, "arabidopsis_sweden_italy", "rqtl_ffit.csv") if folder else None


@cache
def sweden_italy() -> tuple[pd.DataFrame, np.ndarray]:
    """The map and genotypes of the Sweden × Italy RILs."""
    path = sweden_italy_path()
    if path is None:
        raise FileNotFoundError("set HSGMRF_DATA to the folder of real data sets")
    table = pd.read_csv(path, dtype=str)
    table = table.loc[:, table.iloc[0].notna()]
    markers = pd.DataFrame(
        {
            "marker": list(table.columns),
            "chrom": list(table.iloc[0]),
            "cM": table.iloc[1].to_numpy(float),
        }
    )
    calls = table.iloc[2:].fillna("").to_numpy()
    genotypes = ((calls == "a") + 2 * (calls == "b")).astype(np.int8)
    return markers, genotypes[genotypes.any(axis=1)]


def complete_ril(
    rng: Generator, genotypes: np.ndarray, markers: pd.DataFrame, columns: list[int]
) -> np.ndarray:
    """The given columns, with missing calls drawn given the nearest typed markers."""
    filled = genotypes.copy()
    chrom, position = markers["chrom"].to_numpy(), markers["cM"].to_numpy()
    for column in columns:
        r = haldane(np.abs(position - position[column]))
        differ = np.maximum(2 * r / (1 + 2 * r), 1e-9)
        for line in np.flatnonzero(filled[:, column] == 0):
            typed = np.flatnonzero((filled[line] > 0) & (chrom == chrom[column]))
            flanks = np.concatenate([typed[typed < column][-1:], typed[typed > column][:1]])
            second = np.where(filled[line, flanks] == 2, 1 - differ[flanks], differ[flanks])
            odds = np.prod(second / (1 - second))
            filled[line, column] = 1 + (rng.random() < odds / (1 + odds))
    return filled[:, columns]
