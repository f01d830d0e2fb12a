"""Genes from GFF3 and GTF, which differ in the ninth column and in how parts name their gene."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.records import Gene, data_lines

GENE_TYPE = re.compile(r"(\w+_|pseudo)?gene", re.I)
# Ensembl and NCBI put these before a gene's own identifier.
ID_PREFIX = re.compile(r"^gene[:-]")

_PRODUCT_TYPE = re.compile(r"\w*RNA|\w*transcript|CDS")
_GTF_ATTRIBUTE = re.compile(r'(\w+)\s+(?:"([^"]*)"|([^\s;"]+))')
_GTF_GENE_ID = re.compile(r'(?:^|;)\s*gene_id\s+"?([^";]+)')


class _Feature(NamedTuple):
    chrom: str
    type: str
    start: int
    end: int
    strand: str
    attributes: str


def is_feature_line(line: str) -> bool:
    """Whether `line` has the nine columns of GFF3 and GTF."""
    fields = line.split("\t")
    return len(fields) >= 9 and fields[3].isdecimal() and fields[4].isdecimal()


def read_gff(path: Path) -> list[Gene]:
    """The genes of a GFF3 or GTF file, which may be gzipped."""
    attributes = (f.attributes for f in _features(path) if f.attributes not in ("", "."))
    is_gff3 = re.match(r"\s*[^\s=;]+=", next(attributes, ""))
    return _join_parts((_gff3_genes if is_gff3 else _gtf_parts)(_features(path)))


def _features(path: Path) -> Iterator[_Feature]:
    for number, line in data_lines(path):
        if line.startswith(("track ", "browser ")):
            continue
        try:
            chrom, _, kind, start, end, _, strand, _, attributes = line.split("\t")[:9]
            yield _Feature(chrom, kind, int(start), int(end), strand, attributes)
        except ValueError:
            raise InputError(
                f"{path}, line {number}: GFF3 and GTF have nine tab-separated columns, with whole "
                f"numbers in the fourth and fifth, but the line starts {line[:60]!r}."
            ) from None


def _gff3_genes(features: Iterable[_Feature]) -> list[Gene]:
    """Gene features; in a file with none, such as Prokka's, the outermost transcripts and CDS."""
    genes: list[tuple[str | None, Gene]] = []
    orphans: list[Gene] = []
    product_of: dict[str | None, str] = {}
    for feature in features:
        is_gene = GENE_TYPE.fullmatch(feature.type)
        # Most lines are parts that name no product, and parsing them would take most of the time.
        is_bare_part = "product" not in feature.attributes and "Parent=" in feature.attributes
        if not is_gene and (is_bare_part or not _PRODUCT_TYPE.fullmatch(feature.type)):
            continue
        tags = _gff3_tags(feature.attributes)
        if is_gene:
            genes.append((tags.get("ID"), _gff3_gene(feature, tags)))
        elif "Parent" not in tags:
            orphans.append(_gff3_gene(feature, tags))
        elif "product" in tags:
            for parent in tags["Parent"].split(","):
                product_of.setdefault(parent, unquote(tags["product"]))
    described = [
        gene._replace(description=product_of[key])
        if key in product_of and not gene.description
        else gene
        for key, gene in genes
    ]
    return described or orphans


def _gff3_tags(attributes: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in attributes.split(";"))
    return {tag.strip(): value for tag, _, value in pairs}


def _gff3_gene(feature: _Feature, tags: Mapping[str, str]) -> Gene:
    gene_id = _first(tags, "gene_id", "ID", "locus_tag", "Name")
    return Gene(
        unquote(feature.chrom),
        feature.start,
        feature.end,
        feature.strand,
        ID_PREFIX.sub("", unquote(gene_id)) or f"{feature.chrom}:{feature.start}-{feature.end}",
        unquote(_first(tags, "gene_name", "symbol", "Name", "gene")),
        unquote(_first(tags, "description", "product", "Note")),
    )


def _gtf_parts(features: Iterable[_Feature]) -> Iterator[Gene]:
    """Every line with a gene_id, since GTF need not have a line for the gene itself."""
    seen = set()
    for feature in features:
        if not (found := _GTF_GENE_ID.search(feature.attributes)):
            continue
        # One line of each type is enough to name a gene, and parsing the rest would be slow.
        key = (feature.chrom, found[1], feature.type)
        pairs = [] if key in seen else _GTF_ATTRIBUTE.findall(feature.attributes)
        seen.add(key)
        tags = {tag: quoted or bare for tag, quoted, bare in pairs}
        name, description = (
            _first(tags, "gene_name", "gene"),
            _first(tags, "description", "product"),
        )
        yield Gene(
            feature.chrom, feature.start, feature.end, feature.strand, found[1], name, description
        )


def _join_parts(parts: Iterable[Gene]) -> list[Gene]:
    """One gene for each identifier on each chromosome, spanning all its lines."""
    genes: dict[tuple[str, str], Gene] = {}
    for part in parts:
        known = genes.setdefault((part.chrom, part.gene_id), part)
        if known is part:
            continue
        genes[part.chrom, part.gene_id] = known._replace(
            start=min(known.start, part.start),
            end=max(known.end, part.end),
            name=known.name or part.name,
            description=known.description or part.description,
        )
    return list(genes.values())


def _first(tags: Mapping[str, str], *names: str) -> str:
    return next(filter(None, map(tags.get, names)), "")
