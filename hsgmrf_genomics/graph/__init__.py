"""The graph that links the predictors."""

from hsgmrf_genomics.graph.graph import Graph

__all__ = ["Graph"]
