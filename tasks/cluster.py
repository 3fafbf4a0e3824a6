"""What is assumed of a user's cluster, on Dask and Spark alike."""

import os
from contextlib import suppress

from causal_core.errors import InputError

# A cluster that grows with its backlog is given this many tasks at once, if its limit is unknown.
ELASTIC_SLOTS = 32
_WAIT_SECONDS = 120


def wait_seconds() -> float:
    """How long work may wait for a cluster that has no worker."""
    given = os.environ.get("GBCAUSAL_CLUSTER_WAIT") or _WAIT_SECONDS
    with suppress(ValueError):
        if 0 < (seconds := float(given)) < float("inf"):
            return seconds
    raise InputError(f"GBCAUSAL_CLUSTER_WAIT must be a number of seconds above 0, not {given!r}.")
