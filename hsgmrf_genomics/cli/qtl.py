"""Map QTL in an experimental cross, and list the genes in each region."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from hsgmrf_genomics.cli.common import add_common_arguments, comma_separated, deliver


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cross", metavar="CROSS", help="an R/qtl csv, csvr, csvs or csvsr file")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add(
        "--trait",
        action="append",
        dest="traits",
        metavar="NAME",
        help="the trait's column; repeat it for several, each written to DIR/<trait>/",
    )
    add(
        "--all-traits",
        action="store_const",
        const=None,
        dest="traits",
        help="map every numeric trait, each written to DIR/<trait>/",
    )
    add = parser.add_argument_group("inputs").add_argument
    add("--cross-type", metavar="TYPE", help="riself, risib, bc, dh or f2")
    add("--pheno", metavar="FILE", help="the traits, if they are in a file of their own")
    add("--map", metavar="FILE", help="a table of marker, chrom, cM and bp")
    add(
        "--genotypes",
        type=comma_separated,
        metavar="A,H,B",
        help="the genotype codes, in this order",
    )
    add("--covariates", type=comma_separated, metavar="A,B", help="columns to adjust for")
    add("--genes", metavar="FILE", help="GFF3, GTF, BED or a table; needs bp in the map")
    add = parser.add_argument_group("genotype probabilities").add_argument
    add(
        "--step",
        type=float,
        metavar="CM",
        help="add pseudomarkers this far apart (default: only in gaps over 2.5 cM)",
    )
    add("--error-prob", type=float, metavar="P", help="genotyping error rate (default: 0.0001)")
    add("--map-function", metavar="NAME", help="haldane (default), kosambi, c-f or morgan")
    add = parser.add_argument_group("regions").add_argument
    add("--rule", metavar="NAME", help="joint (default), or hpd for the paper's runs of intervals")
    add_common_arguments(parser)


def run(*, cross: str, traits: list[str] | None, out: Path | None = None, **options: Any) -> None:
    from hsgmrf_genomics.qtl.mapping import map_traits
    from hsgmrf_genomics.qtl.study import Options

    for result, folder in map_traits(cross, traits, Options(**options), out):
        deliver(result, folder)
