"""The CSV, BED and plot files of every adapter."""

import csv
import io
import json
import subprocess
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from report_cases import CASES, CROSSES, HOSTILE, TRAIT
from scipy.stats import chi2

from hsgmrf_genomics import InputError, load_fit, read_genes
from hsgmrf_genomics.annotation import match_chromosomes
from hsgmrf_genomics.io.output.files import write_bed
from hsgmrf_genomics.qtl.regions import place_regions
from hsgmrf_genomics.qtl.result import table_files

ADAPTERS = ["cross-5-5", *(case for case in CASES if case not in CROSSES)]


@pytest.mark.parametrize("case", ADAPTERS)
def test_names_stay_text_in_the_files(run_of, case):
    result, out = run_of(case)
    cells = {cell for path in out.glob("*.csv") for row in read_rows(path) for cell in row}
    assert {"<script>", "'=1+1", "$x^$", "../x"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]
    summary = json.loads((out / "summary.json").read_text())
    assert summary["trait"] == TRAIT
    assert {path.name for path in out.rglob("*")} == {*summary["files"], "summary.json"}
    assert not list(out.parents[1].glob("x")) and not list(out.parent.glob("x"))
    assert list(load_fit(out / "fit.nc").graph_.nodes) == list(result.model.graph_.nodes)


def read_rows(path):
    return csv.reader(path.read_text(encoding="utf-8").splitlines())


@pytest.mark.parametrize("case", ["founders", "spectra", "expression"])
def test_each_kind_of_plot_saves_in_each_format_with_names_as_text(run_of, case):
    figure = run_of(case)[0].plot()
    # "$x^$" is not valid mathematics, so drawing it as such would raise an error.
    for kind, start in {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}.items():
        figure.savefig(image := io.BytesIO(), format=kind, dpi=50)
        assert image.getvalue().startswith(start)
    texts = {text.get_text() for text in figure.findobj(Text)}
    assert any(text.startswith(TRAIT[:20]) for text in texts)
    assert case == "spectra" or set(HOSTILE) <= texts


def test_r_and_pandas_read_booleans_as_such(run_of, rscript):
    result, out = run_of("fit")
    selected, path = result.coefficients["selected"], out / "coefficients.csv"
    pd.testing.assert_series_equal(pd.read_csv(path)["selected"], selected)
    printed = rscript("cat(sum(read.csv(commandArgs(TRUE))$selected))", path)
    assert int(printed) == selected.sum() > 0


@pytest.mark.parametrize("case", ["cross-45-50", "panel"])
def test_bed_holds_the_regions_and_nothing_that_runs(run_of, case, tmp_path):
    result = run_of(case)[0]
    result.write_bed(tmp_path / "x.bed")
    read = read_genes(tmp_path / "x.bed")
    found = {
        (unquote(row.chrom), row.start, row.end, unquote(row.gene_id)) for row in read.itertuples()
    }
    assert found == {
        (row.chrom, row.start_bp, row.end_bp, f"region{row.region}_{TRAIT}")
        for row in result.regions.itertuples()
    }
    assert set(read["chrom"]) >= {"<script>", "%3D1+1", "$x^$", "../x"}


def test_bedtools_finds_the_same_genes_to_the_base(run_of, program, tmp_path):
    result = run_of("cross-5-5")[0]
    regions = result.regions.query("chrom != '=1+1'")
    edges = [
        (row.chrom, edge + step)
        for row in regions.itertuples()
        for edge in (row.start_bp, row.end_bp)
        for step in (-1, 0, 1)
    ]
    lines = [
        f"{chrom}\t.\tgene\t{bp}\t{bp}\t.\t+\t.\tID={chrom}@{bp}\n" for chrom, bp in sorted(edges)
    ]
    (genes := tmp_path / "genes.gff").write_text("".join(lines))
    result = replace(result, annotation=match_chromosomes(read_genes(genes), regions["chrom"]))
    result.write_bed(tmp_path / "regions.bed")
    command = [program("bedtools"), "intersect", "-u", "-a", genes, "-b", tmp_path / "regions.bed"]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert sorted(line.split("ID=")[1] for line in theirs.splitlines()) == sorted(
        result.genes["gene_id"]
    )
    assert len(result.genes) == 4 * len(regions) > 0


def test_the_folder_has_a_bed_in_the_annotations_spelling_if_bp_are_known(run_of, tmp_path):
    result = run_of("cross-5-5")[0]
    theirs = result.annotation[["chrom", "start", "end", "gene_id"]].replace({"Chr5": "chr05"})
    genes = match_chromosomes(read_genes(theirs), result.loci["chrom"])
    replace(result, annotation=genes).write(tmp_path)
    assert "chr05" in set(read_genes(tmp_path / "regions.bed")["chrom"])
    written = set(json.loads((tmp_path / "summary.json").read_text())["files"])
    assert written - {"coefficients.csv", "fit.nc", "report.html"} == set(table_files(True))
    replace(result, loci=result.loci.assign(bp=np.nan), annotation=None).write(tmp_path)
    assert not (tmp_path / "regions.bed").exists()


def test_bed_leaves_out_what_has_no_bp(run_of, tmp_path):
    result, path = run_of("cross-5-5")[0], tmp_path / "x.bed"
    loci, first = result.loci, result.regions["chrom"][0]
    replace(result, loci=loci.assign(bp=loci["bp"].where(loci["chrom"] == first))).write_bed(path)
    assert set(read_genes(path)["chrom"]) == {first}
    with pytest.raises(InputError, match="no positions in bp"):
        replace(result, loci=loci.assign(bp=np.nan)).write_bed(path)
    run_of("cross-5-0")[0].write_bed(path)
    assert path.read_text() == ""


def test_the_example_on_the_coordinates_page(tmp_path):
    loci = {"name": list("abc"), "chrom": "1", "cM": [0, 10, 20], "bp": [1000, 2000, 4000]}
    found = {"first": "b", "last": "b", "peak": "b", "members": [("b",)]}
    found |= dict.fromkeys(["effect", "probability", "lower", "upper", "variance_explained"], 1)
    regions = place_regions(pd.DataFrame(found), pd.DataFrame(loci).assign(is_marker=True))
    assert regions.loc[0, ["start", "end", "start_bp", "end_bp"]].tolist() == [5, 15, 1500, 3000]
    write_bed(regions.assign(start=1500, end=3000, name="x", score=1), tmp_path / "x.bed")
    assert (tmp_path / "x.bed").read_text() == "1\t1499\t3000\tx\t1000\t.\n"


def test_any_names_give_sorted_lines_of_six_fields(tmp_path):
    rng = np.random.default_rng(0)
    pieces = ["track", "browser", "é", "a" * 200, *'\t\n\r #"=+-@%1']
    chrom, name = (["".join(rng.choice(pieces, 3)) for _ in range(300)] for _ in range(2))
    start = rng.integers(0, 3, 300) * 5
    intervals = {"chrom": chrom, "start": start, "end": start + 1, "name": name, "score": 0.5}
    write_bed(pd.DataFrame(intervals), tmp_path / "x.bed")
    rows = [line.split("\t") for line in (tmp_path / "x.bed").read_text("utf-8").splitlines()]
    assert len(rows) == len(read_genes(tmp_path / "x.bed")) == 300
    assert rows == sorted(rows, key=lambda row: (row[0].encode(), int(row[1])))
    for chrom, start, end, name, score, _ in rows:
        assert 0 <= int(start) < int(end) and score == "500" and len(name) <= 255
        assert chrom[0] not in "=+-@" and name[0] not in "=+-@"


def test_a_panel_lists_its_credible_sets_also_where_bp_are_unknown(run_of):
    result = run_of("panel")[0]
    loci = result.loci.assign(cM=np.arange(40.0), bp=pd.array([None] * 40, "Int64"))
    cells = replace(result, loci=loci, annotation=None).page().details[-1].cells
    assert cells["Marker"].tolist() == " ".join(result.regions["credible_set"]).split()
    assert set(cells["bp"]) == {"unknown"}


def test_a_panels_scan_has_the_p_values_of_a_likelihood_ratio_test(run_of):
    result = run_of("panel")[0]
    r = result.peak_genotypes.astype(float).corrwith(result.observed)
    expected = -np.log10(chi2.sf(-len(result.observed) * np.log(1 - r**2), 1))
    drawn = np.vstack([each.get_xydata() for each in result.plot().axes[1].lines])
    np.testing.assert_allclose(np.sort(drawn[:, 1]), np.sort(expected), atol=1e-4)
