"""What `explain` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_core.notes import Note

_MOST_PRINTED = 10


@dataclass(frozen=True)
class Cause:
    """One series. ``start`` is a position in the explanation's ``times``, if it did anything.

    ``broke`` says that its own equation broke. ``path`` leads from it to the alarm, if one does.
    ``values`` and ``expected`` have a place for each of the ``times``; for a category they tell
    whether the series is at that ``level``.
    """

    series: str
    score: float
    start: int | None
    reason: str
    broke: bool
    path: tuple[str, ...]
    values: np.ndarray
    expected: np.ndarray
    level: str | None = None


@dataclass(frozen=True, repr=False)
class Explanation:
    """The series, likeliest root cause first; none, if no incident was found.

    ``times`` covers the last normal rows and then, from position ``first``, the incident.
    """

    ranked: tuple[Cause, ...]
    times: np.ndarray
    first: int
    target: str | None = None
    notes: tuple[Note, ...] = ()

    @property
    def causes(self) -> pd.DataFrame:
        """A row a series: ``series``, ``score``, ``start``, ``reason`` and ``path``."""
        rows = [(one.series, one.score, one.reason, " -> ".join(one.path)) for one in self.ranked]
        table = pd.DataFrame(rows, columns=["series", "score", "reason", "path"])
        starts = [-1 if one.start is None else one.start for one in self.ranked]
        times = pd.Series(
            self.times, dtype="Int64" if self.times.dtype.kind in "iu" else None
        ).array
        table.insert(2, "start", times.take(starts, allow_fill=True))
        return table

    @property
    def headline(self) -> str:
        if not self.ranked:
            return "No incident was found"
        if not any(one.broke for one in self.ranked):
            return "No series clearly broke from its normal behaviour"
        return f"The likeliest root cause is {self.ranked[0].series}"

    @property
    def involved(self) -> list[Cause]:
        """The series that broke or moved."""
        return [one for one in self.ranked if one.start is not None]

    def when(self, position: int | None) -> str:
        if position is None:
            return ""
        time: Any = self.times[position]
        if self.times.dtype.kind == "M":
            daily = (self.times == self.times.astype("datetime64[D]")).all()
            return str(pd.Timestamp(time).date() if daily else pd.Timestamp(time))
        return f"{time:.12g}" if self.times.dtype.kind == "f" else str(time)

    def __repr__(self) -> str:
        lines = [f"{self.headline}."]
        if self.ranked:
            lines.append(f"The incident runs from {self.when(self.first)} to {self.when(-1)}.")
        for one in self.involved[:_MOST_PRINTED]:
            lines += ["", f"{one.score:4.0%}  {one.series}, from {self.when(one.start)}"]
            lines.append(f"      {one.reason}")
            if one.broke and len(one.path) > 1:
                lines.append(f"      Path to the alarm: {' -> '.join(one.path)}")
        if (more := len(self.involved) - _MOST_PRINTED) > 0:
            lines += ["", f"{more:,} more series broke or moved."]
        warnings = [f"Warning: {note.text}" for note in self.notes if note.level == "warning"]
        return "\n".join([*lines, *[""] * bool(warnings), *warnings])
