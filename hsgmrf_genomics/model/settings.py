"""How to fit: the settings, their checks, the seed and the threads."""

import numbers
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hsgmrf_genomics.errors import InputError, check_level
from hsgmrf_genomics.limits import USUAL_CHAINS
from hsgmrf_genomics.model.convergence import Targets
from hsgmrf_genomics.model.priors import check_prior
from hsgmrf_genomics.model.regions import check_rule
from hsgmrf_genomics.options import MAX_SWEEPS

FAMILIES = ("robust", "gaussian", "binary")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`HSGMRFRegressor` describes them. Those that no data could be fitted with are refused."""

    prior: str = "hs-gmrf"
    family: str = "gaussian"
    signs: str = "auto"
    n_draws: int | None = None
    n_chains: int = USUAL_CHAINS
    target_ess: float = 400
    target_rhat: float = 1.01
    max_sweeps: int = MAX_SWEEPS
    level: float = 0.95
    rule: str = "joint"
    seed: int
    n_jobs: int | None = 1
    verbose: bool = False

    def __post_init__(self) -> None:
        check_prior(self.prior)
        check_family(self.family)
        check_level(self.level)
        check_rule(self.rule)
        for name, least in (("n_draws", 4), ("n_chains", 1), ("max_sweeps", 4)):
            value = getattr(self, name)
            allowed = isinstance(value, numbers.Integral) and int(value) >= least
            if not allowed and (name, value) != ("n_draws", None):
                option = {"n_draws": "--draws", "max_sweeps": "--max-sweeps"}.get(name, name)
                raise InputError(f"{option} must be a whole number from {least} up, not {value!r}.")
        if not (self.target_ess > 0 and self.target_rhat > 1):
            raise InputError("target_ess must be above 0, and target_rhat above 1.")
        if self.n_jobs == 0:
            raise InputError("The number of jobs cannot be 0. Use -1 for every core.")

    @property
    def targets(self) -> Targets:
        return Targets(self.target_ess, self.target_rhat)

    def saved(self) -> dict[str, Any]:
        """As JSON values, without the seed and what cannot change a result."""
        settings = {name: np.asarray(value).item() for name, value in asdict(self).items()}
        del settings["seed"], settings["n_jobs"], settings["verbose"]
        return settings


def check_family(name: str) -> None:
    if name not in FAMILIES:
        raise InputError(f"There is no family {name!r}. Choose from {', '.join(FAMILIES)}.")


def settle_seed(random_state: Any) -> int:
    """A whole number stays. None, a Generator or a RandomState gives one that R can hold too."""
    if isinstance(random_state, numbers.Integral) and 0 <= int(random_state) < 2**63:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    raise InputError(f"The seed must be a whole number from 0 to 2**63 - 1, not {random_state!r}.")
