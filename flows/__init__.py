"""Prefect flows and the command line."""

import causal_core.tasks  # noqa: F401  Turns Prefect's telemetry off before any flow imports it.
