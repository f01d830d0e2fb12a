"""R/qtl's and qtl2's objects, as rbridge/R/crosses.R sends them, as a `Cross`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.bridge.factors import keeping_r_types
from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.qtl2 import Qtl2Data
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.qtl.assembly import assemble_cross
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.crosstypes import AA, AB, BB, check_cross_type, is_sex_linked
from hsgmrf_genomics.qtl.probabilities import ProbabilityCross
from hsgmrf_genomics.qtl.qtl2_source import (
    INBRED,
    NUMBERED,
    physical_positions,
    qtl2_source,
    with_x_named,
)
from hsgmrf_genomics.qtl.sex import FEMALE, MALE, REVERSE_FEMALE, stated_x_groups


def cross_from_r(
    sent: dict[str, Any], cross_type: str | None = None, pheno: Any = None, map: Any = None
) -> Cross:
    """The options are those of `read_cross`."""
    design = check_cross_type(sent["cross_type"])
    if "probabilities" in sent:
        if cross_type not in (None, design):
            raise InputError(f"The probabilities have the cross type {design}, not {cross_type}.")
        return _from_probabilities(sent, design, pheno)
    return assemble_cross(qtl2_source(_as_qtl2(sent, design), cross_type), pheno, map)


def _as_qtl2(sent: dict[str, Any], design: str) -> Qtl2Data:
    phenotypes, x_chromosomes = _text(sent["phenotypes"]), _several(sent["x_chromosomes"])
    numbers, gmap = sent["genotypes"].fillna(0).astype(int), _map(sent["gmap"])
    for what, names in (("IDs", numbers.index), ("marker names", numbers.columns)):
        if names.has_duplicates:
            raise InputError(f"These {what} repeat: {name_a_few(names[names.duplicated()])}.")
    if sent["format"] == "R/qtl" and gmap is not None and is_sex_linked(design, "X"):
        on_x = gmap.index[gmap["chrom"].isin(x_chromosomes)]
        if len(on_x):
            numbers[on_x] = _x_as_qtl2(numbers[on_x].to_numpy(), phenotypes, design)
    codes = _codes(design, *_several(sent["alleles"])[:2])
    if not numbers.isin(range(len(codes) + 1)).all(axis=None):
        raise InputError(f"The genotypes of a {design} cross must be 1 to {len(codes)}.")
    written = np.array(["", *codes], dtype=object)[numbers.to_numpy()]
    stated = _text(sent.get("sex_and_direction"))
    return Qtl2Data(
        label="the cross",
        layout=f"an {sent['format']} object",
        cross_type=design,
        genotypes=pd.DataFrame(written, numbers.index, numbers.columns),
        codes={code: number for number, code in enumerate(codes, 1)},
        gmap=gmap,
        pmap=_map(sent.get("pmap")),
        phenotypes=phenotypes,
        covariates=_text(sent.get("covariates")),
        sex=stated.get("sex"),
        direction=stated.get("pgm"),
        x_chromosomes=x_chromosomes,
    )


def _x_as_qtl2(stored: np.ndarray, phenotypes: pd.DataFrame, design: str) -> np.ndarray:
    """R/qtl stores a male's BY as 2 and a reverse female's BB as 1, where qtl2 has 3."""
    table = Table.from_frame(phenotypes, "the phenotype table")
    group = stated_x_groups(table, design, FEMALE)[:, None]
    is_bb = ((group == MALE) & (stored == 2)) | ((group == REVERSE_FEMALE) & (stored == 1))
    return np.where(is_bb, BB, stored)


def _codes(design: str, a: str, b: str) -> list[str]:
    """The names of the genotypes that R numbers 1, 2, ..."""
    if a == b:
        raise InputError(f"The cross has the same name for both alleles: {a!r}.")
    names = [a + a, a + b, b + b, f"not {b}{b}", f"not {a}{a}"]
    return [names[genotype - AA] for genotype in NUMBERED.get(design, INBRED)]


def _from_probabilities(sent: dict[str, Any], design: str, pheno: Any) -> ProbabilityCross:
    declared, given = _several(sent["x_chromosomes"]), sent["probabilities"]
    names = with_x_named(pd.Series(list(given)), declared, design)[0]
    renamed = dict(zip(given, names, strict=True))
    loci = sent["gmap"].rename(columns={"pos": "cM"}).replace({"chrom": renamed})
    if (pmap := _map(sent["pmap"])) is not None:
        loci = loci.assign(**physical_positions(pmap["pos"].reindex(loci["marker"]).to_numpy()))
    codes = _codes(design, *_several(sent["alleles"])[:2])
    return ProbabilityCross.of(
        design,
        {renamed[name]: each for name, each in given.items()},
        individuals=_several(sent["individuals"]),
        loci=loci,
        pheno=pheno,
        alleles=(codes[0], codes[BB - AA if design == "f2" else AB - AA]),
    )


def _several(value: str | Iterable[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _map(table: pd.DataFrame | None) -> pd.DataFrame | None:
    return None if table is None else table.set_index("marker")


def _text(frame: pd.DataFrame | None) -> pd.DataFrame:
    if frame is None or frame.columns.empty:
        return pd.DataFrame()
    table = Table.from_frame(keeping_r_types(frame).reset_index(drop=True), "the phenotype table")
    return table.cells.set_axis(frame.index).set_axis(list(table.header), axis=1)
