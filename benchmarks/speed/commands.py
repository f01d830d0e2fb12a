"""Whole commands beside their peers, by the clock: python -m benchmarks.speed.commands

Needs gemma, and Rscript with qtl and BGLR. Each side starts a process and reads its own files.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.speed.inputs import write_plink
from benchmarks.speed.problems import data_folder
from hsgmrf_genomics.limits import QTL_DRAW_WIDTH, gigabytes

HSGMRF = sys.executable, "-m", "hsgmrf_genomics"
GEMMA = 'gemma -bfile "$0" -gk 1 -o k && gemma -bfile "$0" -k output/k.cXX.txt -lmm 1 -o scan'
R_QTL = """
library(qtl)
cross <- read.cross("csv", file = commandArgs(TRUE)[1], genotypes = c("a", "b"),
                    crosstype = "riself")
cross <- calc.genoprob(cross)
permutations <- scanone(cross, pheno.col = "it2011", method = "hk", n.perm = 1000, verbose = FALSE)
penalty <- summary(permutations, alpha = 0.05)[1]
stepwiseqtl(cross, pheno.col = "it2011", method = "hk", additive.only = TRUE, verbose = FALSE,
            penalties = c(penalty, Inf, Inf))
"""
BGLR = """
library(BGLR)
stem <- commandArgs(TRUE)[1]
y <- read.table(paste0(stem, ".fam"))[[6]]
placed <- read.table(paste0(stem, ".bim"))[[4]] > 0
bed <- paste0(stem, ".bed")
bytes <- as.integer(readBin(bed, "raw", file.size(bed))[-(1:3)])
codes <- rbind(bytes, bytes %/% 4L, bytes %/% 16L, bytes %/% 64L) %% 4L
X <- matrix(c(2, NA, 1, 0)[codes + 1L], ncol = length(placed))[which(!is.na(y)), placed]
BGLR(y[!is.na(y)], ETA = list(list(X = X[, apply(X, 2, sd) > 0], model = "BayesC")),
     nIter = 12000, burnIn = 2000, verbose = FALSE)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of its largest process


def cost(*command: object, folder: Path | str | None = None, **variables: str) -> Cost:
    quiet: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with TemporaryDirectory() as scratch:
        start, place = (
            time.perf_counter(),
            {"cwd": folder or scratch, "env": os.environ | variables},
        )
        process = subprocess.Popen(list(map(str, command)), **place, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"Failed: {command}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e9)


def sweden_italy() -> list[object]:
    """The arguments of `hsgmrf qtl`, with the cross first."""
    data = data_folder().resolve()
    cross = data / "arabidopsis_sweden_italy" / "rqtl_ffit.csv"
    genes = data / "annotation_arabidopsis" / "GFF_AT.csv"
    inputs = ["--cross-type", "riself", "--map", cross.with_name("map.csv"), "--genes", genes]
    return [cross, "--trait", "it2011", *inputs]


def ours(*arguments: object, seed: int = 1, **how: Any) -> Cost:
    return cost(*HSGMRF, "qtl", *arguments, "--seed", seed, "--out", "results", **how)


def beside(name: str, arguments: list[object], peer: list[object], repeats: int) -> None:
    """The two take turns, and ours has another seed each time."""
    runs = [(*ours(*arguments, seed=11 + n), cost(*peer).seconds) for n in range(repeats)]
    seconds, peak, theirs = np.median(runs, axis=0)
    ratio = f"{seconds / theirs:.2f} of {name}'s {theirs:.1f} s"
    print(f"{seconds:.2f} s and {peak:.1f} GB: {ratio}", flush=True)


def first_run() -> None:
    with TemporaryDirectory() as cache:
        first, second = (ours(*sweden_italy(), NUMBA_CACHE_DIR=cache).seconds for _ in range(2))
    print(f"The first run: {first:.1f} s, of which compiling is {first - second:.1f} s")


def large_panel(n: int = 1000, p: int = 100_000) -> None:
    with TemporaryDirectory() as name:
        # In another process, or the peak of this one would count as its child's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_plink, Path(name), n, p, np.random.default_rng(11)).result()
        took = ours("panel.bed", "--pheno", "traits.csv", "--trait", "y", folder=name)
        size = Path(name, "results/fit.nc").stat().st_size / 1e6
        converged = json.loads(Path(name, "results/summary.json").read_text())["converged"]
    print(
        f"{n:,} × {p:,}: {took.seconds:.0f} s, {converged=}, {took.gigabytes:.2f} GB against an "
        f"estimate of {gigabytes(n, p, QTL_DRAW_WIDTH, kinship=True):.1f}; fit.nc {size:.0f} MB"
    )


def main() -> None:
    cross, stem = sweden_italy(), data_folder().resolve() / "plink_mouse_hs1940" / "mouse_hs1940"
    mouse: list[object] = [stem.with_suffix(".bed"), "--trait", "pheno1"]
    cases = {
        "cross": lambda: beside("R/qtl", cross, ["Rscript", "-e", R_QTL, cross[0]], 3),
        "bare": lambda: beside("R/qtl", cross[:-2], ["Rscript", "-e", R_QTL, cross[0]], 3),
        "gemma": lambda: beside("GEMMA", mouse, ["sh", "-c", GEMMA, stem], 1),
        "bglr": lambda: beside("BGLR", mouse, ["Rscript", "-e", BGLR, stem], 1),
        "first": first_run,
        "large": large_panel,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    chosen = parser.parse_args().cases
    cost(*HSGMRF, "demo")  # compile
    for name in chosen:
        cases[name]()


if __name__ == "__main__":
    main()
