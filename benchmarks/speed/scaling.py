"""How cost grows with markers and cores: python -m benchmarks.speed.scaling

Each size runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import resource
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks.speed.inputs import CHROMOSOMES, haplotypes, trait_of
from benchmarks.speed.problems import PROBLEMS
from hsgmrf_genomics import ConvergenceWarning, Graph, HSGMRFRegressor


def panel_cost(p: int, n: int = 1000) -> tuple[float, float, float]:
    """CPU seconds a sweep, with set-up spread over a short run and without it, and peak GB."""
    rng = np.random.default_rng(0)
    X = haplotypes(n, p, 2, rng).astype(float)
    y, graph = trait_of(X, rng), Graph.chain(np.arange(p) // (p // CHROMOSOMES))
    warnings.simplefilter("ignore", ConvergenceWarning)
    HSGMRFRegressor(n_draws=4).fit(X[:, :5], y)  # load the compiled code

    def fit(n_draws: int) -> tuple[float, int]:
        model = HSGMRFRegressor(graph, prior="hs-map", n_chains=1, n_draws=n_draws, random_state=0)
        start = time.process_time()
        sweeps = model.fit(X, y).posterior_.n_sweeps
        return time.process_time() - start, sweeps

    short, longer = fit(20), fit(420)
    further = (longer[0] - short[0]) / (longer[1] - short[1])
    return short[0] / short[1], further, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def seconds_with(n_jobs: int) -> float:
    X, y, sizes = PROBLEMS["sequential-1000"](101)
    graph = Graph.chain(np.repeat(range(len(sizes)), sizes))
    start = time.perf_counter()
    HSGMRFRegressor(graph, n_draws=3000, n_jobs=n_jobs, random_state=0).fit(X, y)
    return time.perf_counter() - start


def command_seconds(*arguments: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - start

    return float(np.median([once() for _ in range(9)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markers", nargs="+", type=int, default=[1000, 10_000, 100_000])
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for p in parser.parse_args().markers:
            whole, further, gigabytes = pool.submit(panel_cost, p).result()
            times = f"{1000 * whole:.2f} ms a sweep with set-up, {1000 * further:.2f} without"
            print(f"1,000 × {p:,}: {times}, {gigabytes:.2f} GB", flush=True)
    seconds_with(2)  # load the compiled code
    print(f"Two cores against one: {seconds_with(1) / seconds_with(2):.2f}×")
    help_, numpy = (
        command_seconds("-m", "hsgmrf_genomics", "--help"),
        command_seconds("-c", "import numpy"),
    )
    print(f"hsgmrf --help against import numpy: {help_ / numpy:.2f}×")


if __name__ == "__main__":
    main()
