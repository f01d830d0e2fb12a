"""The estimator, its posterior summaries and diagnostics, and saved fits."""

from hsgmrf_genomics.model.estimator import HSGMRFRegressor, load_fit
from hsgmrf_genomics.model.priors import PRIORS

__all__ = ["PRIORS", "HSGMRFRegressor", "load_fit"]
