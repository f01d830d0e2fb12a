"""The Python side of the R package in rbridge/. It converts, and holds no statistics."""

import gc

from hsgmrf_genomics.garbage import collecting_rarely

with collecting_rarely():
    from hsgmrf_genomics.bridge import session

    gc.freeze()  # the libraries stay loaded, so no later collection need search them

call = collecting_rarely()(session.call)

__all__ = ["call"]
