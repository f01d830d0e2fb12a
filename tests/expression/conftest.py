import importlib.util
import os

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def study():
    """60 samples of 30 genes and y. g0-g3 and g4-g6 are modules, g3 reversed; g0-g3 drive y."""
    rng = np.random.default_rng(5)
    values, factors = rng.standard_normal((60, 30)), rng.standard_normal((60, 2))
    values[:, :7] = 0.2 * values[:, :7] + np.repeat(factors, [4, 3], axis=1)
    y = values[:, :4].sum(axis=1) / 2 + 0.3 * rng.standard_normal(60)
    values[:, 3] *= -1
    frame = pd.DataFrame(values, [f"s{i}" for i in range(60)], [f"g{j}" for j in range(30)])
    return frame, pd.Series(y, frame.index, name="y")


@pytest.fixture(scope="session")
def r_engine(rscript):
    if not importlib.util.find_spec("rpy2") and not os.environ.get("CI"):
        pytest.skip("needs rpy2")
