"""Which columns are not series: the time, the run of a panel, and a long table's names."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.bookkeeping import is_bookkeeping
from causal_core.tables.cadence import DAY
from causal_core.tables.frames import INDEX, is_number
from causal_core.tables.labels import could_label
from causal_core.tables.names import find_name, is_unnamed, match_name, switched_off, words
from causal_core.tables.numbers import Spellings
from causal_core.tables.options import TableOptions
from causal_core.tables.repeats import RUN, unmarked_runs, with_zone
from causal_core.tables.resampling import Interval
from causal_core.tables.time_column import find_time, in_format
from causal_core.tables.times import TimeReading, repeats

_NUMBERED = r"( ?(id|no|nr|num|number|name|code|index))?"
_SURE_RUN = re.compile(rf"(series|subject|participant|patient|individual|entity|unique){_NUMBERED}")
_LIKELY_RUN = re.compile(
    r"(run|trial|replicate|rep|session|episode|experiment|trajectory|realization|simulation|sim|"
    rf"sequence|batch|panel|group|unit|person|user|animal|subj|case|site|station|id){_NUMBERED}|"
    r"\w+ id"
)
_NAMES = re.compile(
    rf"(name|variable|var|series|sensor|parameter|metric|indicator|measure|key|tag|signal|channel|"
    rf"field|element|feature){_NUMBERED}"
)
_VALUES = re.compile(r"(obs |observed )?(value|values|val|reading|result|wert|valeur|valor)")


@dataclass(frozen=True)
class Roles:
    """``long`` holds the columns of names and of values, if each row gives one series' value."""

    time: TimeReading | None = None
    run: str | None = None
    long: tuple[str, str] | None = None
    notes: tuple[Note, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [*(self.time.columns if self.time else ()), *([self.run] if self.run else ())]


def find_roles(
    frame: pd.DataFrame, keys: tuple[str, ...], spellings: Spellings, options: TableOptions
) -> tuple[pd.DataFrame, Roles, np.ndarray | None]:
    """The frame with any runs that no column marked, the roles, and each row's time.

    ``keys`` are the columns that were the frame's index.
    """
    names = frame.columns.tolist()
    if options.time_format and not in_format(frame, options):
        raise InputError(f"--time-format {options.time_format!r} fits no column's whole cells.")
    time, times = find_time(frame, keys, options) or (None, None)
    roles = Roles(time)
    if options.series is not None and not switched_off(options.series, names):
        roles = replace(roles, run=match_name(options.series, names, "--series"))
        if time and roles.run in time.columns:
            raise InputError(f"Column {roles.run!r} cannot be both the time and --series.")
    long = _with_long(frame, roles, times, spellings)
    if not (long.long and any(find_name(name, long.long[1:]) for name in options.columns or ())):
        roles = long
    if options.series is None:
        roles = _with_run(frame, roles, times, keys, options)
    groups = [*([roles.run] if roles.run else ()), *(roles.long or ())[:1]]
    free = [] if roles.run else _free(frame, roles)
    if options.series is None and not groups and (found := unmarked_runs(frame[free], times)):
        frame, groups = frame.assign(**{RUN: found[0]}), [RUN]
        roles = replace(roles, run=RUN, notes=(Note("found-runs", found[1], level="warning"),))
    if time is None or times is None:
        return frame, roles, None
    if options.resample is not None and Interval.parse(options.resample, time).size >= DAY:
        time = replace(time, local=True)
        return frame, replace(roles, time=time), time.read(frame)
    time, notes = with_zone(frame, replace(time, groups=tuple(groups)), times, free, options)
    roles = replace(roles, time=time, notes=(*roles.notes, *notes))
    return frame, roles, time.read(frame) if time.zone else times


def _free(frame: pd.DataFrame, roles: Roles) -> list[str]:
    taken = {*roles.columns, *(roles.long or ())}
    return [name for name in frame.columns.tolist() if name not in taken]


def _with_long(
    frame: pd.DataFrame, roles: Roles, times: np.ndarray | None, spellings: Spellings
) -> Roles:
    """Long format shows in its column names, or in one column of numbers at repeated times."""
    free = _free(frame, roles)
    values = [name for name in free if _VALUES.fullmatch(words(name))]
    if len(values) != 1 and (len(free) > 6 or times is None):
        return roles
    run = [roles.run] if roles.run else []
    stacked = times is not None and repeats(times, frame[run]).mean() >= 0.25
    if not (values or stacked or run):
        return roles
    free = [name for name in free if not _numbers_rows_or_time(frame[name])]
    if times is not None and stacked:
        free = _without_descriptions(frame, free, times, run)
    numbers = [name for name in free if is_number(frame[name]) or name in spellings.columns]
    measured = [name for name in numbers if not names_something(name)]
    if len(values) != 1 and len(measured) != 1:
        return roles
    value = values[0] if len(values) == 1 else measured[0]
    labels = [name for name in free if name != value and could_label(frame[name])]
    named = [name for name in labels if names_series(name)]
    named.sort(key=lambda name: bool(_SURE_RUN.fullmatch(words(name))))
    if named and values and _stacks_series(frame[named[0]], times, alone=len(measured) <= 1):
        return replace(roles, long=(named[0], value))
    if times is None or measured != [value]:
        return roles
    if stacked:
        labels.sort(key=lambda name: (name not in named, names_run(name)))
        alone = [name for name in labels if not repeats(times, frame[[*run, name]]).any()]
        panel = len(labels) > 1 and alone and names_run(alone[0])
        if labels and not panel:
            return replace(roles, long=((alone or labels)[0], value))
    elif roles.run and free == [value]:
        return replace(roles, run=None, long=(roles.run, value))
    return roles


def _numbers_rows_or_time(column: pd.Series) -> bool:
    name = str(column.name)
    return (is_number(column) and (name == INDEX or is_unnamed(name))) or is_bookkeeping(column)


def _without_descriptions(
    frame: pd.DataFrame, free: list[str], times: np.ndarray, run: list[str]
) -> list[str]:
    """Without the columns that only describe the label that tells rows of one time apart."""
    labels = [name for name in free if could_label(frame[name])]
    labels.sort(key=lambda name: (not names_series(name), is_number(frame[name])))
    key = next((name for name in labels if not repeats(times, frame[[*run, name]]).any()), None)
    return [name for name in free if key is None or name == key or not _describes(frame, name, key)]


def _describes(frame: pd.DataFrame, name: str, key: str) -> bool:
    """Whether a column has one value for each ``key``, like a sensor's unit or position."""
    return bool(frame.groupby(key, sort=False)[name].nunique().max() <= 1)


def _stacks_series(names: pd.Series, times: np.ndarray | None, alone: bool) -> bool:
    """Whether columns called name and value are what they say; ``alone`` if no other is numeric."""
    if times is None:
        return alone and names.value_counts().nunique() == 1
    return alone or (not is_number(names) and len(np.unique(times)) < 0.75 * len(times))


def names_run(name: str) -> bool:
    return bool(_SURE_RUN.fullmatch(words(name)) or _LIKELY_RUN.fullmatch(words(name)))


def names_series(name: str) -> bool:
    return bool(_NAMES.fullmatch(words(name)))


def names_something(name: str) -> bool:
    return names_run(name) or names_series(name)


def _with_run(
    frame: pd.DataFrame,
    roles: Roles,
    times: np.ndarray | None,
    keys: tuple[str, ...],
    options: TableOptions,
) -> Roles:
    """Take a column as the run where reading it as a series would join one run to the next."""
    free = dict.fromkeys(_free(frame, roles))
    named = [name for name in free if name in keys or names_run(name)]
    named.sort(key=lambda name: name not in keys and not _SURE_RUN.fullmatch(words(name)))
    if times is None and not roles.long:
        first, second = frame.iloc[:2].to_numpy()[[0, -1]].tolist()
        pairs = zip(frame.columns.tolist(), first, second, strict=True)
        named += [name for name, one, two in pairs if name in free and str(one) == str(two)]
    asked = {words(name) for name in options.columns or ()}
    for name in named:
        if words(name) not in asked and _tells_runs(frame, name, roles, times, keys):
            undone = times is None or not repeats(times, frame[[]]).any()
            text = f"Column {name!r} was taken to tell runs apart"
            text += "; --series none makes it a series." if undone else "."
            sure = name in keys or names_run(name)
            note = Note("found-runs", text, level="info" if sure else "warning")
            return replace(roles, run=name, notes=(note,))
    return roles


def _tells_runs(
    frame: pd.DataFrame, name: str, roles: Roles, times: np.ndarray | None, keys: tuple[str, ...]
) -> bool:
    if not could_label(frame[name]):
        return False
    others = list(roles.long or ())[:1]
    # Frames stacked with their own row numbers have an index that repeats, but marks no runs.
    stacked = keys == (INDEX,) == (name,)
    if times is not None and (repeated := repeats(times, frame[others]).mean()) > 0.01:
        return not stacked and bool(repeats(times, frame[[name, *others]]).mean() < repeated / 10)
    if others and _describes(frame, name, others[0]):
        return False
    if _SURE_RUN.fullmatch(words(name)):
        return True
    codes, labels = pd.factorize(frame[name])
    codes = codes[codes >= 0]
    in_blocks = bool((np.diff(codes) >= 0).all())
    if name in keys or names_run(name):
        in_turn = (codes[len(labels) :] == codes[: -len(labels)]).mean() > 0.99
        return in_blocks or (times is None and not stacked and bool(in_turn))
    if len(codes) < len(frame):
        return False
    lengths = np.bincount(codes)
    alike = np.count_nonzero(lengths == lengths.max()) >= max(len(labels) - 2, 3)
    return in_blocks and bool(alike or (len(labels) >= 3 and not is_number(frame[name])))
