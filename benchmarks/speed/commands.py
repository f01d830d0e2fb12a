"""Whole commands beside R/qtl and BGLR, by the clock: python -m benchmarks.speed.commands

Needs Rscript on PATH, with qtl and BGLR. Each side starts a process and reads its own files.
"""

import argparse
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from benchmarks.speed.problems import data_folder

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


def cost(*command: object, folder: str | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes."""
    with TemporaryDirectory() as scratch:
        start, quiet = (
            time.perf_counter(),
            {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL},
        )
        process = subprocess.Popen(list(map(str, command)), cwd=folder or scratch, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def main() -> None:
    data, qtl = data_folder().resolve(), (sys.executable, "-m", "hsgmrf_genomics", "qtl")
    cross = data / "arabidopsis_sweden_italy" / "rqtl_ffit.csv"
    genes = data / "annotation_arabidopsis" / "GFF_AT.csv"
    mouse = data / "plink_mouse_hs1940" / "mouse_hs1940"
    inputs = ("--cross-type", "riself", "--map", cross.with_name("map.csv"), "--genes", genes)
    cases = {
        "cross": ((cross, "--trait", "it2011", *inputs), (R_QTL, cross)),
        "panel": ((mouse.with_suffix(".bed"), "--trait", "pheno1"), (BGLR, mouse)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    cost(sys.executable, "-m", "hsgmrf_genomics", "demo")  # compile
    for name in parser.parse_args().cases:
        arguments, (script, path) = cases[name]
        ours, gigabytes = cost(*qtl, *arguments, "--seed", 1, "--out", "results")
        theirs = cost("Rscript", "-e", script, path)[0]
        print(f"{name}: {ours:.1f} s and {gigabytes:.1f} GB, against {theirs:.1f} s", flush=True)


if __name__ == "__main__":
    main()
