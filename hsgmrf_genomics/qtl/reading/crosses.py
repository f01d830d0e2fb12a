"""From the files of a study to a checked `Cross`."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.io.formats import text_format
from hsgmrf_genomics.io.genotypes.genenetwork import read_genenetwork
from hsgmrf_genomics.io.genotypes.joinmap import read_joinmap
from hsgmrf_genomics.io.genotypes.mapmaker import read_mapmaker
from hsgmrf_genomics.io.genotypes.marker_map import as_map_table, chromosome_key, read_marker_map
from hsgmrf_genomics.io.genotypes.marker_rows import on_the_map
from hsgmrf_genomics.io.genotypes.qtl2 import is_qtl2
from hsgmrf_genomics.io.genotypes.r_crosses import read_r_genotypes
from hsgmrf_genomics.io.genotypes.rqtl import (
    CrossFile,
    as_cross_file,
    cross_file_rotations,
    read_genotype_table,
    read_phenotypes,
)
from hsgmrf_genomics.io.rdata import is_r_file
from hsgmrf_genomics.io.tables.table import Table, TableSource, read_table, skipped_lines
from hsgmrf_genomics.io.text import FilePath
from hsgmrf_genomics.qtl.genetics.chromosomes import (
    chromosome_notes,
    count_chromosomes,
    off_the_map,
    on_x,
    with_one_spelling,
)
from hsgmrf_genomics.qtl.genetics.codes import Calls, decode_calls
from hsgmrf_genomics.qtl.genetics.crosstypes import (
    AA,
    CROSS_TYPES,
    FOUR_WAY,
    check_design,
    design_in_words,
)
from hsgmrf_genomics.qtl.genetics.map_checks import (
    unit_of_positions,
    with_checked_map,
    with_positions,
)
from hsgmrf_genomics.qtl.genetics.segregation import (
    contrasted_genotype,
    settle_cross_type,
    store_calls,
)
from hsgmrf_genomics.qtl.genotypes.cross import Cross
from hsgmrf_genomics.qtl.genotypes.phenotypes import (
    align_phenotypes,
    as_numbers,
    first_individuals,
    selected_traits,
    typed_phenotypes,
    with_columns_of,
)
from hsgmrf_genomics.qtl.reading.populations import FounderFile, assemble_population, read_qtl2_file
from hsgmrf_genomics.qtl.reading.qtl2 import qtl2_calls

# With more, the map is likelier to be another cross's, or to spell the names otherwise.
_MOST_UNMAPPED = 0.25
_BY_MARKER: dict[str | None, Callable[[FilePath, str | None], CrossFile]] = {
    "MapMaker": lambda path, _: read_mapmaker(path),
    "JoinMap": read_joinmap,
    "GeneNetwork": lambda path, _: read_genenetwork(path),
}


def read_cross(
    path: TableSource,
    *,
    cross_type: str | None = None,
    pheno: TableSource | None = None,
    map: TableSource | None = None,
    genotypes: str | Sequence[str] | None = None,
) -> Cross:
    """Read R/qtl's text layouts, an R/qtl2 control file or zip, or a plain table of genotypes.

    Also MapMaker's and OneMap's .raw, JoinMap's and MapQTL's .loc, and GeneNetwork's .geno.

    Parameters
    ----------
    cross_type : "riself", "risib", "bc", "dh", "f2", "4way", or a BCsFt such as "bc2f3". R/qtl2
        states it; in other files only an F2 is recognised without it.
    pheno : phenotypes with a column of IDs. They replace those in ``path``, but for sex and pgm.
    map : marker, chrom, and cM, bp or Mb. It supplies or overrides the positions.
    genotypes : the codes of an R/qtl file, such as "CC,CB,BB", where they cannot be inferred.
    """
    stated = None if cross_type is None else check_design(cross_type)
    listed = None if map is None else as_map_table(map)
    chromosomes = None if listed is None else read_marker_map(listed)[0].get("chrom")
    file = read_any_cross_file(path, stated, genotypes, pheno is not None, chromosomes)
    return assemble_cross(file, pheno, listed, genotypes)


def read_any_cross_file(
    path: TableSource,
    stated: str | None,
    codes: str | Sequence[str] | None,
    separate: bool,
    chromosomes: pd.Series | None,
    phenotypes: Iterable[str] = (),
) -> CrossFile:
    """`separate` says that phenotypes lie elsewhere. See `read_genotype_table` for the rest."""
    if isinstance(path, pd.DataFrame):
        if chromosomes is None:
            raise InputError("A DataFrame of genotypes needs a map with chromosomes.")
        raw = Table.from_frame(path, "The genotype table")
    elif is_r_file(path) and read_r_genotypes(path):
        raise InputError(f"{path} holds an object of R/qtl or qtl2. Give it straight to map_qtl.")
    elif (name := text_format(path)) in _BY_MARKER:
        return on_the_map(_as_stated(_BY_MARKER[name](path, stated), stated), chromosomes)
    elif is_qtl2(path):
        return _read_qtl2(path, stated, codes)
    else:
        raw = read_table(path, header=False)
    if chromosomes is not None and (raw.header or not cross_file_rotations(raw)):
        file, layout = read_genotype_table(raw, chromosomes, phenotypes), "a plain table"
    else:
        file = as_cross_file(raw, needs_ids=separate)
        layout = f"R/qtl's csv{'s' * separate}{'r' * file.rotated} layout"
    return replace(file, layout=layout, cross_type=stated)


def _as_stated(file: CrossFile, stated: str | None) -> CrossFile:
    """These formats have few designs, so that doubled haploids, say, go by another's name."""
    if stated and file.cross_type not in (None, stated):
        message = f"{file.calls.path} has the cross type {file.cross_type}"
        if FOUR_WAY in (stated, file.cross_type):
            raise InputError(f"{message}, not {stated}.")
        warnings.warn(f"{message}, but was read as {stated}.", DataWarning, stacklevel=4)
    return replace(file, cross_type=stated or file.cross_type)


def _read_qtl2(path: FilePath, stated: str | None, codes: str | Sequence[str] | None) -> CrossFile:
    if codes is not None:
        raise InputError(f"The genotype codes of {path} go in its control file, not --genotypes.")
    return read_qtl2_file(path, stated)


def assemble_cross(
    file: CrossFile,
    pheno: TableSource | None,
    map: TableSource | Table | None,
    codes: str | Sequence[str] | None = None,
) -> Cross:
    """Decode and check the genotypes. `pheno` and `map` replace the file's own."""
    if isinstance(file, FounderFile):
        return assemble_population(file, _markers(file, map), cross_phenotypes(file, pheno))
    listed, unmapped, origins = _markers(file, map)
    unplaced = off_the_map(listed["chrom"])
    unmodelled = on_x(listed["chrom"]) & (file.cross_type not in (None, *CROSS_TYPES))
    markers = listed[~(unmapped | unplaced | unmodelled)]
    if markers.empty:
        raise InputError(
            f"{file.calls.path} has no markers on an autosome or X, but only on "
            f"{name_a_few(listed['chrom'].unique())}. If that is an autosome, rename it."
        )
    calls = calls_at(file, markers.index, codes)
    autosomal = ~on_x(markers["chrom"]).to_numpy()
    cross_type, calls = settle_cross_type(calls, autosomal, file.cross_type)
    phenotypes, untyped = cross_phenotypes(file, pheno)
    individuals = file.individuals
    if selected_traits(phenotypes, len(individuals)):
        # Without them, the effects among the typed extremes would be overstated.
        calls = replace(calls, values=np.pad(calls.values, [(0, len(untyped)), (0, 0)]))
        individuals, untyped = [*individuals, *untyped], []
    phenotypes = first_individuals(phenotypes, len(individuals))
    stored, x_groups, genotype_notes = store_calls(calls, markers, phenotypes, cross_type)
    dropped = {
        **skipped_lines(file.calls, phenotypes, map),
        "phenotyped but not genotyped": untyped,
        "markers off the map": list(listed["marker"][unplaced]),
        "markers that the map does not place": list(listed["marker"][unmapped]),
        "markers on X, which this design does not model": list(listed["marker"][unmodelled]),
    }
    cross = Cross(
        cross_type=cross_type,
        genotypes=stored,
        individuals=individuals,
        markers=_in_order(markers),
        phenotypes=typed_phenotypes(phenotypes),
        alleles=_alleles(calls, cross_type),
        dropped={why: who for why, who in (dropped | {**file.dropped}).items() if who},
        x_groups=x_groups,
        phenotype_table=phenotypes,
        not_traits=file.not_traits,
    )
    notes = [*file.notes, *chromosome_notes(listed["chrom"], markers["chrom"]), *genotype_notes]
    if "pos" in markers:
        label = origins.pop("pos")
        unit, note = unit_of_positions(cross, markers.set_index("marker").get("cM"), label)
        markers = _in_order(with_positions(markers, unit))
        cross = replace(cross, genotypes=stored, markers=markers)
        origins["cM" if unit == "cM" else "bp"] = label
        notes.append(note)
    notes += [f"Positions in {unit} are from {Path(name).name}." for unit, name in origins.items()]
    if "bp" in origins and len(unknown := cross.markers["marker"][cross.markers["bp"].isna()]):
        notes.append(f"These markers have no position in bp: {name_a_few(unknown)}.")
    cross = with_checked_map(replace(cross, notes=notes), origins)
    notes = [_overview(cross, file), *cross.notes]
    return replace(cross, notes=notes, checked_digest=cross.map_digest())


def _markers(
    file: CrossFile, source: TableSource | Table | None
) -> tuple[pd.DataFrame, pd.Series, dict[str, str]]:
    """The markers in file order, those that the map lacks, and where positions come from."""
    markers = with_one_spelling(file.markers)
    sources = {unit: file.calls.path for unit in ("cM", "bp") if unit in markers}
    if source is None:
        return markers, pd.Series(False, markers.index), sources
    listed, label = read_marker_map(source)
    needed = ~off_the_map(markers["chrom"])
    rows = listed.reindex(markers["marker"]).set_axis(markers.index)
    units = [unit for unit in ("cM", "pos", "bp") if unit in rows]
    there = rows.get("chrom", markers["chrom"]).fillna("")
    absent = ~markers["marker"].isin(listed.index)
    unmapped = needed & (rows[units[0]].isna() | (there == "") | off_the_map(there))
    moved = there.map(chromosome_key) != markers["chrom"].map(chromosome_key)
    faults = {"are on another chromosome in": needed & moved & ~unmapped}
    if unmapped.sum() > _MOST_UNMAPPED * needed.sum():
        faults |= {"are not in": needed & absent, "have no position in": unmapped}
    for fault, found in faults.items():
        if len(names := markers["marker"][found]):
            raise InputError(
                f"{len(names)} of the {len(markers)} markers of {file.calls.path} {fault} "
                f"{label}: {name_a_few(names)}."
            )
    # A marker that lacks only its bp still has the cross file's cM.
    unmapped &= units != ["bp"] or "cM" not in markers
    return markers.assign(**rows[units]), unmapped, sources | dict.fromkeys(units, label)


def _in_order(markers: pd.DataFrame) -> pd.DataFrame:
    """With cM, or stand-ins: positions of no known unit, or the order in bp or of the file."""
    if "pos" in markers or "cM" in markers:
        return markers.assign(cM=markers.get("pos", markers.get("cM")))
    by_bp = "bp" in markers and markers["bp"].notna().all()
    order = markers["bp"] if by_bp else markers.index.to_series()
    return markers.assign(cM=order.rank(method="first", pct=True))


def calls_at(
    file: CrossFile,
    columns: Iterable[int],
    codes: str | Sequence[str] | None,
    fitted: Sequence[str] = (),
) -> Calls:
    """The genotypes at these markers. For `codes` and `fitted`, see `decode_calls`."""
    table = file.calls.part(columns=list(columns))
    if file.codes is not None and file.cross_type is not None:
        return qtl2_calls(table, file.cross_type, file.codes)
    return decode_calls(table, file.cross_type, codes or file.letters, fitted)


def cross_phenotypes(file: CrossFile, source: TableSource | None) -> tuple[Table, list[str]]:
    """A row for each genotyped individual and then for each other one, and the others' IDs."""
    if source is None:
        return as_numbers(file.phenotypes), list(file.untyped)
    table, untyped = align_phenotypes(*read_phenotypes(source, file), file.individuals)
    own = first_individuals(file.phenotypes, len(file.individuals))
    return as_numbers(with_columns_of(table, own, ("sex", "pgm"))), untyped


def _alleles(calls: Calls, cross_type: str) -> tuple[str, str]:
    if cross_type == FOUR_WAY:
        return "AC", "BD"
    second = contrasted_genotype(cross_type)
    return calls.spelling.get(AA, "A"), calls.spelling.get(second, "B")


def _overview(cross: Cross, file: CrossFile) -> str:
    inferred = file.cross_type is None
    n, p = cross.genotypes.shape
    return (
        f"Read {design_in_words(cross.cross_type)}{' (from the genotypes)' * inferred} in "
        f"{file.layout}: {n} individuals, {p} markers, "
        f"{count_chromosomes(cross.markers)}, "
        f"{(cross.genotypes == 0).mean():.1%} of genotypes missing."
    )
