"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit

from causal_core.home import home


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """numba's ``njit``, free of the GIL, and cached on disk if numba finds a folder to write to."""

    def compiled(function: Function) -> Any:
        home()
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return compiled
