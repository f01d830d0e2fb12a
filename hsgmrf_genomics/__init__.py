"""Graph-structured horseshoe regression for geneticists."""

from typing import Any

import lazy_loader

from hsgmrf_genomics.garbage import collecting_rarely

# The names in __init__.pyi load on first use, so that `hsgmrf --help` does not wait for NumPy.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("hsgmrf-genomics")
    with collecting_rarely():
        return _load(name)
