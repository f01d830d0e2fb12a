"""From genotype calls, markers and phenotypes, wherever they came from, to a checked `Cross`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.marker_map import chromosome_key, read_marker_map
from hsgmrf_genomics.io.rqtl import CrossFile, read_phenotypes
from hsgmrf_genomics.io.skipped_lines import skipped_lines
from hsgmrf_genomics.io.table import Table, TableSource
from hsgmrf_genomics.qtl.codes import Calls
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.crosstypes import AA, CROSS_TYPES, design_in_words, is_sex_linked, is_x
from hsgmrf_genomics.qtl.fourway import FOUR_WAY, as_backcrosses
from hsgmrf_genomics.qtl.linkage import (
    check_linkage,
    check_marker_order,
    check_physical_order,
    estimate_positions,
    widely_typed,
)
from hsgmrf_genomics.qtl.phenotypes import align_phenotypes, typed_phenotypes, with_columns_of
from hsgmrf_genomics.qtl.segregation import contrasted_genotype, settle_cross_type, store_genotypes
from hsgmrf_genomics.qtl.sex import store_x_genotypes

OFF_THE_MAP = ("un", "unknown", "unmapped", "unplaced", "y", "m", "mt")


@dataclass(frozen=True, eq=False)
class Source:
    """What the reader of one format found. `cross_type` is None if the genotypes must tell."""

    file: CrossFile
    layout: str
    cross_type: str | None
    decode: Callable[[Table], Calls]
    notes: Sequence[str] = ()
    dropped: Mapping[str, list[str]] = field(default_factory=dict)
    not_traits: Sequence[str] = ()


def assemble_cross(
    source: Source, pheno: TableSource | None, map: TableSource | Table | None
) -> Cross:
    """Decode and check the genotypes. `pheno` and `map` replace the source's own."""
    file = source.file
    markers, origins = _markers(file, map)
    placed = ~markers["chrom"].map(chromosome_key).isin(OFF_THE_MAP)
    unplaced = list(markers["marker"][~placed])
    unmodelled = (
        placed & markers["chrom"].map(is_x) & (source.cross_type not in (None, *CROSS_TYPES))
    )
    on_x, placed = list(markers["marker"][unmodelled]), placed & ~unmodelled
    if not placed.any():
        raise InputError(f"{file.calls.path} has no markers on an autosome or X.")
    markers = markers[placed]
    calls = source.decode(file.calls.part(columns=list(markers.index)))
    autosomal = ~markers["chrom"].map(is_x).to_numpy()
    cross_type, calls = settle_cross_type(calls, autosomal, source.cross_type)
    phenotypes, ungenotyped = cross_phenotypes(file, pheno)
    stored, x_groups, genotype_notes = store_calls(calls, markers, phenotypes, cross_type)
    dropped = {
        **skipped_lines(),
        "phenotyped but not genotyped": ungenotyped,
        "markers off the map": unplaced,
        "markers on X, which this design does not model": on_x,
    }
    cross = Cross(
        cross_type=cross_type,
        genotypes=stored,
        individuals=file.individuals,
        markers=markers if "cM" in markers else markers.assign(cM=_ranks(markers)),
        phenotypes=typed_phenotypes(phenotypes),
        alleles=_alleles(calls, cross_type),
        dropped={why: who for why, who in [*source.dropped.items(), *dropped.items()] if who},
        x_groups=x_groups,
        phenotype_table=phenotypes,
        not_traits=source.not_traits,
    )
    notes = [_overview(cross, source), *source.notes, *genotype_notes]
    return _with_checked_map(cross, origins, notes).trusting_its_map()


def check_map(cross: Cross) -> None:
    """Give a cross that was built in memory the checks that a file gets as it is read."""
    if not cross.map_is_checked:
        _with_checked_map(cross, dict.fromkeys(("cM", "bp"), "the table of markers"), [])


def _markers(
    file: CrossFile, source: TableSource | Table | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The markers in file order, and where their positions of each kind come from."""
    markers = _with_one_spelling(file.markers)
    sources = {unit: file.calls.path for unit in ("cM", "bp") if unit in markers}
    if source is None:
        return markers, sources
    listed, label = read_marker_map(source)
    needed = ~markers["chrom"].map(chromosome_key).isin(OFF_THE_MAP).to_numpy()
    rows = listed.reindex(markers["marker"]).reset_index(drop=True)
    units = [unit for unit in ("cM", "bp") if unit in rows]
    elsewhere = rows.get("chrom", markers["chrom"]).fillna("").map(chromosome_key)
    faults = {
        "are not in": ~markers["marker"].isin(listed.index),
        "have no position in": rows[units[0]].isna(),
        "are on another chromosome in": elsewhere != markers["chrom"].map(chromosome_key),
    }
    for fault, found in faults.items():
        if len(names := markers["marker"][found & needed]):
            raise InputError(
                f"{len(names)} of the {len(markers)} markers of {file.calls.path} {fault} "
                f"{label}: {name_a_few(names)}."
            )
    return markers.assign(**rows[units]), sources | dict.fromkeys(units, label)


def _with_one_spelling(markers: pd.DataFrame) -> pd.DataFrame:
    names = markers["chrom"]
    return markers.assign(chrom=names.groupby(names.map(chromosome_key)).transform("first"))


def _ranks(markers: pd.DataFrame) -> np.ndarray:
    """Stand-ins for cM that keep the order in bp or, failing that, of the file."""
    by_bp = "bp" in markers and markers["bp"].notna().all()
    order = markers["bp"] if by_bp else markers.index.to_series()
    return order.rank(method="first", pct=True).to_numpy()


def cross_phenotypes(file: CrossFile, source: TableSource | None) -> tuple[Table, list[str]]:
    if source is None:
        return file.phenotypes, []
    table, ungenotyped = align_phenotypes(*read_phenotypes(source, file), file.ids or [])
    return with_columns_of(table, file.phenotypes, ("sex", "pgm")), ungenotyped


def store_calls(
    calls: Calls, markers: pd.DataFrame, phenotypes: Table, cross_type: str
) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
    """Genotypes as R/qtl stores them, the individuals' groups for the X chromosome, and notes."""
    on_x = np.array([is_sex_linked(cross_type, name) for name in markers["chrom"]])
    stored, groups, x_notes = np.empty_like(calls.values), None, list[str]()
    stored[:, ~on_x], notes = store_genotypes(calls, ~on_x, cross_type)
    if on_x.any():
        x_calls = calls.values[:, on_x]
        stored[:, on_x], groups, x_notes = store_x_genotypes(x_calls, phenotypes, cross_type)
    return stored, groups, [*notes, *calls.notes, *x_notes]


def _alleles(calls: Calls, cross_type: str) -> tuple[str, str]:
    if cross_type == FOUR_WAY:
        return "AC", "BD"
    second = contrasted_genotype(cross_type)
    return calls.spelling.get(AA, "A"), calls.spelling.get(second, "B")


def _overview(cross: Cross, source: Source) -> str:
    inferred = source.cross_type is None
    n, p = cross.genotypes.shape
    return (
        f"Read {design_in_words(cross.cross_type)}{' (from the genotypes)' * inferred} in "
        f"{source.layout}: {n} individuals, {p} markers, "
        f"{cross.markers['chrom'].nunique()} chromosomes, "
        f"{(cross.genotypes == 0).mean():.1%} of genotypes missing."
    )


def _with_checked_map(cross: Cross, sources: dict[str, str], notes: list[str]) -> Cross:
    origins = [f"Positions in {unit} are from {Path(name).name}." for unit, name in sources.items()]
    notes = notes + origins
    if "bp" in sources and len(unknown := cross.markers["marker"][cross.markers["bp"].isna()]):
        notes.append(f"These markers have no position in bp: {name_a_few(unknown)}.")
    if "cM" not in sources and cross.cross_type not in CROSS_TYPES:
        raise InputError(f"A {cross.cross_type} cross needs positions in cM. Give --map.")
    meioses = _meioses(cross)
    check_marker_order(meioses, sources.get("cM") or sources.get("bp") or "the cross file")
    if "cM" not in sources:
        order = "in bp" if cross.markers["bp"].notna().all() else "of the file"
        notes.append(
            "No positions in cM were given. They were estimated from the genotypes, with "
            f"Haldane's map function and the markers in the order {order}."
        )
        return replace(
            cross, markers=cross.markers.assign(cM=estimate_positions(cross)), notes=notes
        )
    check_linkage(widely_typed(meioses), sources["cM"])
    if "bp" in sources:
        check_physical_order(cross.markers, sources["bp"])
    return replace(cross, notes=notes)


def _meioses(cross: Cross) -> Cross:
    """A cross of two lines with the same linkage."""
    if cross.cross_type != FOUR_WAY:
        return cross
    rows = as_backcrosses(cross.genotypes)
    nothing = pd.DataFrame(index=range(len(rows)))
    return Cross("bc", rows, list(map(str, nothing.index)), cross.markers, nothing)
