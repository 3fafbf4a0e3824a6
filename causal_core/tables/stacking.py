"""Telling the pieces of one table from different things that have the same columns."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.cadence import filled_share
from causal_core.tables.cells import is_nested
from causal_core.tables.frames import plain_frame
from causal_core.tables.names import find_name
from causal_core.tables.numbers import find_spellings, with_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.roles import names_something
from causal_core.tables.time_column import find_time
from causal_core.tables.time_names import kind_of
from causal_core.tables.times import as_instants, repeats

# More tables than this are taken to spell their times alike.
_MOST_READ_APART = 30


def stack(frames: Collection[pd.DataFrame]) -> pd.DataFrame:
    indexes = [frame.index for frame in frames]
    counted = all(isinstance(index, pd.RangeIndex) and index.name is None for index in indexes)
    return pd.concat(frames, ignore_index=counted)


def stacked_notes(titles: list[str], notes: list[list[Note]]) -> list[Note]:
    """Those of the first and the last piece stand for all."""
    text = f"{len(titles):,} tables, from {titles[0]} to {titles[-1]}, were read as one."
    return list(dict.fromkeys([Note("files", text)] * (len(titles) > 1) + notes[0] + notes[-1]))


def as_one_table(frames: list[pd.DataFrame], options: TableOptions) -> pd.DataFrame | None:
    """Tables with the same columns, stacked; None if they are different things at one time."""
    whole = stack(frames)
    if len(frames) == 1 or find_name(options.series or "", list(map(str, whole.columns))):
        return whole
    parts = _times_of_each(frames, whole, options)
    if parts is None:
        return whole
    if len({part.dtype.kind for part in parts}) > 1:
        return None
    spans = sorted((np.nanmin(part), np.nanmax(part), at) for at, part in enumerate(parts))
    reach = np.maximum.accumulate([last for _, last, _ in spans])
    early = sum((parts[at] <= end).sum() for (*_, at), end in zip(spans[1:], reach, strict=False))
    times, plain = np.concatenate(parts), plain_frame(whole)[0]
    labels = [n for n in plain if names_something(n) and 1 < plain[n].nunique() < len(plain) / 4]
    repeated = repeats(times, plain[labels])
    if labels and repeated.mean() < 0.01:
        return whole
    flat = [name for name in plain if not is_nested(plain[name])]
    copies = plain.duplicated(flat).to_numpy() if repeated.any() else repeated
    if copies.any() and copies.sum() >= 0.9 * repeated.sum():
        return whole[~copies]
    if early < max(0.1 * min(map(len, parts)), len(parts)):
        return whole
    # Rows that were dealt out among files leave holes in each, which the others fill.
    even = len(np.unique(np.diff(np.sort(times)))) == 1
    dealt = not repeated.any() and (even or max(map(filled_share, parts)) < 0.65)
    return whole if dealt else None


def _times_of_each(
    frames: list[pd.DataFrame], whole: pd.DataFrame, options: TableOptions
) -> list[np.ndarray] | None:
    """A short piece may not show its time, or how it is spelled, where all of them do."""
    with suppress(InputError):
        if len(frames) <= _MOST_READ_APART:
            return [_times(frame, options) for frame in frames]
    with suppress(InputError):
        return np.split(_times(whole, options), np.cumsum([len(frame) for frame in frames[:-1]]))
    return None


def _times(frame: pd.DataFrame, options: TableOptions) -> np.ndarray:
    frame, keys = plain_frame(frame)
    told = find_name(options.time or "", list(frame))
    frame = frame[[n for at, n in enumerate(frame) if at < 6 or kind_of(n) or n in told]]
    found = find_time(with_numbers(frame, find_spellings(frame, options)), keys, options)
    if found is None or (kind_of(found[0].column) == "row number" and found[0].is_plain):
        raise InputError("The table has no time.")
    return as_instants(*found)
