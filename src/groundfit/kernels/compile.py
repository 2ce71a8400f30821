"""The one place for compile options."""

from collections.abc import Callable
from typing import Any


def kernel(function: Callable[..., Any], *, reorder: bool = False) -> Any:
    """Serial and free of the GIL: `parallel=True` aborts under threads and after a fork."""
    from numba import njit

    flags = {"contract", "reassoc", "nsz", "arcp", "nnan"} if reorder else False
    options = {"nogil": True, "error_model": "numpy", "fastmath": flags, "no_cfunc_wrapper": True}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # no cache folder can be written
        return njit(function, **options)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered, so that its loops run on vectors."""
    return kernel(function, reorder=True)
