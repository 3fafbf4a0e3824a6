"""Why a table's rows start over: runs that no column marks, or clocks that go back."""

from dataclasses import replace
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from scipy.special import gammaincc

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.cadence import show_time
from causal_core.tables.frames import first_moves
from causal_core.tables.labels import could_label
from causal_core.tables.options import TableOptions
from causal_core.tables.resampling import advised_step
from causal_core.tables.times import TimeReading, in_zone, repeats

# The name of the column that is made for such runs.
RUN = "(run)"
_SHORTEST_RUN = _FEWEST_RUNS = 5


def unmarked_runs(free: pd.DataFrame, times: np.ndarray | None) -> tuple[np.ndarray, str] | None:
    """Each row's run and a sentence on them, from the times, or else from the ``free`` columns."""
    if times is None:
        if not (length := _run_length(free)):
            return None
        return np.arange(len(free)) // length, (
            f"The series jump together every {length:,} rows, as stacked subjects or trials do, so "
            "each such block was taken as a run; --series none reads them as one."
        )
    if (repeated := repeats(times, free[[]]).mean()) < 0.25 or _explaining(free, times, []):
        return None
    if repeats(times, free).mean() > 0.9 * repeated:
        return None  # The same readings again are no further run.
    known = pd.Series(times).ffill().bfill().to_numpy()
    back = min(known[1:] < known[:-1], known[1:] > known[:-1], key=np.sum)
    runs = np.r_[0, np.cumsum(back)]
    if not runs[-1] or len(runs) < _SHORTEST_RUN * (runs[-1] + 1):
        return None
    return runs, "The time starts again, and each stretch of it was taken as a run."


def _run_length(frame: pd.DataFrame) -> int:
    """The length of equal blocks between which two or more series jump, both up and down."""
    moves = first_moves(frame.iloc[:, :20], 10_000)[1]
    lengths = np.arange(_SHORTEST_RUN, (len(moves) + 1) // _FEWEST_RUNS + 1)
    # With no blocks, these scores are exponential, and their sum at any rows is gamma.
    ranks = pd.DataFrame(np.abs(moves)).rank().to_numpy()
    scores = np.nan_to_num(-np.log1p(-ranks / ((~np.isnan(moves)).sum(axis=0) + 1)), nan=1.0)
    ends = {int(n): slice(n - 1, None, n) for n in lengths[len(frame) % lengths == 0]}
    chances = {n: gammaincc(len(scores[at]), scores[at].sum(axis=0)) for n, at in ends.items()}
    if not (length := min(chances, key=lambda n: np.log(chances[n] + 1e-300).sum(), default=0)):
        return 0
    both_ways = np.abs((moves[ends[length]] > 0).mean(axis=0) - 0.5) < 0.35
    return length if (both_ways & (chances[length] < 1e-5)).sum() > 1 else 0


def _explaining(free: pd.DataFrame, times: np.ndarray, groups: list[str]) -> str | None:
    """A column of a few labels, for each of which the times come once."""
    most = 2 * len(times) / len(np.unique(times))
    labels = (n for n in free if n not in groups and could_label(free[n]))
    few = (name for name in labels if free[name].nunique() <= most)
    return next((name for name in few if not repeats(times, free[[*groups, name]]).any()), None)


def with_zone(
    frame: pd.DataFrame,
    time: TimeReading,
    times: np.ndarray,
    free: list[str],
    options: TableOptions,
) -> tuple[TimeReading, list[Note]]:
    """Unless rows are to be averaged, times may repeat only in the hour when the clocks go back."""
    groups = frame[list(time.groups)]
    on_the_wall = times.dtype.kind == "M" and not (time.zoned or time.local)
    if on_the_wall and options.time_zone:
        note = Note(
            "time-zone", f"The times were read as {options.time_zone}, and are given in UTC."
        )
        return replace(time, zone=options.time_zone, zoned=True), [note]
    if options.resample is not None or not (repeated := repeats(times, groups)).any():
        return time, []
    first = times[repeated].min()
    for zone in _zones_repeating(first) if on_the_wall and repeated.mean() < 0.1 else ():
        zoned = in_zone(times, groups, zone)
        if (np.isnan(zoned) == np.isnan(times)).all() and not repeats(zoned, groups).any():
            text = f"The hour at {show_time(first)} repeats, as when clocks go back."
            return replace(time, zone=zone), [Note("clock-change", text)]
    if repeated.mean() > 0.1 and (name := _explaining(frame[[*groups, *free]], times, [*groups])):
        raise InputError(
            f"The times in {time.name!r} repeat, once for each {name!r}; make each a run with "
            f"--series {name!r}."
        )
    raise repeated_time(time, times, first)


def _zones_repeating(time: np.datetime64) -> list[str]:
    wall = pd.Timestamp(time).floor("s").to_pydatetime()
    zones = map(ZoneInfo, sorted(available_timezones()))
    return [
        zone.key for zone in zones if zone.utcoffset(wall) != zone.utcoffset(wall.replace(fold=1))
    ]


def repeated_time(time: TimeReading, times: np.ndarray, first: np.generic) -> InputError:
    advice = advised_step(times, time).advice
    return InputError(
        f"The time {show_time(first)} is repeated in {time.name!r}; remove the extra rows, average "
        f"them with {advice}, or name the column that tells runs apart with --series."
    )
