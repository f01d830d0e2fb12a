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

# No fast-math: Numba optimises a function again in each caller, and which copy runs depends on
# what the process has compiled or loaded. Reordered sums would change a seed's draws with it.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_LANES = (32, 8, 2, 1)
_SOURCES_DIGEST = zlib.crc32(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
)
# Numba compiles a callee again for each constant that it is given, unless it is given through this.
any_int: Callable[[int], int] = cast(Any, np.int64)


def kernel(function: Function) -> Function:
    """Compile a function that Python may call and that may allocate arrays."""
    return _compile(function)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call and that allocates nothing.

    Without reference counting, handing it tuples of arrays costs no atomic operations. Numba has
    no public switch for that. With counting, a fit of hs-gmrf to 200 samples by 600 predictors
    takes twice the CPU time (1.1 s against 0.57 s).
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """An `inner` function of a hot loop, where passing tuples of arrays would cost more than it."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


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


def _type_dot(_: Any, left: Any, right: Any, size: Any) -> Any:
    """A vectorised sum of products whose order of additions is fixed."""
    assert left.layout == right.layout == "C" and left.dtype == right.dtype == types.float64

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip(signature.args[:2], values, strict=False)
        data = [context.make_array(kind)(context, builder, value).data for kind, value in arrays]
        size = values[2]
        start, sums = size.type(0), ir.VectorType(ir.DoubleType(), 2 * _LANES[0])(None)
        for lanes in _LANES:
            sums = _fold(builder, sums, lanes)
            running = cgutils.alloca_once_value(builder, sums)
            stop = builder.and_(size, size.type(-lanes))
            with cgutils.for_range_slice(builder, start, stop, size.type(lanes)) as (i, _):
                at = (builder.bitcast(builder.gep(x, [i]), sums.type.as_pointer()) for x in data)
                product = builder.fmul(*(builder.load(x, align=8) for x in at), flags=["contract"])
                added = builder.fadd(builder.load(running), product, flags=["contract"])
                builder.store(added, running)
            start, sums = stop, builder.load(running)
        return builder.extract_element(sums, size.type(0))

    return types.float64(left, right, types.intp), generate


def _fold(builder: Any, sums: Any, lanes: int) -> Any:
    """Add a vector's halves until it has that many lanes."""
    while (half := sums.type.count // 2) >= lanes:
        masks = (ir.VectorType(ir.IntType(32), half)([*range(at, at + half)]) for at in (0, half))
        sums = builder.fadd(*(builder.shuffle_vector(sums, sums, mask) for mask in masks))
    return sums


_dot_in_lanes: Any = intrinsic(_type_dot)


@inner
def dot(left: Floats, right: Floats, size: int) -> float:
    return _dot_in_lanes(left, right, size)


@inner
def add_scaled(target: Floats, source: Floats, factor: float, size: int) -> None:
    for i in range(size):
        target[i] += factor * source[i]


@inner
def cholesky(matrix: Floats, size: int) -> bool:
    """Factorise the leading block in place, from and into its upper triangle. False if it fails."""
    return dpotrf((LOWER, size, matrix, matrix.shape[1])) == 0
