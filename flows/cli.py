"""The ``gbcausal`` command. Each module of ``commands`` gives a subcommand, as ``command``."""

import io
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from causal_core.data.errors import RunError
from causal_core.errors import InputError
from causal_core.flows import commands

_BAD_INPUT = 2
_FAILED = 1


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name.replace("_", "-"))(command)
    return app


def main() -> None:
    # Prefect's log goes to the run's page; the terminal has the progress bars.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(prog_name="gbcausal")
    except (InputError, RunError) as error:
        _fail(error, _BAD_INPUT if isinstance(error, InputError) else _FAILED)
    except MemoryError:
        _fail(RunError("Memory ran out; use fewer --workers, --columns or lags."), _FAILED)


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Find which time series drives which.

    With no command, run the whole pipeline on a synthetic system and score the result.
    """
    if version:
        from importlib import metadata

        print(f"gbcausal {metadata.version('gbcausal')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from causal_core.flows.printing import print_outcome
        from causal_core.flows.server import prefect_api

        with prefect_api():
            from causal_core.flows.discover import demo

            print_outcome(demo())


def _fail(error: Exception, status: int) -> NoReturn:
    from causal_core.flows.printing import printable

    if os.environ.get("GBCAUSAL_DEBUG"):
        raise error
    print(f"Error: {printable(str(error))}", file=sys.stderr)
    sys.exit(status)
