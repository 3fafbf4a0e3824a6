"""Telling the user how a run is going: on standard error, and in a flow on its page too."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import cache
from typing import Any

from causal_core.data.errors import RunError

Show = Callable[[float], Any]

_POLL_SECONDS = 1.0
_LINE_SECONDS = 10.0


def in_flow() -> bool:
    """Whether the caller is part of a Prefect flow run."""
    context = sys.modules.get("prefect.context")
    return context is not None and context.FlowRunContext.get() is not None


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
    if in_flow():
        from prefect import get_run_logger

        get_run_logger().info("%s", text)


@contextmanager
def progress(
    label: str, total: float | None = None, count: Callable[[], float] | None = None
) -> Iterator[Show]:
    """A bar, or a spinner if there is no ``total``.

    Call what it yields with the amount done, or give ``count``, which is asked once a second.
    """
    with ExitStack() as stack:
        shows = [stack.enter_context((_bar if sys.stderr.isatty() else _lines)(label, total))]
        if total and in_flow():
            shows.append(_artifact(label, total))

        def show(done: float) -> None:
            for each in shows:
                each(done)

        with _polling(count, show):
            yield show
        if total:
            show(total)


@contextmanager
def _polling(count: Callable[[], float] | None, show: Show) -> Iterator[None]:
    stop = threading.Event()

    def poll() -> None:
        while count and not stop.wait(_POLL_SECONDS):
            # The stage itself reports a store that fails.
            with suppress(RunError):
                show(count())

    thread = threading.Thread(target=copy_context().run, args=[poll], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@cache
def _console() -> Any:
    """Bars that share a console can be shown one inside another."""
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def _bar(label: str, total: float | None) -> Iterator[Show]:
    from rich import progress as rich

    title = rich.TextColumn("{task.description:<24}", markup=False)
    amount = [rich.BarColumn(), rich.MofNCompleteColumn()] if total else []
    columns = [rich.SpinnerColumn(finished_text="✓"), title, *amount, rich.TimeElapsedColumn()]
    with rich.Progress(*columns, console=_console(), redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
        bar.update(task, total=total or 1, completed=total or 1)


@contextmanager
def _lines(label: str, total: float | None) -> Iterator[Show]:
    """For a log file: a line at the start, and now and then another."""
    print(f"{label}{f' ({total:,.0f})' if total else ''}...", file=sys.stderr, flush=True)
    last = time.monotonic()

    def show(done: float) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_SECONDS:
            last = time.monotonic()
            print(f"{label}: {done:,.0f} of {total:,.0f}", file=sys.stderr, flush=True)

    yield show


def _artifact(label: str, total: float) -> Show:
    from prefect.artifacts import create_progress_artifact, update_progress_artifact

    artifact: Any = create_progress_artifact(0.0, description=label)
    shown = 0

    def show(done: float) -> None:
        nonlocal shown
        if (percent := int(100 * done / total)) != shown:
            shown = percent
            update_progress_artifact(artifact, percent, description=label)

    return show
