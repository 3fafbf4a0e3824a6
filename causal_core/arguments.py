"""Names and pairs as users give them to the library."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from causal_core.errors import InputError


def as_several(values: Any) -> tuple[Any, ...]:
    """One value given by itself counts as a list of one."""
    return tuple(values) if np.iterable(values) and not np.isscalar(values) else (values,)


def as_names(labels: Iterable[Hashable] | None) -> tuple[str, ...] | None:
    return None if labels is None else tuple(map(str, as_several(labels)))


def as_pairs(links: Iterable[tuple[Hashable, Hashable]], kind: str) -> tuple[tuple[str, str], ...]:
    pairs = [as_several(link) for link in as_several(links)]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"Give {kind} links as a list of (cause, effect) pairs.")
    return tuple((str(cause), str(effect)) for cause, effect in pairs)
