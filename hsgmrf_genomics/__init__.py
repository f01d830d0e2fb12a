"""Graph-structured horseshoe regression for geneticists."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hsgmrf_genomics.errors import ConvergenceWarning, DataWarning, InputError
    from hsgmrf_genomics.graph import Graph

__all__ = ["ConvergenceWarning", "DataWarning", "Graph", "InputError"]

# Names load on first use, so that `hsgmrf --help` does not wait for Numba and scikit-learn.
_MODULE_OF = {
    "ConvergenceWarning": "errors",
    "DataWarning": "errors",
    "Graph": "graph",
    "InputError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
