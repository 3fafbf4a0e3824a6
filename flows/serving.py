"""What ``gbcausal serve`` asks of the Prefect API, before and after its runner starts."""

from contextlib import suppress
from datetime import UTC, datetime

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed, State

from causal_core.flows.deployments import ON_DEMAND, WATCH

_WATCH_NAME = "watch/scheduled"
_UNDER_WAY = ("PENDING", "RUNNING", "CANCELLING")


def take_over(*, own_server: bool) -> None:
    """Clear what a runner that was killed has left, as its own clean stop would have.

    On a server of the user's, runs on demand may be another runner's, and are left alone.
    """
    paths = (WATCH, *ON_DEMAND) if own_server else (WATCH,)
    with get_client(sync_client=True) as client:
        if watch := _watch(client):
            client.pause_deployment(watch.id)
            # Runs that fell due meanwhile hold the last runner's input.
            while late := _runs(client, watch, ("SCHEDULED",), due=True):
                for run in late:
                    client.delete_flow_run(run.id)
        for deployment in client.read_deployments() if own_server else filter(None, [watch]):
            if deployment.entrypoint in paths and not deployment.work_pool_name:
                for run in _runs(client, deployment, _UNDER_WAY):
                    state: State[None] = Crashed(
                        message="Its runner was stopped before the run ended."
                    )
                    client.set_flow_run_state(run.id, state, force=True)
        # A server forgets at a restart who holds a place, but not that the place is taken.
        if watch and (limit := watch.global_concurrency_limit):
            free = GlobalConcurrencyLimitUpdate(active_slots=0)
            client.update_global_concurrency_limit(limit.name, free)


def is_ready() -> bool:
    """The watch is registered last, and is ready once the runner has asked for its runs."""
    with get_client(sync_client=True) as client:
        watch = _watch(client)
    return watch is not None and not watch.paused and watch.status == "READY"


def look_now() -> None:
    """A schedule first fires a whole interval from now."""
    with get_client(sync_client=True) as client:
        client.create_flow_run_from_deployment(client.read_deployment_by_name(_WATCH_NAME).id)


def _watch(client: SyncPrefectClient) -> DeploymentResponse | None:
    with suppress(ObjectNotFound):
        return client.read_deployment_by_name(_WATCH_NAME)
    return None


def _runs(
    client: SyncPrefectClient,
    deployment: DeploymentResponse,
    states: tuple[str, ...],
    *,
    due: bool = False,
) -> list[FlowRun]:
    wanted = {"state": {"type": {"any_": states}}}
    early = {"expected_start_time": {"before_": datetime.now(UTC)}} if due else {}
    return client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment.id]}}),
        flow_run_filter=FlowRunFilter.model_validate(wanted | early),
    )
