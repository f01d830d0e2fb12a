"""How kernels are compiled, and how they reach BLAS and LAPACK."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}
_SOURCES_DIGEST = zlib.crc32(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
)


def kernel(function: Function) -> Function:
    """Compile a function that Python may call and that may allocate arrays."""
    return _compile(function)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call and that allocates nothing.

    Without reference counting, handing it tuples of arrays costs no atomic operations.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def _compile(function: Function, **options: Any) -> Function:
    # Numba renews a cached kernel when its own file changes, but not when a callee's does.
    function.__qualname__ += f"_{_SOURCES_DIGEST:08x}"
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def _fortran(library: str, name: str) -> Any:
    """A routine of SciPy's that kernels call with a tuple of arrays, integers and floats.

    It is linked by name because Numba cannot cache a kernel that holds a ctypes pointer.
    Fortran reads a C-ordered matrix as its transpose. LAPACK's last argument, its status, is
    returned and not passed.
    """
    symbol = f"hsgmrf_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.{library}", name))

    def pointer(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            address = context.make_array(kind)(context, builder, value).data
        else:
            passed = types.intc if types.unliteral(kind) in types.signed_domain else kind
            address = cgutils.alloca_once_value(builder, context.cast(builder, value, kind, passed))
        return builder.bitcast(address, cgutils.voidptr_t)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        pointers = [pointer(context, builder, kind, value) for kind, value in arguments]
        status = cgutils.alloca_once_value(builder, context.get_constant(types.intc, 0))
        if library == "cython_lapack":
            pointers.append(builder.bitcast(status, cgutils.voidptr_t))
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), pointers)
        return builder.load(status)

    return intrinsic(lambda _, arguments: (types.intc(arguments), generate))


dgemm, dgemv, dger, dsyrk, dtrsv = (
    _fortran("cython_blas", name) for name in ("dgemm", "dgemv", "dger", "dsyrk", "dtrsv")
)
dpotrf, dtrtri = (_fortran("cython_lapack", name) for name in ("dpotrf", "dtrtri"))
LOWER, PLAIN, TRANSPOSED = (np.uint8(ord(letter)) for letter in "LNT")


@inner
def dot(left: Floats, right: Floats, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += left[i] * right[i]
    return total


@inner
def add_scaled(target: Floats, source: Floats, factor: float, size: int) -> None:
    for i in range(size):
        target[i] += factor * source[i]


@inner
def cholesky(matrix: Floats, size: int) -> bool:
    """Factorise the leading block in place, from and into its upper triangle. False if it fails."""
    return dpotrf((LOWER, size, matrix, matrix.shape[1])) == 0
