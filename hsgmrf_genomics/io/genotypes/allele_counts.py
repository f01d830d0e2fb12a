"""What a file of SNP genotypes holds, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hsgmrf_genomics.io.tables.table import Table
from hsgmrf_genomics.limits import QTL_DRAW_WIDTH, check_memory, gigabytes

NO_CALL = -127
_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class AlleleCounts:
    copies: np.ndarray
    """(individuals, markers) copies of `allele`, or `NO_CALL`: int8, or floats for dosages."""
    ids: list[str]
    markers: pd.DataFrame
    """marker, chrom, cM, bp, allele, other_allele. An unknown position is NaN."""
    phenotypes: Table
    format: str
    notes: Sequence[str] = ()
    dropped: Mapping[str, list[str]] = field(default_factory=dict)
    has_ids: bool = True
    """Without any, `ids` are numbers from 1."""

    def without_repeats(self) -> "AlleleCounts":
        """With only the first of the markers that share a name and alleles."""
        names = self.markers["marker"]
        if not (again := names.duplicated().to_numpy()).any():
            return self
        return replace(
            self,
            copies=self.copies[:, ~again],
            markers=self.markers[~again].reset_index(drop=True),
            dropped={**self.dropped, "markers that repeat an earlier one": list(names[again])},
        )


def as_copies(dosages: np.ndarray) -> np.ndarray:
    """From numbers with NaN for no call. Rounded, so that 2 - 0.1 is 1.9 in every format."""
    copies = np.where(np.isnan(dosages), NO_CALL, dosages).round(_DECIMALS)
    return copies if (copies % 1).any() else copies.astype(np.int8)


def no_traits(ids: Sequence[str], label: object) -> Table:
    return Table(pd.DataFrame(index=range(len(ids))), str(label))


def check_size(label: object, n_individuals: int, n_markers: int) -> None:
    """Refuse a panel that could not be fitted, before its genotypes fill the memory."""
    what = f"{label} is too large: {n_individuals:,} individuals by {n_markers:,} markers or more"
    remedy = "Thin the markers first, as with plink --indep-pairwise."
    check_memory(gigabytes(n_individuals, n_markers, QTL_DRAW_WIDTH, kinship=True), what, remedy)


def with_distinct_names(markers: pd.DataFrame) -> pd.DataFrame:
    """Call a marker without a name by its place, and add the alleles to a name that repeats."""
    places = markers["chrom"] + ":" + markers["bp"].map("{:.0f}".format)
    names = markers["marker"].mask(markers["marker"] == ".", places)
    pairs = zip(markers["allele"], markers["other_allele"], strict=True)
    alleles = [":" + ":".join(sorted(pair)) for pair in pairs]
    names = names.mask(names.duplicated(keep=False), names + alleles)
    texts = dict.fromkeys(["marker", "chrom", "allele", "other_allele"], str)
    return markers.assign(marker=names).astype(texts)  # the same dtypes from every reader
