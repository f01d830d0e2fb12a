"""What GFF, GTF and BED share: one feature a line, in files too large to hold in memory."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hsgmrf_genomics.errors import InputError


class Gene(NamedTuple):
    """A gene, with 1-based inclusive coordinates."""

    chrom: str
    start: int
    end: int
    strand: str
    gene_id: str
    name: str
    description: str


def data_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is neither blank nor a comment, with its number, up to any FASTA section."""
    with path.open("rb") as file:
        opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, start=1):
                if line.startswith(("##FASTA", ">")):
                    return
                if not line.startswith("#") and not line.isspace():
                    yield number, line.rstrip("\n")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a damaged or incomplete gzip file: {error}.") from error
