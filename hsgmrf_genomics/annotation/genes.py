"""Genes from any supported source, as one table."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.bed import read_bed
from hsgmrf_genomics.io.gff import GENE_TYPE, ID_PREFIX, is_feature_line, read_gff
from hsgmrf_genomics.io.records import Gene, data_lines
from hsgmrf_genomics.io.table import Table, TableSource, as_table

# The later names are those of Ensembl BioMart's exports.
HEADERS = {
    "chrom": (
        *("chrom", "chr", "chromosome", "seqid", "seqname", "seqnames"),
        *("chromosome_name", "Chromosome/scaffold name", "accession"),
    ),
    "start": ("start", "start_bp", "begin", "start_position", "Gene start (bp)"),
    "end": ("end", "stop", "end_bp", "end_position", "Gene end (bp)"),
    "strand": ("strand",),
    "gene_id": ("gene_id", "id", "locus_tag", "ensembl_gene_id", "Gene stable ID", "locus"),
    "name": ("gene_name", "name", "symbol", "gene", "external_gene_name", "Gene name"),
    "description": ("description", "product", "gene_product", "comment", "Gene description"),
}
_STRANDS = {"+": "+", "1": "+", "+1": "+", "-": "-", "-1": "-"}
# Tables cut from a GFF3 keep its escapes. Any other % is the user's own text.
_GFF_ESCAPE = re.compile(r"%(?:2C|3B|3D|25|26)")


def read_genes(source: TableSource) -> pd.DataFrame:
    """Read genes from GFF3, GTF, BED, a table or a DataFrame. Files may be gzipped.

    The columns are `chrom, start, end, strand, gene_id, name, description`. Coordinates are
    1-based and inclusive, and a table's are taken to be so. An unknown strand is ``.``.
    """
    is_frame = isinstance(source, pd.DataFrame)
    label = "The gene table" if is_frame else str(source)
    reader = None if is_frame else _feature_reader(Path(label).expanduser())
    if reader is None:
        genes = _from_table(as_table(source, label))
    else:
        genes = pd.DataFrame(reader(Path(label).expanduser()), columns=Gene._fields)
    if genes.empty:
        raise InputError(f"{label} holds no genes.")
    _check_coordinates(genes, label)
    return genes.astype({"start": "int64", "end": "int64"}).assign(
        strand=genes["strand"].map(_STRANDS).fillna(".")
    )


def _feature_reader(path: Path) -> Callable[[Path], list[Gene]] | None:
    """The reader for a BED, GFF3 or GTF file; None for a table."""
    suffix = Path(path.name.lower().removesuffix(".gz").removesuffix(".bgz")).suffix
    if suffix == ".bed":
        return read_bed
    _, first_line = next(data_lines(path), (0, ""))
    return read_gff if suffix in (".gff", ".gff3", ".gtf") or is_feature_line(first_line) else None


def _from_table(table: Table) -> pd.DataFrame:
    chrom, start, end = (table.column(*HEADERS[field]) for field in ("chrom", "start", "end"))
    genes = pd.DataFrame(table.numbers([start, end]), table.cells.index, ["start", "end"])
    genes["chrom"] = table.cells[chrom]
    for field in ("strand", "gene_id", "name", "description"):
        header = table.find_column(*HEADERS[field])
        genes[field] = "" if header is None else table.cells[header].replace(["NA", "."], "")
    genes["gene_id"] = genes["gene_id"].str.replace(ID_PREFIX, "", regex=True)
    genes["gene_id"] = genes["gene_id"].mask(genes["gene_id"] == "", genes["name"])
    if len(genes) and (genes["gene_id"] == "").all():
        raise InputError(f"{table.path} names no gene: it needs a column 'gene_id' or 'name'.")
    genes["description"] = genes["description"].str.replace(
        _GFF_ESCAPE, lambda escape: unquote(escape[0]), regex=True
    )
    return genes.loc[_gene_rows(table), list(Gene._fields)].reset_index(drop=True)


def _gene_rows(table: Table) -> pd.Index:
    """A table of mixed features, such as a GFF saved as CSV, gives only its genes."""
    header = table.find_column("type", "feature")
    if header is None or not (table.cells[header] == "gene").any():
        return table.cells.index
    return table.cells.index[table.cells[header].map(GENE_TYPE.fullmatch).notna()]


def _check_coordinates(genes: pd.DataFrame, label: str) -> None:
    start, end = genes["start"], genes["end"]
    sound = (start >= 1) & (start <= end) & (end < 2**53) & (start % 1 == 0) & (end % 1 == 0)
    if not sound.all():
        raise InputError(
            f"{label}: the coordinates of {name_a_few(genes['gene_id'][~sound])} are not whole "
            "numbers of bp with 1 <= start <= end."
        )
