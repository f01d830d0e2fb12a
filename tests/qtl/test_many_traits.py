import errno
import json
import os
import shutil
import sys
from dataclasses import fields, replace
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest

from benchmarks.many_traits import differing_files, killing_a_worker, local_cluster, worker_ids
from hsgmrf_genomics import DataWarning, InputError, map_qtl, read_cross
from hsgmrf_genomics.cli import main
from hsgmrf_genomics.io.tables.table import Table
from hsgmrf_genomics.model import scaling
from hsgmrf_genomics.options import QTLOptions
from hsgmrf_genomics.qtl import mapping
from hsgmrf_genomics.qtl.many_traits import folders, map_traits, pools
from hsgmrf_genomics.qtl.many_traits.work import Traits, with_phenotypes
from hsgmrf_genomics.qtl.study import Study

pytestmark = pytest.mark.filterwarnings(
    "ignore::hsgmrf_genomics.ConvergenceWarning",
    "ignore::hsgmrf_genomics.errors.KeptResultsWarning",
)
N = 60
SHORT = {"cross_type": "riself", "n_draws": 40}
SHELL = ["qtl", "cross.csv", "--cross-type", "riself", "--draws", "40", "--quiet", "--out", "out"]


def write_cross(**changed):
    """Traits a, b and c, of which b lacks three lines."""
    rng = np.random.default_rng(0)
    coded = (rng.random((N, 8)) < [0.5, *[0.15] * 7]).cumsum(axis=1) % 2
    traits = {name: 4 * coded[:, 3 * i] + rng.normal(size=N) for i, name in enumerate("abc")}
    traits["b"][:3] = np.nan
    table = pd.DataFrame({"id": [f"line{i}" for i in range(N)], **traits, **changed}).round(3)
    markers = {f"m{i}": ["1", 10 * i, *np.array(["A", "B"])[coded[:, i]]] for i in range(8)}
    above = pd.DataFrame("", range(2), table.columns)
    pd.concat([above, table], ignore_index=True).assign(**markers).to_csv("cross.csv", index=False)


@pytest.fixture(autouse=True)
def cross_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_cross()


def run(traits=None, cross="cross.csv", out="out", **options):
    return map_traits(cross, traits, out=out, **SHORT | options).set_index("trait")


def overview():
    return pd.read_csv("out/traits.csv", index_col="trait")


def break_fit(monkeypatch, trait, error):
    fit = mapping.fit_response

    def broken(response, *rest, **more):
        if response.y.name == trait:
            raise error
        return fit(response, *rest, **more)

    monkeypatch.setattr(mapping, "fit_response", broken)


def test_each_trait_equals_the_trait_alone_and_shares_its_linear_algebra(monkeypatch):
    write_cross(block=["x", "y"] * (N // 2), w=np.arange(N) % 3 + 1)
    siblings = np.kron(np.eye(N // 3), np.ones((3, 3)))
    options = {"covariates": "Block", "weights": "w", "kinship": siblings, "seed": 2**62 + 1}
    options["family"] = "gaussian"  # a trait that loses an outlier has other rows
    sizes, compute = [], scaling.Predictors.of
    monkeypatch.setattr(scaling.Predictors, "of", lambda g, _: sizes.append(len(g.y)) or compute(g))
    table = run(**options)
    assert sizes == [N, N - 3]
    assert list(table.index) == ["a", "b", "c"] and (table["seed"] == options["seed"]).all()
    regions = pd.read_csv("out/all_regions.csv", index_col="trait")
    for trait in table.index:
        alone = map_qtl("cross.csv", trait, **SHORT, **options)
        alone.write(Path("alone", trait))
        assert not differing_files(Path("alone", trait), Path("out", trait))
        own = pd.read_csv(f"out/{trait}/regions.csv")
        assert table.at[trait, "n_regions"] == len(own)
        assert list(regions["effect"][regions.index == trait]) == list(own["effect"])
    assert len(regions)
    alone.fit.posterior.coefficient.data[0] += 1e-12
    alone.model.save("alone/c/fit.nc")
    assert differing_files(Path("alone/c"), Path("out/c")) == ["fit.nc"]


@pytest.mark.parametrize("changed", ["X", "weights", "kinship"])
def test_linear_algebra_is_shared_only_between_equal_inputs(changed):
    rng = np.random.default_rng(1)
    X, y, root = rng.normal(size=(20, 5)), rng.normal(size=20), rng.normal(size=(20, 20))
    first = scaling.Observations(X, y, X[:, :0], pd.Index([]), np.ones(20), root @ root.T, False)
    others = {"X": X[::-1], "weights": np.arange(1.0, 21), "kinship": "markers"}
    second = first._replace(**{changed: others[changed]})
    memory = scaling.SharedPredictors()
    for given in (first, first, second):
        shared = (own := memory.of(given, 1).X).copy()
        own[:] = 0  # as a fit would
        np.testing.assert_array_equal(shared, scaling.Predictors.of(given).X)


def test_a_comparison_takes_groups_and_its_files_are_checked_first():
    write_cross(pen=np.arange(N) // 2)
    options = {"compare": "hs", "groups": "pen"}
    Path("taken/a").mkdir(parents=True)
    Path("taken/a/comparison.csv").write_text("mine")
    with pytest.raises(InputError, match="already holds"):
        run("a", out="taken", **options)
    run("a", **options)
    assert len(pd.read_csv("out/a/comparison.csv")) == 2


def test_a_trait_reads_numbers_as_its_whole_file_does():
    pheno = {"id": [f"line{i}" for i in range(N)], "x": "1,250", "y": "0,5"}
    pd.DataFrame(pheno).to_csv("pheno.csv", sep=";", index=False)
    study = Study.read("cross.csv", QTLOptions(cross_type="riself", pheno="pheno.csv"))
    table = Traits(study, ["X"])["x"].phenotypes
    assert list(table.cells) == ["x"] and table.whole.cells.size == 1
    assert (table.numbers("x") == 1.25).all()


def test_failures_are_listed_and_the_others_go_on(monkeypatch, capsys):
    write_cross(flat=1)
    break_fit(monkeypatch, "a", ZeroDivisionError("oops"))
    assert main([*SHELL, "--trait", "a", "--trait", "flat", "--trait", "c"]) == 1
    assert "error: 2 of 3 traits failed: 'a', 'flat'." in capsys.readouterr().err
    table = overview()
    assert list(table["status"]) == ["failed", "failed", "done"]
    assert table.at["a", "error"] == "ZeroDivisionError: oops"
    assert "same value" in table.at["flat", "error"]


@pytest.mark.parametrize(
    "mistake",
    [{"traits": ["a", "d"]}, {"traits": []}, {"covariates": "d"}, {"weights": "d"}, {"cv": 1},
     {"prior": "d"}, {"rule": "d"}, {"family": "d"}, {"seed": -1}, {"jobs": 0}, {"groups": "a"},
     {"plots": "d"}, {"compare": "d"}],
)  # fmt: skip
def test_a_mistake_that_is_no_traits_own_is_refused_at_once(mistake):
    with pytest.raises(InputError):
        run(**mistake)
    assert not Path("out").exists()


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_stopped_run_has_a_true_overview_and_resumes_without_a_seed(monkeypatch, stop):
    run(level=0.5)
    with monkeypatch.context() as patch, pytest.raises(type(stop)):
        break_fit(patch, "c", stop)
        run()
    assert list(overview()["status"]) == ["done", "pending", "pending"]
    assert set(pd.read_csv("out/all_regions.csv")["trait"]) == {"a"}
    seed = overview().at["a", "seed"]
    table = run(cross=shutil.copy("cross.csv", "moved.csv"), jobs=2)
    assert list(table["resumed"]) == [True, False, False]
    assert (table["seed"] == seed).all()


def test_a_full_disk_at_the_caller_stops_the_run(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(folders, "write_folder", full)
    assert main([*SHELL, "--all-traits"]) == 1
    assert set(overview()["status"]) == {"pending"}


def test_only_what_changed_is_mapped_again(monkeypatch):
    run(["a", "c"], seed=1)
    write_cross(c=np.arange(N), added=np.arange(N))
    assert list(run(["a", "c"], seed=1)["resumed"]) == [True, False]
    assert not run("a", seed=2)["resumed"].any()
    monkeypatch.setattr(folders, "version", lambda _: "another")
    assert not run("a", seed=2)["resumed"].any()


def test_a_changed_replicate_is_noticed():
    pheno = pd.DataFrame({"id": [f"line{i}" for i in range(N)] * 2, "y": np.sin(range(2 * N))})
    run("y", pheno=pheno)
    assert run("y", pheno=pheno)["resumed"].all()
    pheno.loc[2 * N - 1, "y"] += 1
    assert not run("y", pheno=pheno)["resumed"].any()


def test_the_fingerprint_sees_every_setting_and_all_that_was_read():
    study = with_phenotypes(Study.read("cross.csv", QTLOptions(cross_type="riself")), None)
    unseen = {"pheno", "map", "genes", "candidates", "kinship", "seed", "jobs", "verbose"}
    settings = [{field.name: "other"} for field in fields(QTLOptions) if field.name not in unseen]
    dosage = study.design.dosage.copy()
    dosage.iloc[N // 2, 3] += 1e-9
    studies = [
        study,
        *(replace(study, options=replace(study.options, **change)) for change in settings),
        replace(study, design=replace(study.design, dosage=dosage)),
        replace(study, design=replace(study.design, loci=study.design.loci.assign(bp=1))),
        *(replace(study, kinship=each) for each in ("markers", dosage @ dosage.T)),
        *(replace(study, annotation=pd.DataFrame({"gene_id": [name]})) for name in "gh"),
    ]
    assert len(set(map(folders.study_fingerprint, studies))) == len(studies)


def test_a_damaged_folder_is_redone_and_the_users_files_stay():
    run("a", seed=1)
    Path("out/a/notes.txt").write_text("mine")
    shutil.copytree("out/a", "whole")
    for name in ("summary.json", "fit.nc"):
        for damage in (Path.unlink, lambda path: path.write_text("{")):
            damage(Path("out/a", name))
            assert not run("a", seed=1)["resumed"].any()
            assert not differing_files(Path("whole"), Path("out/a"))


@pytest.mark.parametrize(
    "name", ["traits.csv", "all_regions.csv", "hotspots.csv", "report.html", "a/regions.csv"]
)
def test_a_users_file_in_the_way_is_refused(name):
    run("a")
    shutil.rmtree("out/a")
    Path("out/a").mkdir()
    Path("out", name).write_text("mine")
    with pytest.raises(InputError, match="already holds"):
        run("a")
    assert Path("out", name).read_text() == "mine"


def test_the_result_of_a_trait_that_now_fails_is_set_aside():
    run("a")
    earlier = Path("out/a/regions.csv").read_text()
    write_cross(a=1)
    with pytest.warns(DataWarning, match="Failed 'a'"):
        assert run("a")["folder"].isna().all()
    assert [path.name for path in Path("out/a").iterdir()] == ["outdated"]
    assert Path("out/a/outdated/regions.csv").read_text() == earlier
    assert pd.read_csv("out/all_regions.csv").empty
    write_cross()
    assert list(run("a")["status"]) == ["done"]
    assert not Path("out/a/outdated").exists()


def test_names_stay_text_and_clear_of_the_overview():
    cross = read_cross("cross.csv", cross_type="riself")
    named = cross.phenotypes.set_axis(["traits.csv", "=1+1", "Traits.CSV"], axis=1)
    table = run(cross=replace(cross, phenotypes=named, phenotype_table=None), cross_type=None)
    assert list(overview().index) == ["traits.csv", "'=1+1", "Traits.CSV"]
    for trait, folder in table["folder"].items():
        assert json.loads(Path("out", folder, "summary.json").read_text())["trait"] == trait


def test_without_dask_a_scheduler_is_a_clear_error(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "hsgmrf_genomics.qtl.many_traits.cluster", raising=False)
    assert main([*SHELL, "--all-traits", "--scheduler", "unused"]) == 1
    assert "pip install 'hsgmrf-genomics[dask]'" in capsys.readouterr().err


def make_deadly(monkeypatch, deadly):
    class Deadly(Table):
        def numbers(self, columns):
            os._exit(1)

    honest = Traits.__getitem__

    def trait(self, name):
        found = honest(self, name)
        table = found.phenotypes
        if name == deadly:
            marks, table = table.decimal_marks, Deadly(table.cells, table.path, table.header)
            vars(table)["decimal_marks"] = marks
        return found._replace(phenotypes=table)

    monkeypatch.setattr(Traits, "__getitem__", trait)


def assert_only_the_deadly_trait_failed(table):
    assert list(table["status"]) == ["failed", "done", "done"]
    assert "worker died" in table.at["a", "error"]


def test_processes_give_the_same_results_and_a_deadly_trait_fails_alone(monkeypatch):
    alone, shown = [], []
    run(["b", "c"], out=None, seed=1, show=alone.append)
    make_deadly(monkeypatch, "a")
    monkeypatch.setattr(pools, "TRAITS_PER_PROCESS", 1)
    with pytest.warns(DataWarning, match="Failed 'a'"):
        assert_only_the_deadly_trait_failed(run(out=None, seed=1, jobs=2, show=shown.append))
    assert sorted(shown) == sorted(alone)


def test_dask_gives_the_same_files_though_workers_die(monkeypatch):
    run(out="local", seed=1)
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), local_cluster(2) as client:
        before, kill = worker_ids(client), killing_a_worker(client, after=1)
        run(seed=1, client=client, show=kill)
        assert not differing_files(Path("local"), Path("out"))
        client.wait_for_workers(2)
        assert len(before - worker_ids(client)) == 1

        shutil.rmtree("out/a")
        make_deadly(monkeypatch, "a")
        address = client.scheduler.address
        assert main([*SHELL, "--all-traits", "--seed", "1", "--scheduler", address]) == 1
        assert_only_the_deadly_trait_failed(overview())
        assert not [name for name in client.cluster.scheduler.worker_plugins if "hsgmrf" in name]
    with pytest.raises(ConnectionError, match="cluster is closed"):
        run(client=client)
