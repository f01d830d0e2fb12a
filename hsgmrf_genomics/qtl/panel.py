"""A panel: SNP genotypes of individuals whose ancestry is not modelled."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.allele_counts import NO_CALL, AlleleCounts
from hsgmrf_genomics.io.marker_map import LONGEST_CHROMOSOME_CM, chromosome_key
from hsgmrf_genomics.io.plink import is_plink, read_plink
from hsgmrf_genomics.io.skipped_lines import recording_skipped_lines, skipped_lines
from hsgmrf_genomics.io.table import Table, TableSource
from hsgmrf_genomics.io.text import FilePath, is_path
from hsgmrf_genomics.io.vcf import is_vcf, read_vcf
from hsgmrf_genomics.qtl.assembly import OFF_THE_MAP
from hsgmrf_genomics.qtl.design import ADDITIVE, DOMINANCE, Design, map_unit, parallel_chains
from hsgmrf_genomics.qtl.phenotypes import matched_phenotypes, with_columns_of
from hsgmrf_genomics.qtl.population import Population

MIN_MAF = 0.01
_LEAST_CALLED_SHARE = 0.5
_LEAST_SHARE_WITH_CM = 0.9
# Ten Morgans are more than any chromosome has, and ten cM too few for this many bp.
_MOST_MORGANS, _LONG_CHROMOSOME_BP = 10, 50e6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Panel(Population):
    """Genotypes from PLINK or VCF, for `map_qtl`. `read_panel` builds one.

    Attributes
    ----------
    copies : (individuals, markers) int8 copies of each marker's `allele`; negative if missing.
    markers : marker, chrom, cM, bp, allele (the minor one), other_allele and its frequency.
    """

    cross_type: ClassVar[str] = "panel"

    copies: np.ndarray
    alleles: tuple[str, ...] = ("major", "minor")

    @property
    def is_genotyped(self) -> np.ndarray:
        return (self.copies != NO_CALL).any(axis=1)

    def design(self, dominance: bool) -> Design:
        """A missing call counts as the marker's mean."""
        loci = self.markers.rename(columns={"marker": "name"}).assign(is_marker=True)
        ids, frequency = pd.Index(self.individuals, name="id"), loci["frequency"].to_numpy()
        called = self.copies != NO_CALL
        dosage = pd.DataFrame(np.where(called, self.copies, 2 * frequency), ids, list(loci["name"]))
        design = Design(dosage, loci, pd.DataFrame(index=ids))
        if not dominance:
            return design
        # What the count explains is taken out, or rare alleles would have two equal columns.
        expected = 2 * frequency**2 + (1 - 2 * frequency) * dosage
        excess = ((self.copies == 1) - expected) * called
        return parallel_chains({ADDITIVE: dosage, DOMINANCE: excess}, loci, design.covariates)


def is_panel(source: Any) -> bool:
    return is_path(source) and (is_vcf(source) or is_plink(source))


def read_allele_counts(path: FilePath) -> AlleleCounts:
    return read_vcf(path) if is_vcf(path) else read_plink(path)


@recording_skipped_lines()
def read_panel(
    path: FilePath, *, pheno: TableSource | None = None, min_maf: float = MIN_MAF
) -> Panel:
    """Read PLINK's .bed, .bim and .fam (give any, or their stem), or a VCF.

    Parameters
    ----------
    pheno : phenotypes with a column of IDs. They replace a .fam's, but for family and sex.
    min_maf : markers with a rarer minor allele are left out.
    """
    if not 0 <= min_maf < 0.5:
        raise InputError(f"The least allele frequency must be from 0 to below 0.5, not {min_maf}.")
    file = read_allele_counts(path)
    phenotypes, ungenotyped = panel_phenotypes(file, pheno)
    markers, copies = _counting_minor_alleles(file.markers, file.copies)
    markers["cM"], map_notes = _genetic_positions(markers)
    markers, unused = _usable(markers, copies, min_maf, path)
    copies = copies[:, markers.index]
    dropped = {**skipped_lines(), **file.dropped, **unused}
    dropped["phenotyped but not genotyped"] = ungenotyped
    overview = (
        f"Read a panel from {file.format}: {len(copies):,} individuals, {len(markers):,} usable "
        f"markers, {markers['chrom'].nunique()} chromosomes, {(copies == NO_CALL).mean():.1%} of "
        f"genotypes missing. Positions are in {map_unit(markers)}."
    )
    return Panel(
        copies=copies,
        individuals=file.ids,
        markers=markers.reset_index(drop=True).astype({"bp": "Int64"}),
        phenotype_table=phenotypes,
        notes=[overview, *file.notes, *map_notes],
        dropped={why: who for why, who in dropped.items() if who},
    )


def panel_phenotypes(file: AlleleCounts, pheno: TableSource | None) -> tuple[Table, list[str]]:
    """A row for each genotyped individual, and the IDs that have no genotypes."""
    if pheno is None:
        return file.phenotypes, []
    table, ungenotyped = matched_phenotypes(pheno, file.ids)
    return with_columns_of(table, file.phenotypes, ("family", "sex")), ungenotyped


def _counting_minor_alleles(
    markers: pd.DataFrame, copies: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """So that the fit is the same, draw for draw, whichever allele the file counts."""
    called = copies != NO_CALL
    total, counted = 2 * called.sum(axis=0), copies.sum(axis=0, where=called)
    first, second = markers["allele"], markers["other_allele"]
    turn = (2 * counted > total) | ((2 * counted == total) & (first > second).to_numpy())
    turned = markers.assign(
        allele=first.mask(turn, second),
        other_allele=second.mask(turn, first),
        frequency=np.minimum(counted, total - counted) / np.maximum(total, 1),
    )
    return turned, np.where(called & turn, 2 - copies, copies)


def _genetic_positions(markers: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """PLINK writes 0 for an unknown position, and allows Morgans."""
    cm = markers["cM"]
    known = (cm > 0) | ((cm == 0) & ~markers["chrom"].duplicated())
    if known.mean() < _LEAST_SHARE_WITH_CM or not 0 < cm.max() <= LONGEST_CHROMOSOME_CM:
        unused = "The .bim's genetic positions are incomplete or not in cM, and were not used."
        return cm * np.nan, [unused] if cm.max() > 0 else []
    # Zeros before a chromosome's first other position are its start.
    cm = cm.where(known | (cm.groupby(markers["chrom"]).cummax() == 0))
    if cm.max() < _MOST_MORGANS and markers["bp"].max() > _LONG_CHROMOSOME_BP:
        return 100 * cm, ["The .bim's genetic positions were taken to be Morgans."]
    return cm, []


def _usable(
    markers: pd.DataFrame, copies: np.ndarray, min_maf: float, path: FilePath
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The markers to fit, in map order, and the others by reason."""
    unit, keys = map_unit(markers), markers["chrom"].map(chromosome_key)
    faults = {
        "markers off the map": keys.isin([*OFF_THE_MAP, "0"]) | markers[unit].isna(),
        "markers missing in most individuals": (copies != NO_CALL).mean(0) < _LEAST_CALLED_SHARE,
        "markers that do not vary": markers["frequency"] == 0,
        f"markers with a minor allele frequency below {min_maf:g}": markers["frequency"] < min_maf,
    }
    reason = pd.Series(np.select(list(faults.values()), list(faults), ""), markers.index)
    if (reason != "").all():
        raise InputError(f"{path} has only {name_a_few(reason.unique())}.")
    markers = markers.assign(chrom=markers["chrom"].groupby(keys).transform("first"))
    order = np.lexsort((markers["bp"], markers[unit], pd.factorize(keys)[0]))
    dropped = {why: list(markers["marker"][reason == why]) for why in faults}
    return markers.iloc[order[reason.iloc[order] == ""]], dropped
