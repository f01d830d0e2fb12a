"""The names of a table's columns: made distinct, and spelt the ways in which users ask for them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import partial

_PUNCTUATION = re.compile(r"[\s_.#()\[\]-]")


def distinct_names(header: Sequence[str]) -> list[str]:
    """A second `name` becomes `name.2`, and an empty third name `column 3`."""
    taken, copies = set(header), Counter[str]()
    if len(taken - {""}) == len(header):
        return list(header)
    names = []
    for number, written in enumerate(header, 1):
        name = stem = written or f"column {number}"
        copies[written] += 1
        if not written or copies[written] > 1:
            suffix = 1
            while name in taken:
                suffix += 1
                name = f"{stem}.{suffix}"
            taken.add(name)
        names.append(name)
    return names


def spellings(names: Sequence[str]) -> list[list[str]]:
    """The names as written, without case, and also without spaces and punctuation."""
    folded = list(map(partial(unicodedata.normalize, "NFC"), map(str.casefold, names)))
    plain = map(partial(_PUNCTUATION.sub, ""), folded)
    return [list(names), folded, [bare or name for bare, name in zip(plain, folded, strict=True)]]
