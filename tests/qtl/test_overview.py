"""The overview of many traits, their brief folders, and the reports that are made later."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.many_traits import simulate_transcripts
from hsgmrf_genomics import (
    DataWarning,
    InputError,
    load_fit,
    map_qtl,
    map_traits,
    read_cross,
    write_report,
)
from hsgmrf_genomics.cli import main
from hsgmrf_genomics.qtl.many_traits.hotspots import AllRegions, Genome

pytestmark = pytest.mark.filterwarnings(
    "ignore::hsgmrf_genomics.ConvergenceWarning", "ignore::hsgmrf_genomics.DataWarning"
)
EXTENTS = pd.DataFrame({"min": 0.0, "max": [100.0, 80.0, 0.0]}, ["1", "2", "3"])
NO_GENES = pd.DataFrame({"chrom": [], "position": []})
HOSTILE = "=<b>x</b>"


def regions_at(chrom, peak, trait=None):
    regions = pd.DataFrame({"chrom": chrom, "peak": peak}).astype({"peak": float})
    names = regions.index.astype(str) if trait is None else trait
    return regions.assign(trait=names, start=regions["peak"] - 2, end=regions["peak"] + 2)


def scattered(count, rng):
    place = rng.uniform(0, 180, count)
    return regions_at(np.where(place < 100, "1", "2"), place % 100)


def test_peaks_at_random_places_seldom_make_a_hotspot():
    rng, genome = np.random.default_rng(0), Genome("cM", EXTENTS, NO_GENES)
    found = [AllRegions(scattered(n, rng), genome) for n in [10, 100, 2000] * 40]
    # At 5%, more than 13 of 120 would happen once in 400 times.
    assert sum(each.counts["count"].max() >= each.threshold for each in found) <= 13


def test_a_hotspot_counts_traits_once_and_no_local_eqtl():
    peaks = [*np.linspace(48, 52, 20), 50, *[70] * 20, 50.5]
    names = [f"far{n}" for n in range(20)] + ["far19"] + [f"own{n}" for n in range(20)] + ["tf"]
    genes = pd.DataFrame({"chrom": "1", "position": 81.0}, names[21:])
    genes.loc["tf", "position"], genes.loc["far0"] = 51.0, ("2", 48.0)
    regions = regions_at("1", peaks, names).sort_values(["trait", "peak"], ignore_index=True)
    found = AllRegions(regions, Genome("cM", EXTENTS, genes))
    assert found.kinds.value_counts().to_dict() == {"local": 21, "": 20, "distant": 1}
    (hotspot,) = found.hotspots.itertuples()
    assert (hotspot.chrom, hotspot.start, hotspot.end, hotspot.n_traits) == ("1", 48, 52, 20)
    assert hotspot.local_traits == "tf" and found.counts["count"].max() == 20
    assert found.hotspot_numbers.notna().sum() == 21


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    truth = simulate_transcripts(folder, 24, seed=0, n_markers=60, hotspot_share=0.4, size=0.9)
    pheno = pd.read_csv(folder / "transcripts.csv").rename(columns={"g23": HOSTILE})
    pheno.loc[:4, "g0"] = np.nan
    pheno.to_csv(folder / "transcripts.csv", index=False)
    options = {"pheno": folder / "transcripts.csv", "map": folder / "map.csv", "seed": 1}
    options |= {"genes": folder / "genes.csv", "cross_type": "riself", "n_draws": 100}
    map_traits(folder / "cross.csv", out=folder / "out", **options)
    return folder, options, truth


def test_the_overview_finds_the_planted_hotspot_and_local_eqtl(study):
    folder, _, truth = study
    (hotspot,) = pd.read_csv(folder / "out/hotspots.csv").itertuples()
    planted = truth[truth["kind"] == "hotspot"].iloc[0]
    assert hotspot.chrom == planted["chrom"] and abs(hotspot.peak - planted["cM"]) < 6
    regions = pd.read_csv(folder / "out/all_regions.csv")
    called = set(regions["trait"][regions["eqtl"] == "local"])
    local = set(truth["trait"][truth["kind"] == "local"]) - {"g23"}
    assert len(called & local) > len(local) / 2 and len(called - local) <= 2
    page = (folder / "out/report.html").read_text()
    assert "1 hotspot." in page and "Local and distant eQTL" in page and "<b>" not in page


def test_a_later_report_gives_the_tables_of_the_trait_alone_and_the_run_still_resumes(study):
    folder, options, truth = study
    own, alone = folder / "out/g0", folder / "alone"
    assert {path.name for path in own.iterdir()} == {
        *("fit.nc", "regions.csv", "regions.bed", "predictions.csv", "summary.json")
    }
    assert "g0" in set(truth["trait"]) and load_fit(own).regions().size
    map_qtl(folder / "cross.csv", "g0", **options).write(alone)
    assert main(["report", str(own), "--plots", "png"]) == 0
    for path in alone.glob("*.csv"):
        assert (own / path.name).read_text() == path.read_text(), path.name
    later, direct = (json.loads((each / "summary.json").read_text()) for each in (own, alone))
    assert {key: later[key] for key in direct} == direct | {"files": later["files"]}
    answers = (
        re.findall('"answer">.*', (each / "report.html").read_text()) for each in (own, alone)
    )
    assert next(answers) == next(answers)
    assert map_traits(folder / "cross.csv", out=folder / "out", **options)["resumed"].all()
    assert (own / "plot.png").exists()
    with pytest.raises(InputError, match="has its report already"):
        write_report(alone)
    with pytest.raises(InputError, match="no trait's results"):
        write_report(folder / "out")


def test_a_folder_that_was_moved_gets_its_report_without_genes(study, tmp_path):
    moved = shutil.copytree(study[0] / "out/g3", tmp_path / "g3")
    with pytest.warns(DataWarning, match="has no genes"):
        assert write_report(moved).genes is None
    assert (moved / "report.html").exists() and [*tmp_path.iterdir()] == [moved]


def test_reports_can_be_asked_for_or_declined(study, tmp_path):
    folder, options, _ = study
    for reports in (False, True):
        table = map_traits(folder / "cross.csv", "g1", out=tmp_path, reports=reports, **options)
        assert (tmp_path / "g1/report.html").exists() == reports and not table["resumed"].any()
    assert not list(tmp_path.glob("g1/earlier*"))
    with pytest.raises(InputError, match="needs each trait's report"):
        map_traits(folder / "cross.csv", reports=False, cv=2, **options)


def test_phenotypes_are_floats_unless_that_would_lose_a_label(study, tmp_path):
    ids = pd.read_csv(study[0] / "transcripts.csv")["id"]
    columns = {"size": ["0,5", "1,250"], "count": ["7", "NA"], "plot": ["1,1", "1,10"]}
    columns |= {"code": ["007", "8"], "slip": ["1,250", "oops"], "tag": ["1" * 17, "2"]}
    pheno = pd.DataFrame({name: np.resize(cells, len(ids)) for name, cells in columns.items()}, ids)
    pheno.to_csv(path := Path(tmp_path, "pheno.csv"), sep=";")
    table = read_cross(study[0] / "cross.csv", cross_type="riself", pheno=path).as_table()
    assert list(table.cells.select_dtypes(float)) == ["size", "count"]
    assert table.numbers("size")[:2].tolist() == [0.5, 1.25] and table.whole.cells.size == 1
    with pytest.raises(InputError, match=r"pheno\.csv, line 3, column 'slip': 'oops'"):
        table.numbers("slip")
