"""A panel: SNP genotypes of individuals whose ancestry is not modelled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.annotation.overlap import PLINK_NUMBERS, has_plinks_numbers
from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.graph import ADDITIVE, DOMINANCE
from hsgmrf_genomics.io.genotypes.allele_counts import NO_CALL, AlleleCounts
from hsgmrf_genomics.io.genotypes.marker_map import (
    LONGEST_CHROMOSOME_CM,
    MOST_MORGANS,
    chromosome_key,
)
from hsgmrf_genomics.io.tables.table import Table, TableSource, skipped_lines
from hsgmrf_genomics.qtl.design import (
    Design,
    Genotypes,
    map_unit,
    marker_columns,
    refuse_pseudomarkers,
)
from hsgmrf_genomics.qtl.genetics.chromosomes import (
    chromosome_notes,
    count_chromosomes,
    off_the_map,
    with_one_spelling,
)
from hsgmrf_genomics.qtl.genetics.markers import correlations
from hsgmrf_genomics.qtl.genotypes.phenotypes import matched_phenotypes, with_columns_of
from hsgmrf_genomics.qtl.reading.panels import (
    phenotypes_in_order,
    read_allele_counts,
    read_new_allele_counts,
)

MIN_MAF = 0.01
# With fewer, one or two extreme individuals pass for a QTL.
LEAST_CARRIERS = 5
_LEAST_CALLED_SHARE = 0.5
_LEAST_SHARE_WITH_CM = 0.9
# Few genomes have under this many cM in an Mb, and only yeasts have as many Morgans.
_FEWEST_CM_PER_MB = 0.25
# Markers under 5 cM apart are more closely correlated than this in any cross of two lines.
_TIGHT_LINKAGE, _BALANCED_FREQUENCY = 0.65, 0.4
_FEWEST_OF_A_SEX = 10
# Of a fit's markers, for which new individuals get only the mean.
_MOST_ABSENT = 0.1
# PLINK and VCF have these in place of an allele that nobody in the file carries.
_UNSEEN_ALLELES = ("0", ".")


@dataclass(eq=False, repr=False, kw_only=True)
class Panel(Genotypes):
    """Genotypes of SNPs, for `map_qtl`. `read_panel` builds one.

    Attributes
    ----------
    copies : (individuals, markers) copies or dosages of each `allele`; negative if missing.
    markers : marker, chrom, cM, bp, allele (the minor one), other_allele and its frequency.
    least_carriers : how many individuals must carry an allele for its marker to be fitted.
    """

    cross_type = "panel"
    needs_kinship = True

    copies: np.ndarray
    individuals: Sequence[str]
    markers: pd.DataFrame
    phenotype_table: Table | None
    alleles: tuple[str, ...] = ("major", "minor")
    notes: Sequence[str] = ()
    dropped: Mapping[str, list[str]] = field(default_factory=dict)
    least_carriers: int = 0

    @property
    def is_genotyped(self) -> np.ndarray:
        return (self.copies != NO_CALL).any(axis=1)

    def design(
        self, dominance: bool | None = False, *, step: float | None = 0, **hmm: Any
    ) -> Design:
        """A missing call counts as the marker's mean."""
        refuse_pseudomarkers(step)
        loci = self.markers.rename(columns={"marker": "name"}).assign(is_marker=True)
        called, frequency = self.copies != NO_CALL, loci["frequency"].to_numpy()
        counts = np.where(called, self.copies, (2 * frequency).astype(np.float32))
        effects = {ADDITIVE: pd.DataFrame(counts, self.ids, list(loci["name"]), copy=False)}
        if dominance:
            # What the count explains is taken out, or rare alleles would have two equal columns.
            expected = 2 * frequency**2 + (1 - 2 * frequency) * effects[ADDITIVE]
            heterozygous = 1 - np.abs(counts - 1)
            effects[DOMINANCE] = (heterozygous - expected) * called
        return Design.of(effects, loci, self.x_indicators, follows_parents=False)

    def rare_loci(self, ids: Iterable[str]) -> list[str]:
        """Those with too few carriers of either allele."""
        copies = self.copies[self.ids.isin(list(ids))]
        return list(self.markers["marker"][_is_rare(copies, self.least_carriers)])

    def at_loci(self, loci: pd.DataFrame) -> "Panel":
        """Counting the alleles that the fit counts."""
        columns = marker_columns(self.markers, loci, _MOST_ABSENT)
        theirs = self.markers.iloc[columns].set_axis(loci.index)
        sides = [theirs["allele"], theirs["other_allele"]]
        for side in sides:
            known = (side == loci["allele"]) | (side == loci["other_allele"])
            if len(wrong := loci["marker"][(columns >= 0) & ~known & ~side.isin(_UNSEEN_ALLELES)]):
                raise InputError(
                    f"{len(wrong)} markers have other alleles than in the fit, perhaps of the "
                    f"other strand or in another coding: {name_a_few(wrong)}."
                )
        first, second = ((side == loci["allele"]).to_numpy() for side in sides)
        given = self.copies[:, columns]
        called = (columns >= 0) & (given != NO_CALL)
        copies = np.where(called, given * first + (2 - given) * second, NO_CALL)
        return replace(self, copies=copies, markers=loci)


def read_panel(
    path: TableSource,
    *,
    pheno: TableSource | None = None,
    map: TableSource | None = None,
    min_maf: float = MIN_MAF,
    annotated: Iterable[str] = (),
) -> Panel:
    """Read PLINK's .bed, .bim and .fam (give any, or their stem), VCF, HapMap or allele counts.

    Parameters
    ----------
    pheno : phenotypes with a column of IDs. They replace a .fam's, but for family and sex.
    map : marker, chrom, and bp or cM, for a table of allele counts or BIMBAM's mean genotypes.
    min_maf : markers with a rarer minor allele are left out. Unless it is 0, so are those with
        fewer than five carriers.
    annotated : the chromosomes of the genome's annotation, which show whether 23 is PLINK's X.
    """
    if not 0 <= min_maf < 0.5:
        raise InputError(f"The least allele frequency must be from 0 to below 0.5, not {min_maf}.")
    file = read_allele_counts(path, map)
    phenotypes, ungenotyped = _phenotypes(file, pheno)
    markers, copies = _counting_minor_alleles(with_one_spelling(file.markers), file.copies)
    read, keys = markers["chrom"], markers["chrom"].map(chromosome_key)
    numbers, number_notes = _plinks_numbers(file, annotated)
    unplaced = off_the_map(read) | keys.isin(["0", *numbers])
    markers["cM"], map_notes = _genetic_positions(
        markers[~unplaced], copies[:, ~unplaced], "The .bim" if map is None else "The map"
    )
    least_carriers = LEAST_CARRIERS if min_maf else 0
    markers, unused = _usable(markers, copies, unplaced, min_maf, least_carriers)
    if markers.empty:
        reasons = name_a_few(why for why in unused if unused[why])
        raise InputError(f"{file.phenotypes.path} has only {reasons}.")
    copies = copies[:, markers.index]
    dropped = {**skipped_lines(phenotypes), **file.dropped, **unused}
    dropped["phenotyped but not genotyped"] = ungenotyped
    overview = (
        f"Read a panel from {file.format}: {len(copies):,} individuals, {len(markers):,} usable "
        f"markers, {count_chromosomes(markers)}, {(copies == NO_CALL).mean():.1%} of "
        f"genotypes missing. Positions are in {map_unit(markers)}."
    )
    if pheno is not None and not file.has_ids:
        map_notes.append("The genotypes have no IDs, so the phenotypes were matched by order.")
    if map is not None and file.has_ids:
        map_notes.append("If these are a cross of two lines, give its --cross-type.")
    map_notes += number_notes + chromosome_notes(read, markers["chrom"])
    return Panel(
        copies=copies,
        individuals=file.ids,
        markers=markers.reset_index(drop=True).astype({"bp": "Int64"}),
        phenotype_table=phenotypes,
        notes=[overview, *file.notes, *map_notes],
        dropped={why: who for why, who in dropped.items() if who},
        least_carriers=least_carriers,
    )


def read_new_panel(path: TableSource, pheno: TableSource | None, loci: pd.DataFrame) -> Panel:
    """New individuals for a fit, at all markers, since they are too few to judge any."""
    file = read_new_allele_counts(path, loci)
    table = _phenotypes(file, pheno)[0]
    return Panel(
        copies=file.copies, individuals=file.ids, markers=file.markers, phenotype_table=table
    )


def _phenotypes(file: AlleleCounts, pheno: TableSource | None) -> tuple[Table, list[str]]:
    """A row for each genotyped individual, and the IDs that have no genotypes."""
    if pheno is None:
        return file.phenotypes, []
    if not file.has_ids:
        return phenotypes_in_order(pheno, len(file.ids)), []
    table, ungenotyped = matched_phenotypes(pheno, file.ids, file.phenotypes)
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


def _plinks_numbers(file: AlleleCounts, annotated: Iterable[str]) -> tuple[list[str], list[str]]:
    """Those of the chromosomes 23 to 26 that have no map, and a note on how all were taken."""
    keys = file.markers["chrom"].map(chromosome_key)
    present = [number for number in PLINK_NUMBERS if number in set(keys)]
    by_names = has_plinks_numbers(keys.unique(), annotated)
    if by_names is False:
        return [], []
    meanings = ", ".join(f"{number} is {PLINK_NUMBERS[number]}" for number in present)
    if by_names or _is_sex_linked_as_in_plink(file, keys):
        evidence = "annotation" if by_names else "genotypes"
        return ["24", "26"], [
            f"By the {evidence}, the chromosomes have PLINK's numbers: {meanings}."
        ]
    return [], [
        f"Chromosomes {name_a_few(present)} were taken for autosomes. If they have PLINK's numbers "
        f"({meanings}), give --genes, or name them X, Y, XY and MT in the file."
    ]


def _is_sex_linked_as_in_plink(file: AlleleCounts, keys: pd.Series) -> bool:
    """Whether only females are heterozygous on 23, only males have 24, or 26 is haploid."""

    def share(found: np.ndarray, rows: np.ndarray, columns: pd.Series) -> float:
        block = found[np.ix_(rows, columns.to_numpy())]
        return float(block.mean()) if len(block) >= _FEWEST_OF_A_SEX and block.size else np.nan

    sex = file.phenotypes.cells.get("sex", pd.Series("", range(len(file.ids)))).to_numpy()
    male, female, all_ = sex == "male", sex == "female", np.ones(len(sex), dtype=bool)
    heterozygous, called = np.rint(file.copies) == 1, file.copies != NO_CALL
    autosomal = share(heterozygous, all_, ~keys.isin(PLINK_NUMBERS))
    haploid = np.array(
        [share(heterozygous, male, keys == "23"), share(heterozygous, all_, keys == "26")]
    )
    only_males = share(called, female, keys == "24") < share(called, male, keys == "24") / 10
    return only_males or (autosomal > 0.1 and bool((haploid < autosomal / 20).any()))


def _genetic_positions(
    markers: pd.DataFrame, copies: np.ndarray, source: str
) -> tuple[pd.Series, list[str]]:
    """PLINK writes 0 for an unknown position, and allows Morgans."""
    cm, chromosomes = markers["cM"], markers.groupby("chrom", sort=False)
    if not cm.max() > 0:
        return cm * np.nan, []
    known = (cm > 0) | ((cm == 0) & ~markers["chrom"].duplicated())
    collapsed = (chromosomes["cM"].max() <= 0) & (chromosomes["bp"].nunique() > 1)
    if collapsed.any():
        names = name_a_few(collapsed.index[collapsed])
        return cm * np.nan, [f"{source} has no cM on chromosomes {names}, so none were used."]
    if known.mean() < _LEAST_SHARE_WITH_CM or cm.max() > LONGEST_CHROMOSOME_CM:
        unused = f"{source}'s genetic positions are incomplete or not in cM, and were not used."
        return cm * np.nan, [unused]
    # Zeros before a chromosome's first other position are its start.
    cm = cm.where(known | (chromosomes["cM"].cummax() == 0))
    if cm.max() >= MOST_MORGANS:
        return cm, []
    if _is_in_morgans(markers.assign(cM=cm).reset_index(drop=True), copies):
        note = (
            f"{source}'s genetic positions are Morgans, to judge by the linkage. They are cM here."
        )
        return (100 * cm).round(8), [note]
    return cm, [f"{source}'s genetic positions were taken as cM. If Morgans, multiply by 100."]


def _is_in_morgans(markers: pd.DataFrame, copies: np.ndarray) -> bool:
    """For a map of a few units, along which linkage must then fade.

    It fades within a few cM too, unless the panel is a cross, and then the bp must tell.
    """
    chromosomes = markers.dropna(subset="cM").sort_values("cM").groupby("chrom")
    codes = np.where(copies == NO_CALL, 0, np.rint(copies) + 1).astype(np.int8)

    def linkage(share_of_length: float) -> float:
        found = []
        for _, own in chromosomes:
            lag = max(int(share_of_length * len(own)), 1)
            found.append(correlations(codes[:, own.index[:-lag]], codes[:, own.index[lag:]])[0])
        return float(pd.Series(np.concatenate(found)).abs().median())

    spans = (chromosomes[["cM", "bp"]].max() - chromosomes[["cM", "bp"]].min()).sum()
    is_cross = markers["frequency"].median() > _BALANCED_FREQUENCY and linkage(0) > 0.4
    too_short = spans["cM"] < _FEWEST_CM_PER_MB * spans["bp"] / 1e6
    return linkage(0.5) < _TIGHT_LINKAGE and (is_cross or too_short)


def _is_rare(copies: np.ndarray, least_carriers: int) -> np.ndarray:
    """In a handful of individuals, a quarter of them will do."""
    of_one, of_other = copies >= 0.5, (copies >= 0) & (copies <= 1.5)
    carriers = np.minimum(of_one.sum(axis=0), of_other.sum(axis=0))
    return np.asarray(carriers < min(least_carriers, len(copies) // 4))


def _usable(
    markers: pd.DataFrame, copies: np.ndarray, unplaced: pd.Series, min_maf: float, carriers: int
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The markers to fit, in map order, and the others by reason."""
    unit = map_unit(markers)
    faults = {
        "markers off the map": unplaced | markers[unit].isna(),
        "markers missing in most individuals": (copies != NO_CALL).mean(0) < _LEAST_CALLED_SHARE,
        "markers that do not vary": markers["frequency"] == 0,
        f"markers with a minor allele frequency below {min_maf:g}": markers["frequency"] < min_maf,
        "markers with too few carriers of the minor allele": _is_rare(copies, carriers),
    }
    reason = pd.Series(np.select(list(faults.values()), list(faults), ""), markers.index)
    order = np.lexsort((markers["bp"], markers[unit], pd.factorize(markers["chrom"])[0]))
    dropped = {why: list(markers["marker"][reason == why]) for why in faults}
    return markers.iloc[order[reason.iloc[order] == ""]], dropped
