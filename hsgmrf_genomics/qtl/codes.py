"""What the genotype codes of a file mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.numbers import MISSING_TOKENS
from hsgmrf_genomics.io.table import Table
from hsgmrf_genomics.qtl.crosstypes import AA, AB, BB, MISSING, NOT_AA, NOT_BB, is_backcross
from hsgmrf_genomics.qtl.fourway import FOUR_WAY, HIGHEST_CODE

GENOTYPES_OPTION = (
    "--genotypes, in the order AA,AB,BB for an F2 (then 'not BB' and 'not AA', if used), "
    "AA,AB for a backcross or AA,BB for inbred lines"
)

Meanings = dict[str, int]

_NO_CALL = {token.upper() for token in MISSING_TOKENS} | {"U", "N", "NN", "./.", "-/-", "-9"}
_LETTERS = {"A": AA, "H": AB, "AB": AB, "B": BB, "D": NOT_BB, "C": NOT_AA}
_NUMBER_SCALES = (("0", "1", "2"), ("1", "2", "3"), ("-1", "0", "1"))
_MEANING_NAMES = {AA: "AA", AB: "AB", BB: "BB", NOT_BB: "not BB", NOT_AA: "not AA"}
_MOST_UNLISTED = 0.25


@dataclass(frozen=True, eq=False)
class Calls:
    """Genotypes in the coding of an F2, whatever the cross, with the file's code for each."""

    values: np.ndarray
    spelling: dict[int, str]
    notes: list[str]

    def legend(self, highest: int = NOT_AA) -> str:
        codes = self.spelling.items()
        return ", ".join(f"{code} = {_MEANING_NAMES[n]}" for n, code in codes if n <= highest)

    def with_parents_swapped(self) -> "Calls":
        mirror = np.array([MISSING, BB, AB, AA, NOT_AA, NOT_BB], dtype=np.int8)
        spelling = sorted((int(mirror[n]), code) for n, code in self.spelling.items())
        return Calls(mirror[self.values], dict(spelling), self.notes)


def decode_calls(table: Table, cross_type: str | None, listed: str | Sequence[str] | None) -> Calls:
    """Read the codes as ``listed`` by the user, or else as they are usually meant."""
    positions, written = pd.factorize(table.cells.to_numpy().ravel())
    codes = None if listed is None else _split(listed)
    case_matters = codes is not None and len({code.upper() for code in codes}) < len(codes)
    keys = [_key(token, case_matters) for token in written]
    counts = pd.Series(np.bincount(positions)).groupby(keys).sum()
    called = counts[[key.upper() not in _NO_CALL for key in counts.index]]
    notes: list[str] = []
    if cross_type == FOUR_WAY:
        meanings = _four_way_codes(called, codes, table.path)
    elif codes is not None:
        meanings = _as_listed([_key(code, case_matters) for code in codes], cross_type)
        notes = _note_unlisted(called, meanings, table.path)
    elif (inferred := _infer(set(called.index), cross_type)) is not None:
        meanings = inferred
    else:
        first_of_rarest = np.argmax(positions == keys.index(called.idxmin())) if len(called) else 0
        raise _unclear_codes(table, called, int(first_of_rarest))
    values = np.array([meanings.get(key, MISSING) for key in keys], dtype=np.int8)
    spelling = {int(n): str(written[np.argmax(values == n)]) for n in np.unique(values) if n}
    return Calls(values[positions].reshape(table.cells.shape), spelling, notes)


def _four_way_codes(called: pd.Series, listed: list[str] | None, path: str) -> Meanings:
    meanings = {str(code): code for code in range(1, HIGHEST_CODE + 1)}
    others = called.index.difference([*meanings, "0"])
    if listed or len(others) or not {"4", "5", "7"} & set(called.index):
        raise InputError(
            f"A four-way cross has R/qtl's codes 1 to {HIGHEST_CODE} and takes no --genotypes, "
            f"but {path} has {name_a_few(others if len(others) else called.index)}."
        )
    return meanings


def _key(token: str, case_matters: bool) -> str:
    token = re.sub(r"^(-?\d+)[.,]0+$", r"\1", token)
    return token if case_matters else token.upper()


def _split(listed: str | Sequence[str]) -> list[str]:
    codes = [
        str(code).strip() for code in (listed.split(",") if isinstance(listed, str) else listed)
    ]
    if not 2 <= len(set(codes)) == len(codes) <= len(_MEANING_NAMES):
        raise InputError(f"Give two to five different codes to {GENOTYPES_OPTION}.")
    return codes


def _as_listed(codes: Sequence[str], cross_type: str | None) -> Meanings:
    order = (
        (AA, BB)
        if len(codes) == 2 and not is_backcross(cross_type or "")
        else tuple(_MEANING_NAMES)
    )
    return dict(zip(codes, order, strict=False))


def _note_unlisted(called: pd.Series, meanings: Meanings, path: str) -> list[str]:
    unlisted = called[~called.index.isin(list(meanings))]
    summary = f"{unlisted.sum()} genotypes have codes that are not in --genotypes"
    if unlisted.sum() > _MOST_UNLISTED * called.sum():
        raise InputError(f"{path}: {summary}: {name_a_few(unlisted.index)}.")
    taken = f"{summary} ({name_a_few(unlisted.index)}) and were taken as missing."
    return [taken] if len(unlisted) else []


def _infer(codes: set[str], cross_type: str | None) -> Meanings | None:
    if len(codes) < 2:
        return None
    return _as_numbers(codes, cross_type) or _as_letters(codes) or _as_allele_pairs(codes)


def _as_numbers(codes: set[str], cross_type: str | None) -> Meanings | None:
    for scale in _NUMBER_SCALES:
        if codes <= set(scale):
            return _as_listed([code for code in scale if code in codes], cross_type)
    return None


def _as_letters(codes: set[str]) -> Meanings | None:
    """A, H, B with Mapmaker's C and D, or the parents' initials with H."""
    if codes <= set(_LETTERS) and len(codes & {"A", "H", "B"}) >= 2:
        return _LETTERS
    parents = sorted(codes - {"H"})
    if len(parents) == 2 and all(len(code) == 1 and code.isalpha() for code in parents):
        return {parents[0]: AA, "H": AB, parents[1]: BB}
    return None


def _as_allele_pairs(codes: set[str]) -> Meanings | None:
    """AA, AB, BB in any two letters, also as A/B, with R/qtl's 'not AA' and 'not BB'."""
    matches = [re.fullmatch(r"(NOT[ _.]?)?([A-Z01])[/|:]?([A-Z01])", c) for c in sorted(codes)]
    pairs = [match for match in matches if match]
    alleles = sorted({allele for pair in pairs for allele in pair.group(2, 3)})
    if len(pairs) < len(codes) or len(alleles) != 2:
        return None
    heterozygotes = [pair for pair in pairs if pair[2] != pair[3]]
    # 'CB' names the parents in their order.
    a = heterozygotes[0][2] if len(heterozygotes) == 1 and "A" not in alleles else alleles[0]

    def meaning(pair: re.Match[str]) -> int:
        genotype = BB - pair.group(2, 3).count(a)
        return {AA: NOT_AA, AB: MISSING, BB: NOT_BB}[genotype] if pair[1] else genotype

    return {pair[0]: meaning(pair) for pair in pairs}


def _unclear_codes(table: Table, called: pd.Series, first_of_rarest: int) -> InputError:
    if called.empty:
        return InputError(f"{table.path} has no genotypes: all are missing.")
    row, column = divmod(first_of_rarest, table.cells.shape[1])
    four_way = {"1", "2", "3", "4"} <= set(called.index)
    return InputError(
        f"Cannot tell what the genotype codes "
        f"{name_a_few(called.sort_values(ascending=False).index, 8)} mean. The rarest, "
        f"{table.cells.iat[row, column]!r}, is first in "
        f"{table.place(table.cells.index[row], table.cells.columns[column])}. "
        f"Correct it, or list the codes with {GENOTYPES_OPTION}."
        + (" For a four-way cross, give --cross-type 4way." if four_way else "")
    )
