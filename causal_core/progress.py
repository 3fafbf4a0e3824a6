"""How far a long call of the library has come, told on standard error.

The command and the flows have their own display, and never open a `reporting` block.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic

QUIET_SECONDS = 5.0


@dataclass
class _Call:
    began: float
    due: float


_call: ContextVar[_Call | None] = ContextVar("call", default=None)


@contextmanager
def reporting() -> Iterator[None]:
    """One call of the library. Nothing is said in its first seconds, or with GBCAUSAL_QUIET set."""
    now = monotonic()
    token = _call.set(None if os.environ.get("GBCAUSAL_QUIET") else _Call(now, now + QUIET_SECONDS))
    try:
        yield
    finally:
        _call.reset(token)


def counted[Item](label: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """The items. Now and then a line says how many are done, and less often as the call goes on."""
    for done, item in enumerate(items, 1):
        yield item
        if (call := _call.get()) and (now := monotonic()) >= call.due:
            spent = now - call.began
            call.due = now + max(QUIET_SECONDS, spent / 10)
            text = f"gbcausal: {label}, {done:,} of {total:,} ({spent:,.0f} s)"
            print(text, file=sys.stderr, flush=True)
