"""Turn whatever names the randomness into one seed that can be recorded."""

import numbers
from typing import Any

import numpy as np

from hsgmrf_genomics.errors import InputError


def settle_seed(random_state: Any) -> int:
    """A whole number stays. None, a Generator or a RandomState gives one that R can hold too."""
    if isinstance(random_state, numbers.Integral) and 0 <= int(random_state) < 2**63:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    raise InputError(f"The seed must be a whole number from 0 to 2**63 - 1, not {random_state!r}.")
