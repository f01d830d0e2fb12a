"""The simulation study of Denis and Tadesse: its designs, and its criteria for a fit."""

from hsgmrf_genomics.simulation.criteria import geweke_z, matthews_correlation, score
from hsgmrf_genomics.simulation.designs import Simulation, sequential, stars

__all__ = ["Simulation", "geweke_z", "matthews_correlation", "score", "sequential", "stars"]
