"""Refuse at once a fit that is too large."""

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.model.convergence import MOST_DRAWS

MOST_GIGABYTES = 16


def check_size(n: int, p: int, n_chains: int, n_draws: int | None, kinship: bool = False) -> None:
    """The estimate counts the copies of the data, the draws and the kinship that coexist."""
    numbers = p * (5 * n + 2 * n_chains * (n_draws or MOST_DRAWS)) + 5 * kinship * n**2
    if (gigabytes := 8 * numbers / 1e9) > MOST_GIGABYTES:
        raise InputError(
            f"{n:,} samples by {p:,} predictors would need about {gigabytes:,.0f} GB, and the "
            f"limit is {MOST_GIGABYTES} GB. Use fewer predictors, or keep fewer draws."
        )
