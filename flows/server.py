"""The Prefect API that a flow reports to: the user's own, or one started here on loopback."""

import os
import secrets
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import IO
from urllib.request import ProxyHandler, build_opener

from causal_core.data.errors import RunError
from causal_core.data.store import Store, content_key
from causal_core.errors import InputError
from causal_core.flows.pages import FOLDER_VARIABLE
from causal_core.flows.tether import tethered
from causal_core.tasks.options import user_cache
from causal_core.tasks.prefect_api import REFUSED, ask_api, flush_reports
from causal_core.tasks.progress import progress

_HOST = "127.0.0.1"
_START_SECONDS = 300
_UVICORN = (
    "--factory",
    "causal_core.flows.app:create_app",
    f"--host={_HOST}",
    "--log-level=error",
    "--timeout-graceful-shutdown=2",
)


@dataclass(frozen=True)
class Api:
    """``login`` is that of a server started here, and None for the user's own.

    ``pages`` is the folder from which it serves reports, if it does.
    """

    url: str
    login: str | None = field(default=None, repr=False)
    pages: str | None = None

    @property
    def environment(self) -> dict[str, str]:
        """What another process needs to reach it."""
        own = {"PREFECT_API_AUTH_STRING": self.login, FOLDER_VARIABLE: self.pages}
        return {"PREFECT_API_URL": self.url} | {name: text for name, text in own.items() if text}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Have this process's flows report to it."""
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        with temporary_settings({PREFECT_API_URL: self.url, PREFECT_API_AUTH_STRING: self.login}):
            try:
                yield
            finally:
                flush_reports()


@contextmanager
def prefect_api(port: int | None = None) -> Iterator[Api]:
    """Point Prefect at the configured API or, with none, at a server that lasts for the block.

    Given a ``port``, that server has the UI and the scheduler, and keeps its runs in Prefect's
    home. Otherwise it is a temporary one with a database of its own.
    """
    from prefect.settings import get_current_settings

    if configured := get_current_settings().api.url:
        _require(configured)
        yield Api(configured)
        return
    with ExitStack() as stack:
        with progress("Starting Prefect"):
            api = stack.enter_context(start_server(port))
        stack.enter_context(api.in_use())
        yield api


@contextmanager
def start_server(port: int | None) -> Iterator[Api]:
    """Whoever may call a server may run code as its owner, so it always has a login."""
    from prefect.settings import get_current_settings

    chosen = get_current_settings().server.api.auth_string
    login = (chosen and chosen.get_secret_value()) or f"admin:{secrets.token_hex(16)}"
    temporary = port is None
    port = _claim(port or 0)
    api = f"http://{_HOST}:{port}/api"
    pages = None if temporary else str(get_current_settings().home.absolute() / "gbcausal-reports")
    scratch = Path(tempfile.mkdtemp(prefix="gbcausal-prefect-"))
    log, database = scratch / "server.log", scratch / "prefect.db"
    env = {
        **Api(api, login, pages).environment,
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(scratch / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default any web page that the user visits could call the API.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": api.removesuffix("/api"),
    }
    if temporary:
        env |= {
            "PREFECT__SERVER_EPHEMERAL": "1",
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{database}",
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        }
    command = [sys.executable, "-P", "-m", "uvicorn", *_UVICORN, f"--port={port}"]
    with ExitStack() as stack:
        sink, said = stack.enter_context(log.open("wb")), stack.enter_context(log.open("rb"))
        with _remembered_schema(database) if temporary else nullcontext():
            server = stack.enter_context(tethered(command, env, sink, str(scratch)))
            import_module("prefect.flow_engine")  # About as slow as the server, so done meanwhile.
            _await_start(server, api, said)
        _bypass_proxy()
        yield Api(api, login, pages)


@contextmanager
def _remembered_schema(database: Path) -> Iterator[None]:
    """Migrating an empty database is half of a server's start, so a migrated one is kept."""
    key, kept = content_key("prefect", version("prefect")), None
    with suppress(InputError, RunError):
        if kept := Store(str(user_cache())).get(key, bytes):
            database.write_bytes(kept)
    yield
    if not kept:
        copy = database.with_name("empty.db")
        with (
            suppress(InputError, RunError, sqlite3.Error),
            closing(sqlite3.connect(database)) as db,
        ):
            db.execute("VACUUM INTO ?", [str(copy)])
            Store(str(user_cache())).put(key, copy.read_bytes())


def _await_start(server: subprocess.Popen[bytes], api: str, log: IO[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not _answers(api):
        if server.poll() is not None or time.monotonic() > deadline:
            lines = log.read().decode(errors="replace").splitlines()
            cause = next((line for line in reversed(lines) if "Error" in line), "no answer")
            raise RunError(f"The Prefect server did not start ({cause}); --direct needs none.")
        time.sleep(0.1)


def _claim(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        raise InputError(f"Port {port} is in use; choose another with --port.") from error


def _answers(api: str) -> bool:
    with suppress(OSError), build_opener(ProxyHandler({})).open(f"{api}/health", timeout=10):
        return True
    return False


def _bypass_proxy() -> None:
    """A company's proxy cannot reach this machine's loopback."""
    others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = ",".join(filter(None, [others, _HOST]))


def _require(url: str) -> None:
    import httpx

    try:
        ask_api()
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError) as error:
        status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
        problem = "does not answer; start it"
        if status in REFUSED:
            problem = "refused the login; set PREFECT_API_AUTH_STRING (on Cloud, PREFECT_API_KEY)"
        elif status or isinstance(error, ValueError):
            problem = "does not answer as Prefect does; check the URL, which ends in /api"
        raise RunError(
            f"The Prefect API at {url} {problem}, unset PREFECT_API_URL, or add --direct."
        ) from error
