"""Genes from BED, whose coordinates are 0-based and half-open."""

from pathlib import Path

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.records import Gene, data_lines


def read_bed(path: Path) -> list[Gene]:
    """The features of a BED file of three or more columns, which may be gzipped."""
    genes = []
    for number, line in data_lines(path):
        fields = line.split("\t") if "\t" in line else line.split()
        if fields[0].partition(" ")[0] in ("track", "browser"):
            continue
        try:
            genes.append(_gene(fields))
        except ValueError:
            raise InputError(
                f"{path}, line {number}: BED has a chromosome, a start and an end, "
                f"but the line starts {line[:60]!r}."
            ) from None
    return genes


def _gene(fields: list[str]) -> Gene:
    chrom, offset, stop, name, _, strand = [*fields, "", "", ""][:6]
    start, end = int(offset) + 1, int(stop)
    if end == start - 1:  # BED's zero-length feature lies between two bases
        end = start
    gene_id = f"{chrom}:{start}-{end}" if name in ("", ".") else name
    return Gene(chrom, start, end, strand, gene_id, "", "")
