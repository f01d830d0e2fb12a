"""Map a simulated transcriptome, and compare it with R/qtl or with a run on Dask.

    python -m benchmarks.many_traits --traits 5000 [--stepwiseqtl 10] [--dask] [--keep DIR]

The cluster is started here, on 127.0.0.1. One of its workers is killed a third of the way through.
"""

import argparse
import itertools
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from benchmarks.speed.commands import cost
from benchmarks.speed.inputs import haplotypes, marker_map
from hsgmrf_genomics import map_traits
from hsgmrf_genomics.io.output.runs import RECORDS
from hsgmrf_genomics.spelling import called_from

N_LINES = 200
FILES = {"pheno": "transcripts", "map": "map", "genes": "genes"}
# The penalty is one that permutations give here. Their time, which traits could share, is left out.
STEPWISEQTL = """
library(qtl)
cross <- calc.genoprob(read.cross("csvs", ".", "cross.csv", "transcripts.csv",
                                  genotypes = c("A", "B"), crosstype = "riself"))
count <- as.integer(commandArgs(TRUE))
took <- system.time(for (column in 1 + seq_len(count)) stepwiseqtl(cross, pheno.col = column,
  method = "hk", additive.only = TRUE, penalties = c(3, Inf, Inf), verbose = FALSE))
cat("\\n", took[["elapsed"]] / count)
"""


def simulate_transcripts(
    folder: Path,
    n_traits: int,
    seed: int,
    n_markers: int = 500,
    hotspot_share: float = 0.1,
    size: float = 0.5,
) -> pd.DataFrame:
    """Write the files of inbred lines on ten chromosomes, and return the QTL that were put in.

    A third of the transcripts have a local eQTL, and a third one anywhere. Some share a hotspot.
    """
    rng, markers = np.random.default_rng(seed), marker_map(n_markers)
    lines, ids = haplotypes(N_LINES, n_markers, 2, rng), [f"line{i}" for i in range(N_LINES)]
    traits, numbers = np.array([f"g{j}" for j in range(n_traits)]), np.arange(n_traits)
    gene, anywhere = rng.integers(n_markers, size=(2, n_traits))
    kinds = {
        "local": (numbers % 3 == 0, gene),
        "distant": (numbers % 3 == 1, anywhere),
        "hotspot": (rng.random(n_traits) < hotspot_share, np.full(n_traits, n_markers // 4)),
    }
    values, truth = rng.normal(8, 1, (N_LINES, n_traits)), []
    for kind, (has, locus) in kinds.items():
        effects = size * rng.uniform(0.5, 1.5, n_traits) * rng.choice([-1, 1], n_traits)
        values += has * effects * (2 * lines[:, locus] - 1)
        truth.append(markers.iloc[locus[has]].assign(trait=traits[has], kind=kind))
    rows = np.vstack([markers[["chrom", "cM"]].astype(str).T, np.array(["A", "B"])[lines]])
    genes = markers.iloc[gene].assign(gene_id=traits, start=lambda own: own["bp"] + 100)
    tables = {
        "cross": pd.DataFrame(rows, ["", "", *ids], markers["marker"]).reset_index(names="id"),
        "transcripts": pd.DataFrame(values.round(4), ids, traits).reset_index(names="id"),
        "map": markers,
        "genes": genes[["gene_id", "chrom", "start"]].assign(end=genes["start"] + 2000),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return pd.concat(truth, ignore_index=True)


@contextmanager
def local_cluster(n_workers: int) -> Iterator[Client]:
    """Worker processes, which are started again if they die."""
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def worker_ids(client: Client) -> set[int]:
    return set(client.run(os.getpid).values())


def killing_a_worker(client: Client, after: int) -> Callable[[str], None]:
    """A `show` for `map_traits` that kills a worker once `after` traits are done."""
    done = itertools.count(1)

    def show(_: str) -> None:
        if next(done) == after:
            os.kill(min(worker_ids(client)), signal.SIGKILL)

    return show


def result_files(folder: Path) -> set[Path]:
    """All files but the checksums by which a run resumes."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name for name in names if name.parts[0] != RECORDS}


def differing_files(one: Path, other: Path) -> list[str]:
    """The files that only one folder has, or whose content differs."""
    names = result_files(one) | result_files(other)
    return sorted(str(name) for name in names if _content(one / name) != _content(other / name))


def _content(path: Path) -> object:
    """A file's bytes, or those of each array in a fit: HDF5 does not always lay them out alike."""
    if not path.is_file():
        return None
    if path.suffix != ".nc":
        return path.read_bytes()
    with h5py.File(path) as file:
        file.visit((names := []).append)
        arrays = {name: file[name] for name in names if isinstance(file[name], h5py.Dataset)}
        return dict(file.attrs), {n: (a.shape, _exactly(a[...])) for n, a in arrays.items()}


def _exactly(values: np.ndarray) -> object:
    return values.tolist() if values.dtype == object else values.tobytes()


def score(out: Path, truth: pd.DataFrame) -> None:
    """A region is true if it holds one of its trait's QTL."""
    regions, traits = (pd.read_csv(out / name) for name in ("all_regions.csv", "traits.csv"))
    pairs = regions.reset_index().merge(truth, on=["trait", "chrom"])
    pairs = pairs[pairs["cM"].between(pairs["start"], pairs["end"])]
    print(f"Done: {(traits['status'] == 'done').sum()}; converged: {traits['converged'].sum()}")
    print(f"Regions: {len(regions)}, of which false: {len(regions) - pairs['index'].nunique()}")
    print(pd.crosstab(pairs["kind"], pairs["eqtl"]).assign(planted=truth["kind"].value_counts()))
    print(pd.read_csv(out / "hotspots.csv").loc[:, :"n_traits"].to_string(index=False))


def compare_with_dask(folder: Path, n_traits: int) -> bool:
    files = {name: folder / f"{stem}.csv" for name, stem in FILES.items()}
    # Messages then spell their options as those of the local run do.
    with local_cluster(2) as client, called_from("shell"):
        before, kill = worker_ids(client), killing_a_worker(client, max(n_traits // 3, 1))
        options = {"cross_type": "riself", "seed": 1, "client": client, "show": kill}
        map_traits(folder / "cross.csv", out=folder / "dask", **files, **options)
        n_killed = len(before - worker_ids(client))
    differing, count = (
        differing_files(folder / "out", folder / "dask"),
        len(result_files(folder / "out")),
    )
    print(
        f"Workers killed: {n_killed}; files that differ: {len(differing)} of {count}",
        *differing[:9],
    )
    return bool(n_killed and not differing)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traits", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stepwiseqtl", type=int, help="time it on this many of the traits")
    parser.add_argument("--dask", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the files")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(given.keep or scratch).resolve()).mkdir(exist_ok=True)
        truth = simulate_transcripts(folder, given.traits, given.seed)
        options = [f"--{name}={stem}.csv" for name, stem in FILES.items()]
        options += ["--cross-type=riself", "--all-traits", "--seed=1", "--out=out"]
        took = cost(
            sys.executable, "-m", "hsgmrf_genomics", "qtl", "cross.csv", *options, folder=folder
        )
        size = sum(path.stat().st_size for path in (folder / "out").rglob("*") if path.is_file())
        print(
            f"A trait: {took.seconds / given.traits:.3f} s and {size / given.traits / 1e6:.2f} MB. "
            f"The largest process: {took.gigabytes:.2f} GB."
        )
        score(folder / "out", truth)
        if given.stepwiseqtl:
            command = ["Rscript", "-e", STEPWISEQTL, str(given.stepwiseqtl)]
            theirs = float(subprocess.check_output(command, cwd=folder).split()[-1])
            print(f"stepwiseqtl: {theirs:.2f} s, {theirs / took.seconds * given.traits:.1f} times")
        return int(given.dask and not compare_with_dask(folder, given.traits))


if __name__ == "__main__":
    sys.exit(main())
