"""The Python side of the R package in rbridge/. It converts, and holds no statistics."""

from hsgmrf_genomics.bridge.session import call

__all__ = ["call"]
