"""A long table, with one series' value in each row, as a wide one."""

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.notes import Note, list_names
from causal_core.tables.frames import INDEX, as_text, bad_cell, is_number
from causal_core.tables.labels import label_texts, surely_more_levels
from causal_core.tables.limits import MOST_SERIES, too_wide
from causal_core.tables.names import name_matcher, natural_key, unique_names
from causal_core.tables.numbers import Spelling, find_spellings, read_numbers
from causal_core.tables.options import TableOptions
from causal_core.tables.resampling import advised_step
from causal_core.tables.roles import Roles

_MOST_CELLS = 250_000_000


def widen(
    frame: pd.DataFrame, times: np.ndarray | None, roles: Roles, options: TableOptions
) -> tuple[pd.DataFrame, np.ndarray | None, Note]:
    """A column for each name, and the wide rows' times. With no time, a name's values count off."""
    assert roles.long is not None
    name, value = roles.long
    if not options.columns and surely_more_levels(frame[name], MOST_SERIES):
        raise too_wide(frame[name].nunique())
    labels = label_texts(frame[name])
    if (nameless := (labels == "") & (as_text(frame[value]) != "")).any():
        raise bad_cell(frame[name], nameless.to_numpy(), "so its value belongs to no series")
    keys = pd.DataFrame({"time": 0 if times is None else times}, index=frame.index)
    keys["run"] = frame[roles.run] if roles.run else 0
    keys["turn"] = keys.groupby([labels, "run", "time"], dropna=False, sort=False).cumcount()
    row = keys.groupby(list(keys), dropna=False, sort=False).ngroup().to_numpy()
    firsts = np.unique(row, return_index=True)[1]
    found = _picked(labels, roles, options)
    if options.resample is None and len(firsts) > 0.9 * len(frame):
        advice = "--resample"
        if roles.time and times is not None:
            own = (times[labels == label] for label in list(found.values())[:20])
            steps = (advised_step(some, roles.time) for some in own)
            advice = max(steps, key=lambda step: step.size).advice
        raise InputError(
            f"Each {name!r} has its {value!r} at times of its own; bring them to shared steps with "
            f"{advice}, or keep the two columns as series with --columns {name},{value}."
        )
    if len(found) * len(firsts) > _MOST_CELLS:
        raise InputError(
            f"The long table would spread to {len(found):,} series of {len(firsts):,} rows, more "
            f"than the limit of {_MOST_CELLS:,} values; keep fewer names, or save it in wide form."
        )
    wide = {roles.run: frame[roles.run].iloc[firsts].reset_index(drop=True)} if roles.run else {}
    used = np.flatnonzero(labels.isin(found.values()))
    places = pd.Series(used).groupby(labels.array[used]).indices
    for title, label in found.items():
        own = used[places[label]]
        cells = _typed(frame[value].iloc[own], options)
        wide[title] = cells.set_axis(row[own]).reindex(range(len(firsts)))
    text = f"The table is in long format: each {name!r} became a series of its {value!r}."
    if unused := [other for other in frame if other not in (*roles.columns, name, value, INDEX)]:
        text += f" Not used: {list_names(unused)}."
    return pd.DataFrame(wide), None if times is None else times[firsts], Note("long-format", text)


def _picked(labels: pd.Series, roles: Roles, options: TableOptions) -> dict[str, str]:
    """The labels that are to be series, by their titles."""
    found = [label for label in labels.unique().tolist() if label]
    titles = unique_names([*roles.columns, *found])
    titled = dict(zip(titles[len(roles.columns) :], found, strict=True))
    picked = list(map(name_matcher(titles, "--columns"), options.columns or ())) or list(titled)
    picked = [title for title in dict.fromkeys(picked) if title in titled]
    if len(picked) > MOST_SERIES:
        raise too_wide(len(picked))
    return {title: titled[title] for title in sorted(picked, key=lambda t: natural_key(titled[t]))}


def _typed(cells: pd.Series, options: TableOptions) -> pd.Series:
    """One name's values may be numbers while another's are categories."""
    if is_number(cells):
        return cells
    spelling: Spelling | None = find_spellings(cells.to_frame(), options).columns.get(
        str(cells.name)
    )
    return cells if spelling is None else read_numbers(cells, spelling)
