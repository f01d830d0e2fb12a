import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter
from scipy.stats import zscore

from hsgmrf_genomics import InputError
from hsgmrf_genomics.spectra.preprocessing import Preprocessing

VALUES = np.random.default_rng(0).normal(size=(4, 30))
EVEN = 900 + 2.0 * np.arange(30)
UNEVEN = np.cumsum(np.random.default_rng(1).uniform(1, 2, 30))


def apply(values, positions, **steps):
    return Preprocessing(**steps).apply(pd.DataFrame(values, columns=positions))


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_savitzky_golay_is_scipys_on_an_even_axis(derivative):
    found, _ = apply(VALUES, EVEN, derivative=derivative, window=7, polyorder=3)
    assert found == pytest.approx(savgol_filter(VALUES, 7, 3, deriv=derivative, delta=2))


@pytest.mark.parametrize("window", [None, 5])
def test_derivatives_of_a_parabola_are_exact_on_an_uneven_axis(window):
    parabolas = np.outer([1, 3], UNEVEN**2)
    first, found = apply(parabolas, UNEVEN, derivative=1, window=window)
    assert first == pytest.approx(np.outer([2, 6], found.positions))
    second, _ = apply(parabolas, UNEVEN, derivative=2, window=window)
    assert second == pytest.approx(np.outer([2, 6], np.ones(second.shape[1])))


def test_snv_is_each_spectrums_z_score():
    found, _ = apply(VALUES, EVEN, derivative=0, snv=True)
    assert found == pytest.approx(zscore(VALUES, axis=1, ddof=1))


@pytest.mark.parametrize("window", [None, 5])
def test_nothing_crosses_a_gap(window):
    beyond = np.arange(30) >= 12
    plain, found = apply(VALUES, EVEN + 100 * beyond, window=window)
    assert apply(VALUES + 50 * beyond, EVEN + 100 * beyond, window=window)[0] == pytest.approx(
        plain
    )
    assert (found.chain().components == (found.positions > 1000)).all()


def test_a_derivative_that_differs_by_rounding_alone_is_constant():
    found, _ = apply(VALUES[:, :1] * np.ones(30), EVEN, window=5)
    assert not np.ptp(found, axis=0).any()


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"derivative": 3}, "0, 1 or 2"),
        ({"window": 4}, "odd"),
        ({"window": 5, "polyorder": 0}, "order must be from 1"),
        ({"window": 31}, "has 30 wavelengths"),
        ({"max_gap": 0}, "above 0"),
        ({"snv": True}, "flat spectra of '3'"),
    ],
)
def test_impossible_steps_are_refused(steps, message):
    with pytest.raises(InputError, match=message):
        apply(VALUES * [[1], [1], [1], [0]], EVEN, **steps)
