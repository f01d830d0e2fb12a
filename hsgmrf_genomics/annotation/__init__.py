"""Genes, and where they lie."""

from hsgmrf_genomics.annotation.genes import read_genes
from hsgmrf_genomics.annotation.overlap import genes_in_regions, match_chromosomes

__all__ = ["genes_in_regions", "match_chromosomes", "read_genes"]
