"""The plots of spectra: bands with the effects beneath them, and predicted against observed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from hsgmrf_genomics.report.drawing import (
    EFFECT,
    INTERVAL,
    REGION,
    REGION_TEXT,
    places_of_numbers,
    shortened,
    visibly,
)

_MOST_SPECTRA, _LONGEST_TRAIT = 60, 30
# Fixed margins spare the extra drawing pass of a layout engine.
_MARGINS = {"left": 0.1, "right": 0.89, "bottom": 0.09, "top": 0.93, "hspace": 0.14}
_COLOUR_BAR = (0.9, 0.538, 0.012, 0.392)
_AXIS_NAMES = {"nm": "Wavelength", "µm": "Wavelength", "cm-1": "Wavenumber"}


def plot_spectrum(
    spectra: pd.DataFrame,
    segment: np.ndarray,
    trait: pd.Series,
    effects: pd.DataFrame,
    bands: pd.DataFrame,
    *,
    unit: str,
    falling: bool,
) -> Figure:
    """Draw spectra whose columns are rising positions, with no line from a `segment` to the next.

    `effects` has `position, segment, mean, lower, upper`; `bands` has `band, start, end`.
    """
    figure = Figure(figsize=(10, 5.6), dpi=150)
    above, below = figure.subplots(2, sharex=True, gridspec_kw=_MARGINS)
    lines = _draw_spectra(above, spectra, segment, trait.to_numpy())
    key = figure.colorbar(lines, cax=figure.add_axes(_COLOUR_BAR))
    key.set_label(shortened(trait.name, _LONGEST_TRAIT), parse_math=False)
    for _, part in effects.groupby("segment"):
        below.fill_between(part["position"], part["lower"], part["upper"], color=INTERVAL, lw=0)
        marker = "o" if len(part) == 1 else ""
        below.plot(part["position"], part["mean"], color=EFFECT, lw=1.2, marker=marker, ms=3)
    below.axhline(0, color="0.55", lw=0.5)
    above.set_ylabel("Spectrum")
    below.set_ylabel("Effect per standard deviation")
    name = _AXIS_NAMES.get(unit, "Position on the spectrum")
    below.set_xlabel(f"{name} ({unit})" if unit else name, parse_math=False)
    below.set_xlim(*spectra.columns[[-1, 0] if falling else [0, -1]])
    _draw_bands(above, below, bands, margin=np.median(np.diff(spectra.columns)) / 2)
    for ax in (above, below, key.ax):
        ax.ticklabel_format(axis="y", scilimits=(-3, 4))
        ax.tick_params(labelsize=9)
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def plot_against_observed(
    observed: np.ndarray, predicted: np.ndarray, trait: str, how: str, figures: list[str]
) -> Figure:
    """`how` says what `predicted` are, and `figures` are lines of text to set beside the points."""
    figure = Figure(figsize=(10, 4.6), dpi=150)
    ax = figure.add_axes((0.2, 0.13, 0.6, 0.82))
    ax.scatter(observed, predicted, s=14, color=EFFECT, alpha=0.7, lw=0, rasterized=True)
    limits = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
    ax.plot(limits, limits, color="0.55", lw=0.8, zorder=0)
    ax.set(xlim=limits, ylim=limits, aspect="equal", ylabel=how)
    ax.set_xlabel(f"Observed {shortened(trait, _LONGEST_TRAIT)}", parse_math=False)
    ax.text(0.04, 0.97, "\n".join(figures), transform=ax.transAxes, va="top", linespacing=1.5)
    ax.tick_params(labelsize=9)
    ax.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_spectra(
    ax: Axes, spectra: pd.DataFrame, segment: np.ndarray, trait: np.ndarray
) -> LineCollection:
    """Some spectra from across the trait's range; all would hide each other."""
    ranks = np.linspace(0, len(trait) - 1, min(len(trait), _MOST_SPECTRA)).astype(int)
    shown = np.argsort(trait)[ranks]
    breaks = np.flatnonzero(np.diff(segment)) + 1
    points = [np.column_stack([spectra.columns, row]) for row in spectra.to_numpy()[shown]]
    lines = LineCollection(
        [np.insert(each, breaks, np.nan, axis=0) for each in points],
        array=trait[shown],
        linewidths=0.6,
        rasterized=True,
    )
    ax.add_collection(lines)
    ax.autoscale_view()
    return lines


def _draw_bands(above: Axes, below: Axes, bands: pd.DataFrame, margin: float) -> None:
    starts, ends = bands["start"].to_numpy() - margin, bands["end"].to_numpy() + margin
    centres, inch = (
        (starts + ends) / 2,
        abs(above.viewLim.width) / above.bbox.width * above.figure.dpi,
    )
    for start, end in zip(*visibly(starts, ends, inch), strict=True):
        for ax in (above, below):
            ax.axvspan(start, end, color=REGION, alpha=0.35, lw=0, zorder=0)
    places, top = places_of_numbers(centres, above.get_xlim(), inch), above.get_xaxis_transform()
    for centre, x, number in zip(centres, places, bands["band"], strict=True):
        above.plot([centre, x], [1, 1.05], color=REGION, lw=0.8, transform=top, clip_on=False)
        above.text(x, 1.06, str(number), color=REGION_TEXT, size=8, ha="center", transform=top)
