import math
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from hsgmrf_genomics.sampler.compiled import dot

DRAWS = """
import hashlib, numpy as np
from hsgmrf_genomics import Graph, HSGMRFRegressor
X = np.random.default_rng(0).normal(size=(70, 150)).cumsum(axis=1)
graph = Graph.from_edges([(j, j + 1) for j in range(149)] + [(0, 20)], 150)
model = HSGMRFRegressor(graph, n_draws=50, random_state=0).fit(X, np.sin(X[:, 3]) + X[:, 90])
print(hashlib.sha256(model.draws_.tobytes()).hexdigest())
"""


def test_dot_agrees_with_an_exact_sum_at_every_length_and_alignment():
    compiled = numba.njit(lambda left, right, size: dot(left, right, size))
    left, right = np.random.default_rng(0).normal(size=(2, 110))
    for size in range(100):
        exact = math.fsum(left[1 : size + 1] * right[:size])
        assert compiled(left[1:], right, size) == pytest.approx(exact, abs=1e-13)


def test_the_run_that_compiles_draws_the_same_as_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", DRAWS], env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("sweep.run_sweeps*.nbc"))
    assert first == second
