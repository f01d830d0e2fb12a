"""The spectrum plot: bands over the spectra, and the effects beneath them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

_EFFECT, _INTERVAL, _BAND, _BAND_TEXT = "#14507a", "#a9cbe4", "#f2a93b", "#8a4b00"
_MOST_SPECTRA = 60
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
    figure = Figure(figsize=(10, 5.6), dpi=150, layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    lines = _draw_spectra(above, spectra, segment, trait.to_numpy())
    figure.colorbar(lines, ax=above, pad=0.01).set_label(str(trait.name), parse_math=False)
    for _, part in effects.groupby("segment"):
        below.fill_between(part["position"], part["lower"], part["upper"], color=_INTERVAL, lw=0)
        marker = "o" if len(part) == 1 else ""
        below.plot(part["position"], part["mean"], color=_EFFECT, lw=1.2, marker=marker, ms=3)
    below.axhline(0, color="0.55", lw=0.5)
    _draw_bands(above, below, bands, margin=np.median(np.diff(spectra.columns)) / 2)
    above.set_ylabel("Spectrum")
    below.set_ylabel("Effect per standard deviation")
    name = _AXIS_NAMES.get(unit, "Position on the spectrum")
    below.set_xlabel(f"{name} ({unit})" if unit else name, parse_math=False)
    below.set_xlim(*spectra.columns[[-1, 0] if falling else [0, -1]])
    for ax in (above, below):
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
    for band in bands.itertuples():
        for ax in (above, below):
            ax.axvspan(
                band.start - margin, band.end + margin, color=_BAND, alpha=0.35, lw=0, zorder=0
            )
        above.annotate(
            str(band.band),
            ((band.start + band.end) / 2, 1),
            xytext=(0, 2 if band.band % 2 else 11),  # on two lines, as bands may be close
            xycoords=above.get_xaxis_transform(),
            textcoords="offset points",
            ha="center",
            color=_BAND_TEXT,
            fontsize=8,
        )
