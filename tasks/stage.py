"""Declaring a stage: a typed function that is a named Prefect task in a flow.

A stage takes paths, keys and small values, and leaves what is large in the store. Outside a flow
it is the plain function, and Prefect is never imported.
"""

import sys
from collections.abc import Callable
from functools import wraps

from causal_core.tasks.progress import in_flow


def stage[**Parameters, Result](
    name: str,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Call a stage to run it in this process, or give it to `Engine.map` for the workers."""

    def declare(body: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @wraps(body)
        def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            if not in_flow() or _in_task():
                return body(*args, **kwargs)
            from causal_core.tasks.prefect_tasks import run_task

            return run_task(call, name, *args, **kwargs)

        call.__name__ = name  # Pickle finds it by its qualified name, which stays.
        return call

    return declare


def _in_task() -> bool:
    """Within a task, its own or one that many items share, a stage is a plain call."""
    return sys.modules["prefect.context"].TaskRunContext.get() is not None
