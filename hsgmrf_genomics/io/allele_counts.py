"""What a file of SNP genotypes holds, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.table import Table

NO_CALL = -127
MOST_INDIVIDUALS, MOST_MARKERS, MOST_GENOTYPES = 10_000, 50_000, 100_000_000


@dataclass(frozen=True, eq=False)
class AlleleCounts:
    copies: np.ndarray
    """(individuals, markers) int8: 0, 1 or 2 copies of `allele`, or `NO_CALL`."""
    ids: list[str]
    markers: pd.DataFrame
    """marker, chrom, cM, bp, allele, other_allele. An unknown position is NaN."""
    phenotypes: Table
    format: str
    notes: Sequence[str] = ()
    dropped: Mapping[str, list[str]] = field(default_factory=dict)


def check_size(label: object, n_individuals: int, n_markers: int) -> None:
    """Every marker is in the model at once, so a larger panel would run out of memory or time."""
    if (
        n_individuals > MOST_INDIVIDUALS
        or n_markers > MOST_MARKERS
        or n_individuals * n_markers > MOST_GENOTYPES
    ):
        raise InputError(
            f"{label} is too large: {n_individuals:,} individuals and at least {n_markers:,} "
            f"markers. The limits are {MOST_INDIVIDUALS:,} individuals, {MOST_MARKERS:,} markers "
            f"and {MOST_GENOTYPES:,} genotypes. Thin the markers first, as with "
            "plink --indep-pairwise."
        )


def with_distinct_names(markers: pd.DataFrame, label: object) -> pd.DataFrame:
    """Call a marker without a name by its place, and add the alleles to a name that repeats."""
    places = markers["chrom"] + ":" + markers["bp"].map("{:.0f}".format)
    names = markers["marker"].mask(markers["marker"] == ".", places)
    pairs = zip(markers["allele"], markers["other_allele"], strict=True)
    alleles = [":" + ":".join(sorted(pair)) for pair in pairs]
    names = names.mask(names.duplicated(keep=False), names + alleles)
    if (repeated := names.duplicated()).any():
        raise InputError(f"{label}: these markers repeat: {name_a_few(names[repeated].unique())}.")
    return markers.assign(marker=names)
