"""Finding out, before any work, what a cluster's workers are missing."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from uuid import uuid4

from causal_core.data.store import Store, content_key
from causal_core.tasks.prefect_api import REFUSED, ask_api


@contextmanager
def worker_check(store: Store | None, *, needs_api: bool) -> Iterator[Callable[..., str]]:
    """A function to run on each worker. It returns "" or the end of a sentence about it."""
    release = version("gbcausal")
    token = content_key("probe", uuid4().hex)
    folder = store.folder if store else None
    settings = None
    if needs_api:
        from prefect.context import get_settings_context

        # What each task will carry: the API's URL and its login.
        settings = pickle.dumps(get_settings_context().serialize())

    # Nested, and using only plain values, so that a worker without the package can unpickle it.
    def check(*_: object) -> str:
        from importlib import metadata

        try:
            from causal_core.data.store import Store as WorkerStore

            found = metadata.version("gbcausal")
        except ImportError as error:
            return f"cannot import gbcausal ({error}); install gbcausal {release} there"
        if found != release:
            return f"has gbcausal {found}; install {release} there"
        try:
            shared = folder is None or WorkerStore(folder).has(token)
        except Exception as error:
            return f"cannot reach the cache: {str(error).rstrip('.')}"
        if not shared:
            return f"cannot see the cache at {folder}; give --cache a folder or URL that all share"
        if settings is None:
            return ""
        from causal_core.tasks.worker_check import _api_problem

        return _api_problem(settings)

    if store:
        store.put(token, True)
    try:
        yield check
    finally:
        if store:
            store.remove(token)


def _api_problem(settings: bytes) -> str:
    import httpx
    from prefect.context import SettingsContext

    with SettingsContext(**pickle.loads(settings)) as context:
        api = context.settings.api.url
        try:
            ask_api(timeout=10)
        except (httpx.HTTPError, OSError, ValueError) as error:
            if isinstance(error, httpx.HTTPStatusError) and error.response.status_code in REFUSED:
                return (
                    f"is refused by the Prefect API at {api}; "
                    "check PREFECT_API_AUTH_STRING or PREFECT_API_KEY here, or add --direct"
                )
            return (
                f"cannot reach the Prefect API at {api}; "
                "set PREFECT_API_URL to a server that all can reach, or add --direct"
            )
    return ""
