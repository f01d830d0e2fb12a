"""Options in messages. They are written as in the shell, and shown as the caller types them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from hsgmrf_genomics.options import by_flag

Interface = Literal["shell", "python", "r"]
INTERFACE: ContextVar[Interface] = ContextVar("interface", default="python")

_OPTIONS = by_flag()
_RENAMED = {"scheduler": "client"} | {flag: each.name for flag, each in _OPTIONS.items()}
# The name and the value that each flag without a value stands for.
_SWITCHES: dict[str, tuple[str, bool | None]] = {
    "all-traits": ("traits", None),
    "no-reports": ("reports", False),
    **{flag: (o.name, not o.turns_off) for flag, o in _OPTIONS.items() if o.is_switch},
    **{f"no-{flag}": (o.name, False) for flag, o in _OPTIONS.items() if o.is_switch},
}

_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)"""
_OTHER_PROGRAM = r"\b(?i:plink2?|bcftools|vcftools)(?:'s|(?: \w+)?)(?: --[\w-]+(?: [\d.]*\d)*)+"
_END = r"(?![\w/\\-]|\.\w)"
_OPTION = re.compile(rf"(?<![^\s(])--(?P<option>[a-z]+(?:-[a-z]+)*){_END}")
_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_PLACEHOLDER = r"[A-Z]{2,}|[KNPR]"
_JOINED = r"[\w/+-]+(?:[,:|][\w/+-]+)+"
_OR = r"(\||, or |, | or )"

_names_like_options: set[str] = set()


@contextmanager
def called_from(interface: Interface) -> Iterator[None]:
    token = INTERFACE.set(interface)
    try:
        yield
    finally:
        INTERFACE.reset(token)


def keep_verbatim(*names: object) -> None:
    """Note names that messages give without quotes, such as paths, lest they pass for options."""
    _names_like_options.update(filter(_OPTION.search, map(str, names)))


def in_callers_spelling(text: str) -> str:
    """`--cv 5` is `cv=5` in Python and `cv = 5` in R. What is in quotes is the user's own text."""
    if INTERFACE.get() == "shell" or "--" not in text:
        return text
    names = map(re.escape, sorted(_names_like_options, key=len, reverse=True))
    own = [rf"(?<![\w-]){name}(?![\w-])" for name in names]
    pattern = re.compile("|".join([_QUOTED, _OTHER_PROGRAM, *own, _OPTION.pattern]))
    pieces, done = [], 0
    while found := pattern.search(text, done):
        spelt, end = _argument(found) if found["option"] else (found[0], found.end())
        # Options that follow one another become a list of arguments.
        comma = "," * bool(found["option"] and text.startswith(" --", end))
        pieces += [text[done : found.start()], spelt, comma]
        done = end
    return "".join([*pieces, text[done:]])


def _argument(found: re.Match[str]) -> tuple[str, int]:
    """An option with any value that follows it, and where they end."""
    option, in_r = found["option"], INTERFACE.get() == "r"
    equals = " = " if in_r else "="
    if option == "joint":  # a function of its own
        return ("hsgmrf_joint" if in_r else "map_joint"), found.end()
    if option in _SWITCHES:
        name, state = _SWITCHES[option]
        constant = ("NULL" if state is None else str(state).upper()) if in_r else state
        return f"{name}{equals}{constant}", found.end()
    name, known = _RENAMED.get(option, option.replace("-", "_")), _OPTIONS.get(option)
    word = (known and known.words) or "(?!)"
    choices = rf"(?:{word})(?:{_OR}(?:{word}){_END})*"
    kinds = (_QUOTED, _JOINED, choices, _NUMBER, _PLACEHOLDER)
    value = re.compile(rf" ({'|'.join(kinds)}){_END}").match(found.string, found.end())
    if value is None:
        return f"`{name}`", found.end()
    return f"{name}{equals}{_literal(value[1], bool(known and known.is_list), in_r)}", value.end()


def _literal(value: str, is_list: bool, in_r: bool) -> str:
    if re.fullmatch(f"{_QUOTED}|{_NUMBER}|{_PLACEHOLDER}", value):
        return value
    if is_list:
        items = ", ".join(_strings(value.split(",")))
        return f"c({items})" if in_r else f"[{items}]"
    parts = re.split(_OR, value)
    parts[::2] = _strings(parts[::2])
    return "".join(" or " if part == "|" else part for part in parts)


def _strings(texts: Iterable[str]) -> list[str]:
    return [json.dumps(text, ensure_ascii=False) for text in texts]
