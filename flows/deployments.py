"""The deployments of ``gbcausal serve``, and the process that runs them.

deployments/prefect.yaml has the same ones, for a work pool.
"""

import sys
from dataclasses import dataclass
from typing import Any

import msgspec
from prefect import serve
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.importtools import import_object

# Each flow's deployment: its name and its tag.
ON_DEMAND = {
    "causal_core.flows.discover.discover": ("on-demand", "links"),
    "causal_core.flows.discover.demo": ("try-an-example", "links"),
    "causal_core.flows.answers.effect": ("change-one-series", "answers"),
    "causal_core.flows.answers.forecast": ("look-ahead", "answers"),
    "causal_core.flows.explain.explain": ("find-root-causes", "answers"),
    "causal_core.flows.effect_map.effect_map": ("map-an-index", "fields"),
    "causal_core.flows.direction.direction": ("orient-pairs", "pairs"),
    "causal_core.flows.train_direction.train_direction": ("train-a-model", "pairs"),
    "causal_core.flows.reproduce.reproduce": ("redo-the-paper", "paper"),
}
WATCH = "causal_core.flows.watch.watch"
_POLL_SECONDS = 2


@dataclass(frozen=True)
class Timetable:
    """When the watch runs, and on what. With neither time given, it runs only when asked."""

    parameters: dict[str, Any] | None = None
    interval: float | None = None
    cron: str | None = None


def deployments(timetable: Timetable) -> list[RunnerDeployment]:
    # Two runs of one watch would each report the same changes.
    alone = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    times = vars(timetable) | {"parameters": _filled_in(timetable.parameters or {})}
    watch = _deploy(WATCH, "scheduled", "links", concurrency_limit=alone, paused=False, **times)
    return [*(_deploy(path, *names) for path, names in ON_DEMAND.items()), watch]


def _filled_in(parameters: dict[str, Any]) -> dict[str, Any]:
    """As a form would send them, with no entry for an empty box."""
    return {
        name: _filled_in(value) if isinstance(value, dict) else value
        for name, value in parameters.items()
        if value is not None
    }


def _deploy(path: str, name: str, tag: str, **options: Any) -> RunnerDeployment:
    flow = import_object(path)
    return flow.to_deployment(
        name, tags=["gbcausal", tag], entrypoint_type=EntrypointType.MODULE_PATH, **options
    )


if __name__ == "__main__":
    serve(
        *deployments(msgspec.json.decode(sys.argv[1], type=Timetable)),
        print_starting_message=False,
        query_seconds=_POLL_SECONDS,
    )
