"""Which time series drives which, what caused an incident, and which of two columns is the cause.

The public names load on first use, so that the command line starts without NumPy or pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causal_core.api import discover
    from causal_core.errors import InputError
    from causal_core.fields.api import effect_map
    from causal_core.graph import Graph, load
    from causal_core.incidents.api import explain
    from causal_core.incidents.explanation import Explanation
    from causal_core.pairs.scoring import Direction, direction

__all__ = [
    "Direction",
    "Explanation",
    "Graph",
    "InputError",
    "direction",
    "discover",
    "effect_map",
    "explain",
    "load",
]

_HOMES = {
    "Direction": "pairs.scoring",
    "Explanation": "incidents.explanation",
    "Graph": "graph",
    "InputError": "errors",
    "direction": "pairs.scoring",
    "discover": "api",
    "effect_map": "fields.api",
    "explain": "incidents.api",
    "load": "graph",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'causal_core' has no attribute {name!r}")
    return getattr(import_module(f"causal_core.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
