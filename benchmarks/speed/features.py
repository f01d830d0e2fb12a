"""Every feature at the usual size and at ten times it: python -m benchmarks.speed.features

Whole analyses are timed from each interface, in a new process, from its start to the written
results. All three draw the same chains, until they converge.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import hsgmrf_genomics as hs
from benchmarks.speed.commands import HSGMRF, cost
from benchmarks.speed.inputs import write_inputs
from hsgmrf_genomics.expression.coexpression import Coexpression
from hsgmrf_genomics.io.samples.table import Samples
from hsgmrf_genomics.model.convergence import ess_and_rhat

RUN = {"seed": 1, "jobs": -1}
FUNCTIONS = {
    "qtl": "map_qtl",
    "joint": "map_joint",
    "traits": "map_traits",
    "spectra": "analyze_spectra",
    "expression": "analyze_expression",
}
SITES = ["y", "y2", "y3", "y4"]
# The kind of analysis, its file, its trait or traits, and its options.
ANALYSES = {
    "F2 with genes": ("qtl", "cross.csv", "y", {"map": "map.csv", "genes": "genes.gff3"}),
    "Binary trait": ("qtl", "cross.csv", "ill", {}),
    "Two sexes": ("qtl", "cross.csv", "y", {"interact": "sex"}),
    "Epistasis": ("qtl", "cross.csv", "y", {"epistasis": True}),
    "Four traits jointly": ("joint", "cross.csv", SITES, {}),
    "Four traits apart": ("traits", "cross.csv", SITES, {}),
    "PLINK panel": ("qtl", "panel.bed", "y", {"pheno": "traits.csv"}),
    "VCF panel": ("qtl", "panel.vcf", "y", {"pheno": "traits.csv"}),
    "Eight founders": ("qtl", "founders.json", "y", {}),
    "Spectra": ("spectra", "spectra.csv", "y", {}),
    "Expression": ("expression", "expression.csv", "y", {}),
}


def steps() -> Iterator[tuple[str, Callable[[], Any]]]:
    """A step's inputs are made before it is yielded."""

    def read_table(path: str) -> Any:
        samples = Samples.read(path, "y")
        return samples.predictors(samples.candidates.cells.columns)

    yield "Read a cross", partial(hs.read_cross, "cross.csv", map="map.csv")
    yield "Read PLINK", partial(hs.read_panel, "panel.bed")
    yield "Read VCF", partial(hs.read_panel, "panel.vcf")
    yield "Read GFF3", partial(hs.read_genes, "genes.gff3")
    yield "Read a numeric table", partial(read_table, "expression.csv")
    cross, genes = hs.read_cross("cross.csv", map="map.csv"), hs.read_genes("genes.gff3")
    yield "Genotype probabilities", partial(cross.design, dominance=True)
    expression = pd.read_csv("expression.csv").drop(columns="y")
    yield (
        "Graph from edges",
        partial(hs.Graph.from_edges, pd.read_csv("edges.csv"), expression.columns),
    )
    yield "Graph from co-expression", partial(Coexpression().graph, expression)
    fit = partial(hs.map_qtl, cross, "y", genes=genes, **RUN)
    yield "Fit the cross", fit
    yield "Fit it with 5 folds", partial(fit, cv=5)
    result = fit()
    yield "Diagnostics", partial(ess_and_rhat, result.model.draws_)
    yield "Regions", lambda: result.regions
    yield "Genes in regions", lambda: result.genes
    yield "Write tables, fit and report", partial(result.write, "written")
    yield "Load the fit", partial(hs.load_fit, "written/fit.nc")
    yield "Predict", partial(result.predict, cross)


def time_steps() -> dict[str, float]:
    seconds = {}
    for name, step in steps():
        start = time.perf_counter()
        step()
        seconds[name] = time.perf_counter() - start
    return seconds


def commands(kind: str, path: str, trait: Any, options: dict[str, Any]) -> dict[str, list[object]]:
    """One analysis in each language. It runs in the folder of inputs."""
    options = options | RUN
    keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
    call = f"({path!r}, {trait!r}, {keywords}" + (", out='out')" if kind == "traits" else ")")
    in_r = f"hsgmrf_{kind}{call}".replace("[", "c(").replace("]", ")").replace("True", "TRUE")
    python = f"hs.{FUNCTIONS[kind]}{call}"
    if kind != "traits":
        python, in_r = f"{python}.write('out')", f"write_results({in_r}, 'out')"
    flags = [f"--{name}" + f"={value}" * (value is not True) for name, value in options.items()]
    flags += [f"--trait={each}" for each in ([trait] if isinstance(trait, str) else trait)]
    command = ["qtl", *["--joint"] * (kind == "joint")] if kind in ("joint", "traits") else [kind]
    return {
        "Python": [sys.executable, "-c", f"import hsgmrf_genomics as hs; {python}"],
        "Shell": [*HSGMRF, *command, path, "--out=out", *flags],
        "R": ["Rscript", "-e", f"library(hsgmrf); {in_r}"],
    }


def time_analyses(names: list[str], compiles: bool) -> pd.DataFrame:
    def seconds(command: list[object]) -> float:
        shutil.rmtree("out", ignore_errors=True)
        return cost(*command, folder=".").seconds

    rows = {}
    for name in names:
        each = commands(*ANALYSES[name])
        if compiles:
            seconds([*each["Shell"], "--draws=4"])
        rows[name] = {interface: seconds(command) for interface, command in each.items()}
        print(name, rows[name], file=sys.stderr)
    return pd.DataFrame(rows).T.assign(**{"R / shell": lambda own: own["R"] / own["Shell"]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--steps", action="store_true", help="time each step in Python instead")
    parser.add_argument("--only", nargs="+", choices=ANALYSES, default=list(ANALYSES))
    options = parser.parse_args()
    warnings.simplefilter("ignore", hs.ConvergenceWarning)
    by_step, by_analysis, package = {}, {}, Path("rbridge").resolve()
    with TemporaryDirectory() as folder, chdir(folder):
        if not options.steps:
            os.environ |= {"R_LIBS": folder, "RETICULATE_PYTHON": sys.executable}
            subprocess.run(["R", "CMD", "INSTALL", package], check=True, capture_output=True)
        for scale in options.scales:
            write_inputs(Path(), scale)
            if not options.steps:
                by_analysis[f"{scale}×"] = time_analyses(options.only, compiles=not by_analysis)
                continue
            if not by_step:
                time_steps()  # import and load the compiled code
            by_step[f"{scale}×"] = pd.Series(time_steps())
    print(pd.concat(by_step or by_analysis, axis=1).round(2).to_string())


if __name__ == "__main__":
    main()
