"""Cached stages, their Prefect tasks, and the Dask and Spark engines."""

import os
from pathlib import Path

from causal_core.home import home, writable

# Prefect reports usage unless told not to, and reads its settings when it is imported.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}.items():
    os.environ.setdefault(_name, _value)

# Prefect writes to its home. If that is read-only, the user's profiles are still read from it.
_default = home() / ".prefect"
_wanted = Path(os.environ.get("PREFECT_HOME") or _default).expanduser()
if (_stand_in := writable(_wanted)) != _wanted:
    os.environ["PREFECT_HOME"] = str(_stand_in)
    if os.access(_profiles := _wanted / "profiles.toml", os.R_OK):
        os.environ.setdefault("PREFECT_PROFILES_PATH", str(_profiles))
