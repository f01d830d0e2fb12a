"""Time fits from R beside the same fits from Python: python benchmarks/r_overhead.py [REPEATS].

Each side runs in a fresh process on one core, and fits once before it is timed. Runs of the two
alternate. R's time includes converting the data, the tables and the saved draws. Python's is given
for the fit alone, and with the tables that R's result already holds.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from hsgmrf_genomics import Graph, HSGMRFRegressor, analyze_spectra, datasets, map_qtl

HERE = Path(__file__).parent
CASES = ("matrix", "qtl", "spectra")
N_SAMPLES, N_PREDICTORS = 200, 1000


def write_inputs(folder: Path) -> None:
    """Whole numbers, which both languages read alike, so that both draw the same chains."""
    rng = np.random.default_rng(0)
    switches = rng.random((N_SAMPLES, N_PREDICTORS)) < 0.05
    X = (switches.cumsum(axis=1) + rng.integers(2, size=(N_SAMPLES, 1))) % 2
    y = 10 * X[:, 300:320].sum(axis=1) + rng.normal(0, 100, N_SAMPLES).round()
    pd.DataFrame(X).add_prefix("m").assign(y=y).to_csv(folder / "matrix.csv", index=False)
    pd.read_csv(datasets.fetch("tecator")).to_csv(folder / "spectra.csv", index=False)


def python_fit(case: str, folder: Path) -> Callable[..., Any]:
    if case == "qtl":
        cross = folder / "multitrait.csv"
        return lambda **run: map_qtl(cross, "X3.Hydroxypropyl", cross_type="riself", seed=1, **run)
    table = pd.read_csv(folder / f"{case}.csv")
    if case == "spectra":
        return lambda **run: analyze_spectra(table, "fat", seed=1, **run)
    y, graph = table.pop("y"), Graph.chain(N_PREDICTORS)
    return lambda **run: HSGMRFRegressor(graph, random_state=1, **run).fit(table, y)


def time_in_python(case: str, folder: Path) -> None:
    """Print the sweeps, the seconds for the fit, and the seconds with its tables."""
    fit = python_fit(case, folder)
    fit(n_draws=10)
    started = time.perf_counter()
    result = fit()
    fitted = time.perf_counter()
    if isinstance(result, HSGMRFRegressor):
        model = result
        model.summary(), model.regions()
    else:
        model = result.model
        str(result), result.tables()
    print(model.posterior_.n_sweeps, fitted - started, time.perf_counter() - started)


def run(*command: str | Path, folder: Path) -> str:
    variables = {"R_LIBS": str(folder), "RETICULATE_PYTHON": sys.executable}
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def compare(case: str, folder: Path, repeats: int) -> dict[str, object]:
    rows = []
    for _ in range(repeats):
        in_r = run("Rscript", HERE / "r_overhead.R", case, folder, folder=folder)
        in_python = run(sys.executable, __file__, case, folder, folder=folder)
        rows.append([float(word) for word in (in_r + in_python).split()])
    r_sweeps, r, sweeps, alone, with_tables = map(median, zip(*rows, strict=True))
    if r_sweeps != sweeps:
        sys.exit(f"{case}: R ran {r_sweeps:g} sweeps and Python {sweeps:g}; they are not one fit.")
    seconds = {"R (s)": r, "Python (s)": alone, "with tables (s)": with_tables}
    return {"case": case, **seconds, "ratio": r / alone, "ratio with tables": r / with_tables}


def main(repeats: int) -> None:
    with TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        run("R", "CMD", "INSTALL", HERE.parent / "rbridge", folder=folder)
        table = pd.DataFrame([compare(case, folder, repeats) for case in CASES])
    print(table.round(2).to_string(index=False))


if __name__ == "__main__":
    match sys.argv[1:]:
        case [case, folder]:
            time_in_python(case, Path(folder))
        case arguments:
            main(int(arguments[0]) if arguments else 5)
