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

ON_DEMAND = (
    "causal_core.flows.discover.discover",
    "causal_core.flows.discover.demo",
    "causal_core.flows.direction.direction",
    "causal_core.flows.train_direction.train_direction",
    "causal_core.flows.reproduce.reproduce",
)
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
    watch = _deploy(WATCH, "scheduled", concurrency_limit=alone, paused=False, **vars(timetable))
    return [*(_deploy(path, "on-demand") for path in ON_DEMAND), watch]


def _deploy(path: str, name: str, **options: Any) -> RunnerDeployment:
    flow = import_object(path)
    return flow.to_deployment(name, entrypoint_type=EntrypointType.MODULE_PATH, **options)


if __name__ == "__main__":
    serve(
        *deployments(msgspec.json.decode(sys.argv[1], type=Timetable)),
        print_starting_message=False,
        query_seconds=_POLL_SECONDS,
    )
