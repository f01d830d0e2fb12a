"""The main plot as files of its own."""

from collections.abc import Iterable

from hsgmrf_genomics.errors import InputError, name_a_few

FORMATS = ("png", "svg", "pdf")
DPI = 200


def plot_formats(given: str | Iterable[str]) -> tuple[str, ...]:
    """Checked formats, each once, from a list or from text such as "png,pdf"."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    formats = [str(name).strip().lower() for name in (given if is_list else str(given).split(","))]
    if unknown := [name for name in formats if name not in FORMATS]:
        choices = ", ".join(FORMATS)
        raise InputError(f"There is no plot format {name_a_few(unknown)}. Choose from {choices}.")
    return tuple(dict.fromkeys(formats))


def plot_files(formats: str | Iterable[str]) -> list[str]:
    return [f"plot.{name}" for name in plot_formats(formats)]
