"""The sampler core: arrays in, draws out. docs/model.md explains the design."""

from hsgmrf_genomics.sampler.chains import Chains
from hsgmrf_genomics.sampler.coordinates import Term
from hsgmrf_genomics.sampler.problem import NoisePrior, Problem, build_problem

__all__ = ["Chains", "NoisePrior", "Problem", "Term", "build_problem"]
