"""Fixtures for every test: a private cache and Prefect home, the command, and one live server."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

import causal_core.tasks  # noqa: F401  Turns Prefect's telemetry off.

_HOME = tempfile.mkdtemp(prefix="gbcausal-tests-")
_SETTINGS = (
    "GBCAUSAL_SCHEDULER",
    "GBCAUSAL_MASTER",
    "GBCAUSAL_CACHE_SIZE",
    "GBCAUSAL_CLUSTER_WAIT",
)
# No test may reach the user's own servers, clusters or cloud account.
for _name in [*os.environ]:
    ours = _name.startswith(
        ("PREFECT_API_", "PREFECT_SERVER_API_", "PREFECT_PROFILE", "AWS_", "FSSPEC_")
    )
    if ours or _name in _SETTINGS:
        del os.environ[_name]
os.environ |= {
    "PREFECT_HOME": f"{_HOME}/prefect",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def pytest_unconfigure():
    shutil.rmtree(_HOME, ignore_errors=True)


@pytest.fixture(autouse=True)
def _private_cache(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", f"{_HOME}/cache")
    monkeypatch.setenv("GBCAUSAL_CACHE", f"{_HOME}/cache/{os.urandom(8).hex()}")


@pytest.fixture(scope="session")
def _live_api():
    from causal_core.flows.server import start_server

    with start_server(port=0) as api:
        yield api


@pytest.fixture
def prefect_server(_live_api, monkeypatch):
    """The URL of a live API with a login, which this process and its children report to."""
    for name, value in _live_api.environment.items():
        monkeypatch.setenv(name, value)
    with _live_api.in_use():
        yield _live_api.url


@pytest.fixture
def gbcausal(tmp_path):
    """Run the command in ``tmp_path``; ``check=False`` lets it fail."""

    def run(*args, check=True, **options):
        command = [sys.executable, "-m", "causal_core.flows.run", *map(str, args)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    return run
