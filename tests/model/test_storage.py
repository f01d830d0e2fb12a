import dataclasses
import json
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
import xarray

from hsgmrf_genomics import Graph, HSGMRFRegressor, InputError, load_fit


def assert_same(first, second):
    for field in dataclasses.fields(first):
        left, right = getattr(first, field.name), getattr(second, field.name)
        if isinstance(left, Graph):
            assert_same(left, right)
        else:
            np.testing.assert_array_equal(left, right, err_msg=field.name)


@pytest.fixture
def saved(data, tmp_path):
    X, y = data
    graph = Graph.chain(12, positions=range(12)).with_roots([4]).with_weights(2)
    model = HSGMRFRegressor(graph, random_state=2**40).fit(X, y, pd.Series(range(80), name="âge"))
    model.metadata_["trait"] = "=1+1"
    model.save(tmp_path / "fit.nc")
    return model, tmp_path / "fit.nc"


def test_a_fit_comes_back_whole(saved, data):
    model, path = saved
    loaded = load_fit(path)
    assert_same(loaded.posterior_, model.posterior_)
    assert (loaded.describe(), loaded.metadata_) == (model.describe(), model.metadata_)
    pd.testing.assert_frame_equal(loaded.summary(0.7), model.summary(0.7))
    new = data[0].iloc[:5, ::-1], np.arange(5)
    assert np.array_equal(loaded.predict_interval(*new), model.predict_interval(*new))


def test_a_fit_with_no_names_edges_or_covariates_comes_back_whole(data, tmp_path):
    model = HSGMRFRegressor().fit(data[0].to_numpy(), data[1])
    model.save(tmp_path / "fit.nc")
    assert_same(load_fit(tmp_path / "fit.nc").posterior_, model.posterior_)


def test_xarray_reads_the_draws_by_name(saved):
    model, path = saved
    with xarray.open_datatree(path) as tree:
        assert tree.attrs["format_version"] == 3
        assert np.array_equal(tree["posterior/beta"].sel(predictor="m3"), model.draws_[..., 3])


def test_damaged_and_newer_files_are_refused(saved, tmp_path):
    _, path = saved
    whole = path.read_bytes()
    middle = len(whole) // 2
    for spoiled in (whole[:middle], b"", whole[:middle] + b"damage" + whole[middle + 6 :]):
        (tmp_path / "bad.nc").write_bytes(spoiled)
        with pytest.raises(InputError, match=r"bad\.nc is not a saved fit"):
            load_fit(tmp_path / "bad.nc")
    with h5netcdf.File(path, "a") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match="version 99"):
        load_fit(path)


def test_a_fit_of_format_1_still_opens_whole():
    """The fixture was saved by release 0.1.0, beside what it held. Never write it again."""
    path = Path(__file__).with_name("fixtures") / "format_1.nc"
    expected, model = json.loads(path.with_suffix(".json").read_text()), load_fit(path)
    described = model.describe()
    for key in ("n_samples", "seed", "diagnostics", "noise_sd", "kinship_share"):
        assert described[key] == pytest.approx(expected["describe"][key])
    assert model.metadata_ == expected["metadata"]
    assert model.graph_.edges.tolist() == expected["edges"]
    assert model.coef_ == pytest.approx(expected["coef"])
    ones = pd.DataFrame(1.0, [0], model.graph_.nodes)
    assert model.predict(ones, [2.0])[0] == pytest.approx(expected["prediction"])
    assert (model.posterior_.covariance_root**2).sum(axis=0) == pytest.approx(1, rel=1e-5)
