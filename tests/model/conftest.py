import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def data():
    """Twelve predictors in arbitrary units, of which m3 to m5 have an effect of 1."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(5 + 2 * rng.normal(size=(80, 12)), columns=[f"m{j}" for j in range(12)])
    return X, 10 + X[["m3", "m4", "m5"]].sum(axis=1) + rng.normal(size=80)
