"""What earlier releases saved still gives what it gave. make_fixtures.R describes the files.

Never make the fixtures again, and never loosen a comparison: a release may only add columns,
entries and files. No R is needed, as the bytes of each .rds go to the bridge as R would send them.
"""

import gzip
import io
import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from hsgmrf_genomics import load_fit, predict
from hsgmrf_genomics.bridge import saved
from hsgmrf_genomics.bridge.snapshot import thaw
from hsgmrf_genomics.model.fitted import Fit

FIXTURES = Path(__file__).parents[2] / "rbridge/tests/testthat/fixtures"
CASES = sorted(f"{path.parent.name}/{path.stem}" for path in FIXTURES.glob("*/*.zip"))
FROM_R = [case for case in CASES if (FIXTURES / f"{case}.rds").exists()]
ANALYSES = [case for case in FROM_R if not case.endswith("estimator")]
LEVELS = {"written": 0.95, "at_half": 0.5}
# The digest of the analysis holds the version.
FREE_TO_CHANGE = {"versions", "analysis", "verdict", "files"}


@dataclass
class Case:
    name: str
    folder: Path

    def bytes_in_r(self):
        """rdata reads no raw vectors. In an .rds each is the type 24, its length and its bytes."""
        content = gzip.decompress((FIXTURES / f"{self.name}.rds").read_bytes())

        def raw(magic):
            found = re.search(rb"\0\0\0\x18(....)(?=%b)" % magic, content, re.DOTALL)
            return found and content[found.end() :][: int.from_bytes(found[1])]

        return {"fit": raw(b"\x89HDF"), "state": raw(b"PK\x03\x04")}

    def new_samples(self):
        (path,) = self.folder.glob("new.*")
        return pd.read_csv(path, index_col=0) if self.name.endswith("estimator") else str(path)

    def table(self, path):
        table = pd.read_csv(self.folder / path)
        # R numbers the rows of a joint fit's predictions, which have their own IDs.
        return table.iloc[:, 1:].rename(columns={"id.1": "id"}) if "id.1" in table else table


@pytest.fixture
def case(request, tmp_path):
    shutil.unpack_archive(FIXTURES / f"{request.param}.zip", tmp_path / "gave")
    return Case(request.param, tmp_path / "gave")


def each_of(cases):
    return pytest.mark.parametrize("case", cases, indirect=True)


def assert_holds(table, gave, name):
    """Every column that the release gave, as both read from a CSV file."""
    text = io.StringIO(table[gave.columns].to_csv(index=False))
    pd.testing.assert_frame_equal(
        pd.read_csv(text), gave, check_dtype=False, rtol=1e-6, atol=1e-10, obj=name
    )


def assert_entries_kept(now, gave, where="summary"):
    if isinstance(gave, dict):
        for key in gave.keys() - FREE_TO_CHANGE:
            assert_entries_kept(now[key], gave[key], f"{where}.{key}")
    elif isinstance(gave, list):
        for pair in zip(now, gave, strict=True):
            assert_entries_kept(*pair, where)
    else:
        assert now == pytest.approx(gave), where


def test_every_analysis_has_a_fixture():
    kinds = "binary compared estimator expression f2 founders panel ril spectra table"
    assert {"0.3.0/joint", "0.3.0/pairs", "0.3.0/panel"} <= set(CASES)
    assert {f"0.2.0/{kind}" for kind in kinds.split()} <= set(CASES)


@each_of(CASES)
def test_a_fit_nc_opens_and_predicts(case):
    model = Fit.load(case.folder / "written")
    for folder, level in LEVELS.items():
        gave = case.table(f"{folder}/coefficients.csv")
        summary = model.summary(level, "equal-tailed" if "membership" in gave else "hpd")
        if "membership" in gave:  # a result selects genes by their modules
            gave = gave.drop(columns="selected")
        assert_holds(summary[: model.graph.n_single], gave.loc[:, "name":"rhat"], folder)
    new = case.new_samples()
    table = predict(case.folder / "written/fit.nc", new).filter(
        ["sample", "trait", "predicted", "lower", "upper"]
    )
    gave = case.table("predicted.csv")
    assert_holds(table.set_axis(gave.columns, axis=1), gave, "predictions")


@each_of(FROM_R)
def test_an_r_result_predicts_and_changes_level(case):
    kept = case.bytes_in_r()
    table = saved.predict(kept, case.new_samples(), "prediction", 0.95, {})
    assert_holds(table, case.table("predicted.csv"), "predictions")
    for folder, level in LEVELS.items():
        view = saved.at_level(kept, level)
        for path in (case.folder / folder).glob("*.csv"):
            assert_holds(view[path.stem], case.table(path), f"{folder}/{path.name}")
    assert saved.draws(kept)["values"].shape[:2] == (30, 4)


@each_of(ANALYSES)
def test_an_r_result_writes_its_files_and_plot(case, tmp_path):
    out, gave = tmp_path / "out", case.folder / "written"
    saved.write(case.bytes_in_r(), 0.95, str(out), "png")
    assert {path.name for path in gave.iterdir()} <= {path.name for path in out.iterdir()}
    for path in gave.glob("*.csv"):
        assert_holds(pd.read_csv(out / path.name), case.table(path), path.name)
    for path in gave.glob("*.bed"):
        assert (out / path.name).read_text() == path.read_text()
    assert_entries_kept(*(json.loads((f / "summary.json").read_text()) for f in (out, gave)))
    assert_entries_kept(Fit.load(out).metadata, Fit.load(gave).metadata, "metadata")
    assert (out / "plot.png").read_bytes().startswith(b"\x89PNG")


@each_of(ANALYSES)
def test_an_r_result_is_the_same_when_saved_under_the_present_schema(case):
    kept = case.bytes_in_r()
    model = Fit.load(io.BytesIO(kept["fit"]))
    again = saved.exported(model, thaw(kept["state"], model), 0.95)["saved"]
    view = saved.at_level(again, 0.5)
    for path in (case.folder / "at_half").glob("*.csv"):
        assert_holds(view[path.stem], case.table(path), path.name)


@each_of(["0.1.0/f2", "0.2.0/f2"])
def test_dominance_lies_on_the_map_whichever_release_saved_it(case):
    kept = case.bytes_in_r()
    graph = thaw(kept["state"], load_fit(io.BytesIO(kept["fit"])).fit_).model.posterior_.graph
    gave = case.table("written/coefficients.csv")
    assert graph.positions.tolist() == gave["cM"].tolist()
    assert graph.node_scales.tolist() == [1] * 10 + [0.25] * 10
