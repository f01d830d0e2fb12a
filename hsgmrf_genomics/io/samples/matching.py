"""Pair a table's rows with another file's samples, by the column whose values are their IDs."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.io.samples.covariates import holds_numbers, labels
from hsgmrf_genomics.io.samples.ids import (
    ID_NAMES,
    counts_rows,
    find_id_column,
    id_key,
    match_ids,
    read_ids,
)
from hsgmrf_genomics.io.tables.numbers import MISSING_TOKENS, is_number
from hsgmrf_genomics.io.tables.table import Table, spellings

# Names only break ties between columns whose values match.
_LIKE_IDS = re.compile(
    r"(individual|ind|line|ril|sample|strain|subject|patient|tax(a|on)|geno(type)?|accession|entry"
    r"|variety|cultivar|clone|animal|mouse|plant|<trait>)s?(id|name|no|nr|number|code)?|name|[gi]?id"
)
_LIKE_ROW_NUMBERS = re.compile(
    r"|x|#|index|idx|n[or]?|num(ber)?|(row|obs|plot|order|record|serial|unnamed:)\w*|\d+"
)
_FRACTION = re.compile(r"-?\d+[.,]\d*[1-9]\d*$")
_ROW_NUMBERS, _UNNAMED, _NAMED, _NAMED_ALIKE = range(4)
# A table of thousands of traits has its IDs near an edge, or under a name that says so.
_COLUMNS_AT_AN_EDGE = 50
_FEWEST_NUMBERED_LINES, _NEARLY_ALL = 10, 0.8


class NoMatch(InputError):
    """No column holds the IDs that were looked for."""


def naming_columns(table: Table) -> list[str]:
    """The columns that may be meant to name the rows: distinct, and text or named as IDs are."""
    return [
        column
        for column, name in _searched(table)
        if labels(table, column).dropna().is_unique
        and labels(table, column).notna().any()
        and (_LIKE_IDS.fullmatch(name) or not holds_numbers(table, column))
    ]


@dataclass(frozen=True, eq=False)
class Match:
    """A table's rows, paired with another file's samples.

    Attributes
    ----------
    table : the table, with a header if it had none, and with notes on the match.
    column : the one that holds the IDs.
    ids : each row's ID, as the other file spells it if it is there.
    samples : each row's position among the other file's samples, or -1.
    """

    table: Table
    column: str
    ids: list[str]
    samples: np.ndarray


@dataclass(frozen=True, eq=False)
class _Candidate:
    """One column, or FID and IID. `n_text` of the `n_found` samples are not mere numbers."""

    columns: tuple[str, ...]
    ids: list[str]
    samples: np.ndarray
    n_found: int
    n_text: int
    n_distinct: int
    counts_rows: bool
    standing: int

    @property
    def is_distinct(self) -> bool:
        return self.n_distinct == len(self.ids)

    @property
    def is_whole(self) -> bool:
        return bool((self.samples >= 0).all())

    @property
    def merit(self) -> tuple[int, ...]:
        """Text matches by design, whereas numbers match by chance too, so their name counts."""
        return self.n_text, self.standing, not self.counts_rows, self.is_distinct, self.n_found

    def is_plausible(self, n_wanted: int) -> bool:
        """Whether it matches too well to be a score, a count or a block."""
        if not self.n_found:
            return False
        if self.standing == _ROW_NUMBERS:
            return self.ids[0] != "0" or self.samples[0] >= 0
        nearly_all = _NEARLY_ALL * n_wanted
        has_enough = self.n_found >= min(nearly_all, _FEWEST_NUMBERED_LINES)
        if self.standing > _UNNAMED or self.n_text:
            return self.is_distinct or has_enough
        if self.is_distinct:
            return has_enough and 2 * self.n_found >= min(n_wanted, len(self.ids))
        return self.n_found >= nearly_all

    def dwarfs(self, other: "_Candidate") -> bool:
        is_telling = not self.counts_rows or (self.standing > _UNNAMED and self.is_whole)
        is_finer = self.n_distinct >= other.n_distinct
        return is_telling and is_finer and self.n_found > 2 * other.n_found

    def __str__(self) -> str:
        return " with ".join(map(repr, self.columns))


def match_samples(
    table: Table,
    wanted: Sequence[str],
    whose: str,
    *,
    name: str = "id",
    families: Sequence[str] | None = None,
    not_ids: Collection[str] = (),
) -> Match:
    """Find the column whose values are the `wanted` IDs, whatever its name or type.

    `whose` is what messages call the wanted samples, `name` is their column's name, and
    `families` are their FIDs. Several rows may have one ID.
    """
    table = _with_header(table, wanted, families)
    found = _plausible(table, _candidates(table, wanted, name, families, not_ids), len(wanted))
    if not found:
        raise NoMatch(_mismatch_in_words(table, wanted, whose, families))
    best = max(found, key=lambda each: each.merit)
    rivals = [each for each in found if not np.array_equal(each.samples, best.samples)]
    if tied := [each for each in rivals if _are_tied(best, each)]:
        raise InputError(
            f"In {table.path}, the columns {' and '.join(map(str, [best, *tied]))} each hold the "
            f"IDs of {whose}, but in different rows. Remove or rename those that are not the IDs."
        )
    read_ids(table, best.columns[-1], may_repeat=True)
    note = (
        f"Matched {_short_name(table)} to {best.n_found:,} of {whose} by its column "
        f"{best}{', which only numbers the rows, and so by order' * (not best.standing)}."
    )
    if close := [each for each in rivals if each.n_found >= best.n_found]:
        note += f" They are not matched by {' or '.join(map(str, close))}, which would fit too."
    ids = [own if at < 0 else wanted[at] for own, at in zip(best.ids, best.samples, strict=True)]
    is_plink = _plink_columns(table) is not None or best.columns[0].lstrip("#").upper() == "IID"
    noted = replace(table, notes=(*table.notes, note), is_plink=is_plink)
    return Match(noted, best.columns[-1], ids, best.samples)


def count_matches(table: Table, wanted: Sequence[str], name: str = "id") -> tuple[int, ...]:
    """How well the best column matches, to compare ways of laying a table out; () if none does."""
    found = _plausible(table, _candidates(table, wanted, name, None, ()), len(wanted))
    return max(((each.n_text, each.standing, each.n_found) for each in found), default=())


def _are_tied(best: _Candidate, rival: _Candidate) -> bool:
    """Where one of them counts the rows, their names may not be enough to decide."""
    if best.counts_rows and rival.standing >= _NAMED:
        return rival.n_found >= best.n_found
    if rival.counts_rows and rival.is_whole and rival.standing == best.standing:
        return not best.is_distinct and rival.n_found > best.n_found
    return rival.merit == best.merit


def _plausible(table: Table, every: Iterable[_Candidate], n_wanted: int) -> list[_Candidate]:
    found = [each for each in every if each.is_plausible(n_wanted)]
    if all(each.counts_rows and each.standing < _NAMED for each in found):
        named = (each for each in _searched(table) if _LIKE_IDS.fullmatch(each[1]))
        if any(table.cells[column].is_unique for column, _ in named):
            return []  # row numbers do not stand in for IDs that fail to match
    return [each for each in found if not any(other.dwarfs(each) for other in found)]


def _candidates(
    table: Table,
    wanted: Sequence[str],
    name: str,
    families: Sequence[str] | None,
    not_ids: Collection[str],
) -> Iterator[_Candidate]:
    is_text = np.array([not is_number(each) for each in wanted], dtype=bool)
    alike = {"id", "iid", *spellings([name])[-1]} - {""}

    def candidate(
        columns: tuple[str, ...], ids: list[str], samples: np.ndarray, plain_name: str
    ) -> _Candidate:
        found, counts = np.unique(samples[samples >= 0]), counts_rows(ids)
        if plain_name in alike and not (counts and (samples < 0).any()):
            standing = _NAMED_ALIKE
        elif _LIKE_IDS.fullmatch(plain_name):
            standing = _NAMED
        else:
            is_index = counts and _LIKE_ROW_NUMBERS.fullmatch(plain_name)
            standing = _ROW_NUMBERS if is_index else _UNNAMED
        sizes = len(found), int(is_text[found].sum()), len(set(ids))
        return _Candidate(columns, ids, samples, *sizes, counts, standing)

    if pair := _plink_columns(table):
        fids, iids = (list(table.text(column)) for column in pair)
        joined = _joined(fids, iids)
        yield candidate(pair, joined, _match_pairs(wanted, families, fids, iids), "iid")
        if _are_stated(families) and _are_stated(fids):
            return
        not_ids = {*not_ids, *pair[: 1 + (len(set(iids)) < len(set(joined)))]}
    has_fractions = any(map(_FRACTION.match, wanted))
    for column, plain_name in _searched(table):
        ids = list(table.text(column))
        # Trying every spelling of thousands of measurements would take seconds.
        is_measured = not has_fractions and sum(map(bool, map(_FRACTION.match, ids[:40]))) > 20
        if column not in not_ids and not is_measured:
            yield candidate((column,), ids, match_ids(wanted, ids), plain_name)


def _searched(table: Table) -> list[tuple[str, str]]:
    """The columns that may hold IDs, and their names without case and punctuation."""
    names, width = spellings(table.header)[-1], len(table.header)
    return [
        (str(table.cells.columns[place]), name)
        for place, name in enumerate(names)
        if min(place, width - 1 - place) < _COLUMNS_AT_AN_EDGE or _LIKE_IDS.fullmatch(name)
    ]


def _plink_columns(table: Table) -> tuple[str, str] | None:
    family = table.find_column("FID")
    individual = family and table.find_column("IID", *ID_NAMES)
    return (family, individual) if family and individual else None


def _joined(families: Sequence[str], ids: Sequence[str]) -> list[str]:
    return [f"{fid}_{iid}" for fid, iid in zip(families, ids, strict=True)]


def _are_stated(families: Sequence[str] | None) -> bool:
    """PLINK writes 0 where there is no family."""
    return families is not None and bool(set(families) - {"0"})


def _match_pairs(
    wanted: Sequence[str], families: Sequence[str] | None, fids: list[str], iids: list[str]
) -> np.ndarray:
    """The wanted IDs are FID_IID already in a VCF from PLINK, and where IIDs repeat."""
    found = [match_ids(wanted, _joined(fids, iids))]
    if families is not None:
        for spell in (str, id_key):
            parts = [list(map(spell, each)) for each in (families, wanted, fids, iids)]
            if len(set(known := _joined(*parts[:2]))) == len(known):
                found.append(match_ids(known, _joined(*parts[2:])))
    return max(found, key=lambda places: (places >= 0).sum())


def _with_header(table: Table, wanted: Sequence[str], families: Sequence[str] | None) -> Table:
    """If the first line is a sample's, name the columns as PLINK does: FID, IID, pheno1 and on."""
    if table.row_word != "line" or len(table.header) < 2 or table.cells.empty:
        return table
    if any(map(_LIKE_IDS.fullmatch, spellings(table.header)[-1])):
        return table
    grid = np.vstack([np.array(table.header[:2], dtype=object), table.cells.iloc[:, :2]])
    first, second = map(list, grid.T)
    found = [match_ids(wanted, first), match_ids(wanted, second)]
    found.append(_match_pairs(wanted, families, first, second))
    n_first, *n_paired = (len(set(each[each >= 0])) for each in found)
    has_fid = len(table.header) > 2 and max(n_paired) >= max(n_first, 1)
    names = ["FID", "IID"] if has_fid else ["id"]
    # A sample that the other file lacks shows itself by a digit in its ID and by its numbers.
    is_known = any(each[0] >= 0 for each in (found[1:] if has_fid else found[:1]))
    values = table.header[len(names) :]
    has_values = all(is_number(cell) or cell in MISSING_TOKENS for cell in values)
    if not (is_known or (has_values and re.search(r"\d", table.header[len(names) - 1]))):
        return table
    traits = [f"pheno{number + 1}" for number in range(len(values))]
    note = (
        f"{_short_name(table)} has no header, so the columns after the IDs are "
        f"called {name_a_few(traits)}."
    )
    named = table.with_names(names + traits)
    return replace(named, notes=(note,), unnamed_trait=traits[0] if len(traits) == 1 else None)


def _short_name(table: Table) -> str:
    """For the middle of a sentence, and without the folder, which is no part of a result."""
    return re.sub("^The ", "the ", PureWindowsPath(table.path).name)


def _mismatch_in_words(
    table: Table, wanted: Sequence[str], whose: str, families: Sequence[str] | None
) -> str:
    pair, remedy = _plink_columns(table), ""
    columns = (
        [pair[1]] if pair else [*filter(None, [find_id_column(table)]), *naming_columns(table)]
    )
    if not columns:
        return (
            f"{table.path} needs the IDs of {whose} ({name_a_few(wanted, 3)}) as row names, "
            "or in a column."
        )
    ids = list(table.text(columns[0]))
    if pair and families is not None:
        ids = list(table.text(pair[0]) + " " + table.text(pair[1]))
        wanted = [
            f"{fid} {name.removeprefix(f'{fid}_')}"
            for fid, name in zip(families, wanted, strict=True)
        ]
        remedy = " FID and IID must both agree. To match by IID alone, remove the column FID."
    return (
        f"No ID in {table.path} ({name_a_few(ids, 3)}) is among {whose} "
        f"({name_a_few(wanted, 3)}).{remedy}"
    )


def paired_rows(
    own: np.ndarray, theirs: np.ndarray, names: np.ndarray, files: str, other_remedy: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of two tables that go together, from each row's place among the samples' `names`.

    Either table may have several rows for a sample. Both may, if their rows correspond.
    """
    left, right = (pd.DataFrame({"sample": each}).reset_index() for each in (own, theirs))
    pairs = left.merge(right, on="sample", suffixes=("_own", "_theirs"))
    if np.array_equal(own, theirs):
        pairs = pairs.query("index_own == index_theirs")
    both = pairs.duplicated("index_own", keep=False) & pairs.duplicated("index_theirs", keep=False)
    if both.any():
        raise InputError(
            f"{files} both have several rows for "
            f"{name_a_few(names[pairs['sample'][both].unique()])}. Put their rows in one "
            f"order{other_remedy}."
        )
    return pairs["index_own"].to_numpy(), pairs["index_theirs"].to_numpy()
