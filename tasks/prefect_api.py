"""What the driver and the workers both ask of the Prefect API. Only a call loads Prefect."""

from typing import Any

REFUSED = (401, 403)


def ask_api(**httpx_settings: Any) -> None:
    """Make one request as a task would. A health check would not do, since it needs no login."""
    from prefect.client.orchestration import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    with (
        temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
        get_client(httpx_settings, sync_client=True) as client,
    ):
        client.read_flows(limit=1)


def flush_reports() -> None:
    """Send what this process has queued, and drop its connections to the server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=10)
