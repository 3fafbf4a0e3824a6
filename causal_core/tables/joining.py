"""Several tables as one: pieces of a table are stacked, and different series joined on time."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.cadence import DAY, name_step, show_time, working_weekdays
from causal_core.tables.frames import FILE, Noted, plain_frame
from causal_core.tables.labels import label_text
from causal_core.tables.layouts import value_notes
from causal_core.tables.names import find_name, match_name, unique_names
from causal_core.tables.options import TableOptions
from causal_core.tables.pieces import resampled
from causal_core.tables.resampling import Interval, advised_step
from causal_core.tables.stacking import as_one_table, stacked_notes
from causal_core.tables.survey import Survey, survey
from causal_core.tables.time_column import in_format
from causal_core.tables.times import TimeReading, as_instants
from causal_core.tables.unfolding import unfold

Combined = tuple[pd.DataFrame, TableOptions, list[Note]]
_SAYS_NOTHING = re.compile(r"x?\d+|value|unnamed: \d+", re.IGNORECASE)


def combine(tables: Mapping[str, Noted], options: TableOptions) -> Combined:
    """One frame from named ones, the options to `prepare` it with, and the notes on all of them."""
    alike: dict[frozenset[str], dict[str, pd.DataFrame]] = {}
    notes: dict[str, list[Note]] = {}
    for title in [title for title in tables if len(tables[title][0])] or tables:
        with _naming(title) if len(tables) > 1 else nullcontext():
            frame, said = unfold(tables[title][0], options)
        notes[title] = [*tables[title][1], *said]
        alike.setdefault(frozenset(map(str, frame.columns)), {})[title] = frame
    apart: dict[str, pd.DataFrame] = {}
    for group in alike.values():
        first, whole = next(iter(group)), as_one_table(list(group.values()), options)
        apart |= group if whole is None else {first: whole}
        if whole is not None:
            notes[first] = stacked_notes(list(group), [notes[title] for title in group])
            if copies := sum(map(len, group.values())) - len(whole):
                notes[first] += [Note("files", f"Rows that came twice were kept once: {copies:,}.")]
    if len(apart) == 1:
        return apart[first], options, notes[first]
    if options.series == FILE:
        raise InputError(
            "--series file needs files with the same columns; leave it out to join them."
        )
    return _join({t: apart[t] for t in tables if t in apart}, options, notes)


@contextmanager
def _naming(title: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{title}: {error}") from None


def _join(
    tables: dict[str, pd.DataFrame], options: TableOptions, said: dict[str, list[Note]]
) -> Combined:
    found = {title: _survey(title, frame, options) for title, frame in tables.items()}
    names = _names(found, options)
    found = {title: one for title, one in found.items() if title in dict(names.values())}
    interval, note = _slowest(found, options)
    frames, notes = {}, []
    for title, one in found.items():
        time = one.plan.roles.time
        if time and time.zoned and not time.local and interval.size >= DAY:
            one = _survey(title, tables[title], replace(options, resample="1day"))  # Local days.
        own = {old: new for new, (source, old) in names.items() if source == title}
        with _naming(title):
            frames[title], read = _on_steps(one, interval, own)
        for n in (*said[title], *read):
            about = tuple(own[name] for name in n.series if name in own)
            notes.append(replace(n, text=f"{title}: {n.text}", series=about))
    joined, shared = _shared_span(frames, interval)
    *_, run, when = unique_names([*names, one.plan.roles.run or "none", "time"])
    keys = [run, when] if one.plan.roles.run else [when]
    joined = joined[list(names)].rename_axis(keys).reset_index()
    series = run if run in keys else "none"
    final = TableOptions(when, series, tuple(names), missing=("none",), log=options.log)
    return joined, final, [replace(note, text=f"{note.text} {shared}".strip()), *notes]


def _survey(title: str, frame: pd.DataFrame, options: TableOptions) -> Survey:
    """An option that names a column holds for the tables that have it."""
    has = unique_names([*frame.columns, *frame.index.names])
    asked = [name for told in options.columns or () for name in (told, told.partition("[")[0])]
    columns = tuple(dict.fromkeys(name for told in asked for name in find_name(told, has)))
    own = replace(
        options,
        time=options.time if find_name(options.time or "", [*has, "none"]) else None,
        series=options.series if find_name(options.series or "", [*has, "none"]) else None,
        columns=columns or None,
        time_format=options.time_format if in_format(plain_frame(frame)[0], options) else None,
    )
    with _naming(title):
        found = survey(frame, own)
        if (long := found.plan.roles.long) and find_name(own.series or "", long[:1]):
            found = survey(frame, replace(own, columns=long[1:]))  # Its one series has runs.
        if found.times is None:
            raise InputError(
                "There is no time to join it on; name its time column with --time, or leave it out."
            )
    return found


def _names(found: dict[str, Survey], options: TableOptions) -> dict[str, tuple[str, str]]:
    """Each series' table and old name. One that clashes, or says nothing, takes the table's."""
    seen = Counter(name for one in found.values() for name in one.frame.columns)
    sources, names = [], []
    for title, one in found.items():
        own = [series.name for series in one.plan.series]
        others = one.frame.shape[1] - len(one.plan.roles.columns)
        alone = others == 1 or (len(own) == 1 and not one.plan.options.columns)
        for name in own:
            unclear = seen[name] > 1 or _SAYS_NOTHING.fullmatch(name)
            names.append(name if not unclear else title if alone else f"{name}[{title}]")
            sources.append((title, name))
    named = dict(zip(unique_names(names), sources, strict=True))
    if not options.columns:
        return named
    picked = []
    for told in options.columns:
        alike = [] if told in named else [new for new in named if find_name(told, named[new][1:])]
        picked += alike or [match_name(told, named, "--columns")]
    return {name: named[name] for name in picked}


def _slowest(found: dict[str, Survey], options: TableOptions) -> tuple[Interval, Note]:
    """The step at which the tables meet, in seconds if their times have a unit."""
    steps, kinds, zoned = {}, {}, {}
    for title, one in found.items():
        time = one.plan.roles.time
        assert time is not None and one.times is not None
        times = as_instants(time, one.times)
        kind = "dates" if times.dtype.kind == "M" else "durations" if time.seconds else "numbers"
        shared = TimeReading(time.name, "span") if time.seconds else time
        steps[title] = advised_step(times, shared)
        kinds[kind + " in runs" * bool(one.plan.roles.run)] = zoned[time.zoned] = title
    if len(kinds) > 1:
        held = list_names([f"{title} has {kind}" for kind, title in kinds.items()])
        raise InputError(f"The times cannot be matched: {held}; give all the same kind of time.")
    asked = [] if options.resample is None else [Interval.parse(options.resample, shared)]
    slowest = max([*asked, *steps.values()], key=lambda step: step.size)
    size = slowest.size
    if len(zoned) > 1 and size < DAY:
        raise InputError(
            f"The times of {zoned[True]} have a zone, and those of {zoned[False]} have none; "
            "give theirs with --time-zone (such as --time-zone UTC)."
        )
    step = name_step(size, 0.02).describe(1) if shared.seconds else f"{size:g}"
    text = f"Joined on time, at steps of {step}: {list_names(list(found))}."
    if faster := [title for title, own in steps.items() if own.size < 0.9 * size]:
        text += f" Averaged over each step, as the slowest sets the pace: {list_names(faster)}."
    if len({frozenset(one.frame.columns) for one in found.values()}) == 1 and kind != "dates":
        text += " If they are runs of one experiment, say so with --series file."
    return slowest, Note("joined", text)


def _on_steps(
    found: Survey, interval: Interval, names: dict[str, str]
) -> tuple[pd.DataFrame, list[Note]]:
    """A table's series under their new names, by run and by the start of each step."""
    plan, piece, scan = found.read()
    assert plan.roles.time is not None and piece.times is not None
    if not len(piece):
        raise InputError("The table has no rows with values.")
    piece = replace(piece, times=as_instants(plan.roles.time, piece.times))
    piece = resampled(piece, plan, interval)
    assert piece.times is not None
    index = pd.Index(piece.times)
    if piece.times.dtype.kind != "M" and plan.roles.time.seconds:
        index = pd.to_timedelta(index, "s").round("ns")
    if plan.roles.run:
        labels = list(map(label_text, piece.segments.labels.tolist()))
        index = pd.MultiIndex.from_arrays([np.repeat(labels, piece.segments.counts), index])
    frame = pd.DataFrame(piece.values.T, index, [series.name for series in plan.series])
    for series in plan.series:
        if series.levels:
            words = frame[series.name].map(dict(enumerate(series.levels)))
            frame[series.name] = words.astype("category")
    return frame[list(names)].rename(columns=names), [*plan.notes, *value_notes(plan, [scan])]


def _shared_span(frames: dict[str, pd.DataFrame], interval: Interval) -> tuple[pd.DataFrame, str]:
    """The span that all tables cover, or nine in ten of many, and a sentence on what that drops."""
    times = {title: frame.index.get_level_values(-1) for title, frame in frames.items()}
    late = sorted(times, key=lambda title: times[title].min())[-1 - len(times) // 10]
    early = sorted(times, key=lambda title: times[title].max())[len(times) // 10]
    start, end = times[late].min(), times[early].max()
    if start >= end:
        raise InputError(
            f"The tables share no time: {early} ends at {show_time(end)}, and {late} starts at "
            f"{show_time(start)}; leave one out, or give pieces of one table the same columns."
        )
    joined = pd.concat(frames.values(), axis=1, sort=True)
    index = joined.index.get_level_values(-1)
    kept = (index >= start) & (index <= end)
    limits = [f"before {late} starts"] * bool(index.min() < start)
    limits += [f"after {early} ends"] * bool(index.max() > end)
    if interval.size == DAY and index.dtype.kind == "M":
        weekdays = np.all([working_weekdays(own.to_numpy()) for own in times.values()], axis=0)
        limits += ["on weekdays that one of them lacks"] * (not weekdays[index.day_of_week].all())
        kept &= weekdays[index.day_of_week]
    return joined[kept], f"Left out: {(~kept).sum():,} steps {list_names(limits)}." * bool(limits)
