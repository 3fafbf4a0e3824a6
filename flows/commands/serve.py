"""``gbcausal serve``."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from causal_core.data.errors import RunError
from causal_core.errors import InputError
from causal_core.flows import options
from causal_core.flows.commands.discover import parse_job
from causal_core.flows.withheld import withhold
from causal_core.redaction import without_secrets

if TYPE_CHECKING:
    from causal_core.flows.server import Api

_HOUR = 3600.0
_UNITS = {"s": 1, "min": 60, "m": 60, "h": 3600, "d": 86400}


def command(
    port: Annotated[int, Option(min=0, max=65535, help="The port of the UI, on 127.0.0.1.")] = 4200,
    watch: Annotated[
        str | None, Option(metavar="FILE", help="A file, folder or URL to follow on a schedule.")
    ] = None,
    out: options.Out = options.OUT,
    every: Annotated[
        str | None, Option(metavar="TIME", help="How often to look: 30s, 15min, 1h (default), 1d.")
    ] = None,
    cron: Annotated[str | None, Option(help="When to look, in UTC, in place of --every.")] = None,
    discover_options: Annotated[
        list[str] | None,
        Argument(metavar="[-- OPTIONS]", help="Options of discover, for the watched file."),
    ] = None,
) -> None:
    """Start the Prefect server, its UI and the deployments. Ctrl-C stops them all."""
    if watch is None and (every or cron or discover_options):
        raise InputError("A schedule needs something to follow; give --watch FILE.")
    timetable: dict[str, Any] = {}
    secrets: dict[str, str] = {}
    if watch is not None:
        timetable = _times(every, cron)
        parameters = _parameters([watch, "--out", out, *(discover_options or ())])
        timetable["parameters"], secrets = withhold(parameters)

    import msgspec

    from causal_core.flows import serving
    from causal_core.flows.server import prefect_api
    from causal_core.flows.tether import tethered

    plan = msgspec.json.encode(timetable).decode()
    runner = [sys.executable, "-P", "-m", "causal_core.flows.deployments", plan]
    with prefect_api(port) as api:
        serving.take_over(own_server=api.login is not None)
        with tethered(runner, api.environment | secrets) as process:
            while process.poll() is None and not serving.is_ready():
                time.sleep(0.3)
            try:
                if process.poll() is None:
                    if watch is not None:
                        serving.look_now()
                    _announce(api)
                process.wait()
            except KeyboardInterrupt:
                print("\nStopping.", file=sys.stderr)
                return
    raise RunError("The deployments stopped by themselves; the lines above say why.")


def _announce(api: "Api") -> None:
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    ui = (api.login is None and settings.ui_url) or api.url.removesuffix("/api")
    print(f"Serving at {without_secrets(ui)}/deployments")
    if api.login:
        chosen = settings.server.api.auth_string
        print(f"Password: {'your PREFECT_SERVER_API_AUTH_STRING' if chosen else api.login}")
    sys.stdout.flush()
    print("Ctrl-C stops everything.", file=sys.stderr)


def _times(every: str | None, cron: str | None) -> dict[str, Any]:
    if cron is None:
        return {"interval": _seconds(every) if every else _HOUR}
    if every:
        raise InputError("Give --every or --cron, not both.")
    from prefect.schedules import Cron

    try:
        Cron(cron)
    except ValueError as error:
        raise InputError(f"{cron!r} is not a cron line; '0 6 * * *' is every day at 6.") from error
    return {"cron": cron}


def _seconds(text: str) -> float:
    number = text.lower().rstrip("".join(_UNITS))
    unit = _UNITS.get(text.lower().removeprefix(number) or "s", 0)
    if not number.strip().replace(".", "", 1).isdecimal() or float(number) * unit < 1:
        raise InputError(f"--every takes a time such as 30s, 15min, 1h or 1d, not {text!r}.")
    return float(number) * unit


def _parameters(arguments: list[str]) -> dict[str, Any]:
    """The watch's parameters, read and checked as ``discover`` would."""
    from causal_core.flows.pipeline import check_job

    job = parse_job(arguments)
    check_job(job)
    return {name: value for name, value in vars(job).items() if name != "level_one"}
