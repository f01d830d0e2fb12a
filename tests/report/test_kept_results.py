"""No run costs the results of another."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from hsgmrf_genomics import (
    InputError,
    analyze_expression,
    analyze_spectra,
    fit_table,
    map_qtl,
    map_traits,
)
from hsgmrf_genomics.analysis import pipeline
from hsgmrf_genomics.analysis.result import Result
from hsgmrf_genomics.bridge import saved
from hsgmrf_genomics.cli import main
from hsgmrf_genomics.errors import KeptResultsWarning

pytestmark = pytest.mark.filterwarnings("ignore::hsgmrf_genomics.ConvergenceWarning")
N, OUT = 40, Path("out")
SHELL = "qtl cross.csv --cross-type riself --draws 20 --jobs 1 --quiet --out out"
ADAPTERS = {
    "qtl": lambda trait, **more: map_qtl("cross.csv", trait, cross_type="riself", **more),
    "spectra": lambda trait, **more: analyze_spectra("table.csv", trait, **more),
    "expression": lambda trait, **more: analyze_expression("table.csv", trait, **more),
    "table": lambda trait, **more: fit_table("table.csv", trait, [("900", "902")], **more),
}


def write_inputs(order=slice(None)):
    """`order` permutes the trait a, which keeps its mean and variance."""
    rng = np.random.default_rng(0)
    traits = pd.DataFrame({"id": [f"s{i}" for i in range(N)]})
    traits = traits.assign(a=rng.normal(size=N)[order], b=rng.normal(size=N), c=rng.normal(size=N))
    coded = (rng.random((N, 6)) < [0.5, *[0.1] * 5]).cumsum(axis=1) % 2
    markers = {f"m{i}": ["1", 10 * i, *np.array(["A", "B"])[coded[:, i]]] for i in range(6)}
    above = pd.DataFrame("", range(2), traits.columns)
    pd.concat([above, traits], ignore_index=True).assign(**markers).to_csv("cross.csv", index=False)
    spectra = pd.DataFrame(rng.normal(size=(N, 6)), columns=range(900, 912, 2))
    traits.join(spectra).to_csv("table.csv", index=False)


@pytest.fixture(autouse=True)
def inputs_and_no_plots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs()
    for kind in Result.__subclasses__():
        monkeypatch.setattr(kind, "plot", lambda _: Figure())


def fit(adapter="qtl", trait="a", **options):
    return ADAPTERS[adapter](trait, **{"n_draws": 20} | options)


def shell(*more):
    return main([*SHELL.split(), *more])


def files(folder, pattern="**/*"):
    found = (path for path in Path(folder).glob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def subfolders():
    return sorted(path.name for path in OUT.iterdir() if path.is_dir())


def assert_keeps(write, name):
    before = files(OUT, "*")
    with pytest.warns(KeptResultsWarning, match=f"{name}$"):
        write(OUT)
    assert files(OUT / name) == before


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_a_rerun_replaces_its_files_and_any_other_run_keeps_them(adapter):
    fit(adapter, seed=1).write(OUT)
    fit(adapter, seed=2, jobs=2).write(OUT)
    assert not subfolders() and json.loads((OUT / "summary.json").read_text())["seed"] == 2
    write_inputs(order=slice(None, None, -1))
    assert_keeps(fit(adapter, seed=2).write, "earlier-a")
    assert_keeps(fit(adapter, prior="hs").write, "earlier-a-2")
    assert_keeps(fit(adapter, "b", prior="hs").write, "earlier-a-3")
    assert json.loads((OUT / "summary.json").read_text())["trait"] == "b"


def test_another_adapter_graph_level_or_assessment_is_another_analysis():
    fit("expression").write(OUT)
    others = [
        result := fit("table"),
        result.at_level(0.5),
        fit_table("table.csv", "a", [("900", "904")], n_draws=20, level=0.5),
        fit_table("table.csv", "a", [("900", "904")], n_draws=20, level=0.5, cv=2),
    ]
    for other, suffix in zip(others, ["", "-2", "-3", "-4"], strict=True):
        assert_keeps(other.write, f"earlier-a{suffix}")


def test_results_that_do_not_know_their_data_are_kept():
    first, second = (replace(fit(seed=seed), data_digest="") for seed in (1, 2))
    first.write(OUT)
    first.write(OUT)
    assert_keeps(second.write, "earlier-a")
    summary = json.loads((OUT / "summary.json").read_text())
    del summary["analysis"]  # as in release 0.2.0
    (OUT / "summary.json").write_text(json.dumps(summary))
    assert_keeps(second.write, "earlier-a-2")


def test_what_r_holds_knows_its_analysis():
    first, rerun, other = (fit(trait=trait) for trait in "aab")
    held = [saved.exported(each.fit, each, 0.95)["saved"] for each in (first, rerun, other)]
    saved.write(held[0], 0.95, OUT)
    saved.write(held[1], 0.95, OUT)
    assert_keeps(lambda folder: saved.write(held[2], 0.95, folder), "earlier-a")


def test_one_trait_and_many_make_way_for_each_other(capsys):
    assert shell("--trait", "a") == 0
    single = files(OUT)
    assert shell("--trait", "a", "--trait", "b") == 0
    assert f"kept in {OUT / 'earlier-a'}\n" in capsys.readouterr().out
    assert files(OUT / "earlier-a") == single
    assert set(files(OUT, "*")) == {"traits.csv", "all_regions.csv", "hotspots.csv", "report.html"}
    many = {name: data for name, data in files(OUT).items() if not name.startswith("earlier")}
    (OUT / "b" / "notes.txt").write_text("mine")
    assert shell("--trait", "c") == 0
    assert f"kept in {OUT / 'earlier-traits'}\n" in capsys.readouterr().out
    assert files(OUT / "earlier-traits") == many and files(OUT / "b") == {"notes.txt": b"mine"}
    assert set(files(OUT, "*")) == set(single)
    assert subfolders() == ["b", "earlier-a", "earlier-traits"]


def test_many_traits_keep_the_folders_and_overview_of_other_inputs():
    options = {"cross_type": "riself", "n_draws": 20, "out": OUT}
    map_traits("cross.csv", ["a"], **options)
    map_traits("cross.csv", ["a", "b"], **options)
    assert subfolders() == [".hsgmrf-traits", "a", "b"]
    overview, a, b = files(OUT, "*"), files(OUT / "a"), files(OUT / "b")
    write_inputs(order=slice(None, None, -1))
    with pytest.warns(KeptResultsWarning) as caught:
        map_traits("cross.csv", ["a", "b"], **options)
    named = [str(w.message).split()[-1] for w in caught if w.category is KeptResultsWarning]
    assert list(map(files, named)) == [overview, a] and files(OUT / "b") == b


def test_a_users_traits_file_is_no_overview():
    OUT.mkdir()
    (OUT / "traits.csv").write_text("trait,unit\na,cm\n")
    fit().write(OUT)
    assert not subfolders() and (OUT / "traits.csv").exists()


HOLDER = """
from pathlib import Path
from hsgmrf_genomics.io.output.folders import holding
with holding(Path("out")):
    print(flush=True)
    input()
"""


def test_a_folder_in_use_is_refused_before_sampling_and_a_kill_frees_it(monkeypatch, capsys):
    result, pipes = fit(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as holder:
        assert holder.stdout.readline()
        with monkeypatch.context() as patch:
            patch.setattr(pipeline, "fit", lambda *_, **__: pytest.fail("sampled"))
            assert shell("--trait", "a") == 1
            assert main(["spectra", "table.csv", "--trait", "a", "--out", "out"]) == 1
            assert capsys.readouterr().err.count("out is in use by another run") == 2
            with pytest.raises(InputError, match="in use"):
                map_traits("cross.csv", cross_type="riself", out=OUT)
        with pytest.raises(InputError, match="in use"):
            result.write(OUT)
        holder.kill()
    result.write(OUT)
    assert not list(OUT.glob(".*"))


@pytest.mark.parametrize("traits", [["a"], ["a", "b"]])
def test_a_run_holds_its_folder_while_it_samples(monkeypatch, traits):
    from filelock import FileLock, Timeout

    sample, fits = pipeline.fit, []

    def fit_while_held(*arguments, **options):
        with pytest.raises(Timeout):
            FileLock(OUT / ".hsgmrf-lock").acquire(blocking=False)
        fits.append(sample(*arguments, **options))
        return fits[-1]

    monkeypatch.setattr(pipeline, "fit", fit_while_held)
    assert shell(*(f"--trait={name}" for name in traits)) == 0 and len(fits) == len(traits)
