"""Finding out, before any work, what a cluster's workers are missing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from uuid import uuid4

from causal_core.data.store import Store, content_key


@contextmanager
def worker_check(store: Store | None, *, needs_api: bool) -> Iterator[Callable[..., str]]:
    """A function to run on each worker. It returns "" or the end of a sentence about it."""
    release = version("gbcausal")
    token = content_key("probe", uuid4().hex)
    folder = store.folder if store else None
    api = None
    if needs_api:
        from prefect.settings import get_current_settings

        api = get_current_settings().api.url

    # Nested, and using only plain values, so that a worker without the package can unpickle it.
    def check(*_: object) -> str:
        import socket
        from importlib import metadata
        from urllib.parse import urlsplit
        from urllib.request import getproxies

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
        if api and (parts := urlsplit(api)).scheme not in getproxies():
            try:
                port = parts.port or (443 if parts.scheme == "https" else 80)
                socket.create_connection((parts.hostname, port), timeout=10).close()
            except OSError:
                return (
                    f"cannot reach the Prefect API at {api}; "
                    "set PREFECT_API_URL to a server that all can reach, or add --direct"
                )
        return ""

    if store:
        store.put(token, True)
    try:
        yield check
    finally:
        if store:
            store.remove(token)
