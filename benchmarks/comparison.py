"""How far the standard error of a paired CV difference can be trusted.

Run `python benchmarks/comparison.py`. Each design is simulated afresh many times, so the true
spread of the difference is seen beside the standard error that one data set gives.
"""

import warnings

import numpy as np
import pandas as pd
from scipy import stats

from hsgmrf_genomics import ConvergenceWarning, Graph, compare_priors

REPLICATES, N, P, NOISE_SD = 50, 60, 30, 2.0
GRAPH = Graph.chain(P).with_signs(1)
EFFECTS = {"block of ten": range(10, 20), "three apart": [5, 15, 25]}


def difference(causal: list[int], seed: int) -> pd.Series:
    """The row of hs, which is measured against hs-gmrf."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, P))
    y = X[:, causal].sum(axis=1) + rng.normal(0, NOISE_SD, N)
    return compare_priors(X, y, GRAPH, random_state=seed, n_draws=200, n_chains=1).table.iloc[1]


def study(design: str) -> dict[str, object]:
    rows = pd.DataFrame([difference(list(EFFECTS[design]), s) for s in range(REPLICATES)])
    found, standard_error = rows["difference"], rows["difference_se"]
    reach = stats.t.ppf(0.975, N - 1) * standard_error
    return {
        "effects": design,
        "mean difference": found.mean(),
        "its sd": found.std(),
        "rms SE": np.sqrt((standard_error**2).mean()),
        "covers the mean": ((found - found.mean()).abs() <= reach).mean(),
        "helped": (found > reach).mean(),
        "worse": (found < -reach).mean(),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    table = pd.DataFrame([study(design) for design in EFFECTS])
    print(table.round(2).to_string(index=False))
