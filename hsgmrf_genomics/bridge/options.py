"""R's named arguments as the options of a Python function."""

from collections.abc import Callable, Collection, Iterable
from inspect import signature
from typing import Any

from hsgmrf_genomics.errors import InputError, name_a_few


def option_names(function: Callable[..., Any]) -> list[str]:
    parameters = signature(function).parameters.values()
    return [each.name for each in parameters if each.default is not each.empty]


def check_names(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        listed = ", ".join(sorted(known))
        raise InputError(f"There is no option {name_a_few(unknown)}. The options are {listed}.")


def checked(function: Callable[..., Any], *also_known: str) -> Callable[..., Any]:
    """`function`, refusing a misspelt option with a list of the right ones."""

    def run(*arguments: Any, **options: Any) -> Any:
        known = option_names(function)
        open_ended = any(p.kind is p.VAR_KEYWORD for p in signature(function).parameters.values())
        if not open_ended:
            check_names(options, {*known, *also_known})
        return function(*arguments, **options)

    return run
