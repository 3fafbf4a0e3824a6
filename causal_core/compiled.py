"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

from causal_core.home import home

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """numba's ``njit``, free of the GIL, and cached on disk if numba finds a folder to write to."""

    def compiled(function: Function) -> Any:
        home()
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return compiled
