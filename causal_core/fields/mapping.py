"""A map of where an index acts: every cell tested, and false discoveries controlled over all."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_core.correction import false_discovery_rates
from causal_core.errors import InputError
from causal_core.fields.cell_tests import CellTests
from causal_core.fields.design import Indices
from causal_core.fields.field import Field, Scan, per_cell
from causal_core.fields.finding import Contents, check_size, is_picked
from causal_core.fields.grid import Grid
from causal_core.fields.options import MapSettings
from causal_core.notes import Note, list_names
from causal_core.tables.options import TableOptions
from causal_core.tables.rows import TimeStep

_MEANINGS = {
    "strength": "share of the cell's unexplained variance that the index explains",
    "lag": "delay of the strongest effect, in steps",
    "sign": "1 if the index raises the cell, -1 if it lowers it, 0 if the curve does both",
    "q_value": "false discovery rate at which the cell would be shown",
    "p_value": "chance of such evidence where the index has no effect",
}
# If this share of the cells shown have the longest lag tested, longer ones may matter.
_CROWDED = 0.3


@dataclass(frozen=True, eq=False)
class EffectMap:
    """``values`` holds each of `_MEANINGS` for every cell, and NaN where it cannot be tested."""

    field: str
    cause: str
    given: tuple[str, ...]
    grid: Grid
    layered: tuple[str, ...]
    values: dict[str, np.ndarray]
    settings: MapSettings
    lags: tuple[int, ...]
    n_rows: int
    step: TimeStep | None
    notes: tuple[Note, ...]

    @property
    def tested(self) -> np.ndarray:
        return ~np.isnan(self.values["q_value"])

    @property
    def shown(self) -> np.ndarray:
        return self.values["q_value"] <= self.settings.alpha

    @property
    def headline(self) -> str:
        if not self.shown.any():
            return f"{self.cause} was not shown to act on any cell of {self.field}"
        verb = "is linked to" if self.settings.same_time else "acts on"
        counts = f"{self.shown.sum():,} of {self.tested.sum():,}"
        return f"{self.cause} {verb} {counts} cells of {self.field}"

    @property
    def scope(self) -> str:
        allowed = "each cell's own past, trend and seasons"
        allowed += f" and for {list_names(self.given)}" * bool(self.given)
        when = f" where {list_names(self.settings.when)}" * bool(self.settings.when)
        step = f" of {self.step.describe(1)}" if self.step else ""
        return (
            f"Lags {self.lags[0]} to {self.lags[-1]} were tested on {self.n_rows:,} steps{step}"
            f"{when}, allowing for {allowed}, at a false discovery rate of {self.settings.alpha:g}."
        )

    def to_xarray(self) -> Any:
        import xarray

        variables = {
            name: (self.grid.dims, own.reshape(self.grid.shape), {"long_name": _MEANINGS[name]})
            for name, own in self.values.items()
        }
        about = {
            "Conventions": "CF-1.8",
            "format_version": 1,
            "title": self.headline,
            "cause": self.cause,
            "alpha": self.settings.alpha,
            "comment": " ".join([self.scope, *(note.text for note in self.notes)]),
        }
        return xarray.Dataset(variables, self.grid.xarray_coords(), about)


def the_field(contents: Contents, table: TableOptions) -> Field:
    """The one field to map."""
    fields = contents.fields
    fields = [f for f in fields if any(is_picked(f, w) for w in table.columns or ())] or fields
    if not fields:
        raise InputError("A map needs a variable with a time axis, a latitude and a longitude.")
    if fields[1:]:
        names = list_names([field.name for field in fields])
        raise InputError(f"There are several fields ({names}); pick one with --columns.")
    check_size(fields[0])
    return fields[0]


def map_cells(
    field: Field, indices: Indices, tests: CellTests, settings: MapSettings, scan: Scan
) -> EffectMap:
    p_value, strength, lag, sign = per_cell(field, "Testing cells", tests, scan)
    if np.isnan(p_value).all():
        raise InputError(
            f"No cell of {field.name} can be tested: none has enough values that vary, or "
            f"{indices.names[0]} says nothing that the other indices do not."
        )
    q_value, notes = false_discovery_rates(p_value), list(indices.notes)
    lags = lag[q_value <= settings.alpha]
    if (
        np.count_nonzero(lags == tests.lags[-1]) > max(_CROWDED * len(lags), 5)
        and tests.lags[-1] > 3
    ):
        text = "Many cells have the longest lag that was tested; a larger --max-lag may show more."
        notes.append(Note("lags", text, level="warning"))
    if settings.same_time:
        text = "Lag 0 was tested too, so a cell may drive the index, or share a cause with it."
        notes.append(Note("same-time", text, level="warning"))
    return EffectMap(
        field.name,
        indices.names[0],
        indices.names[1:],
        field.grid,
        field.layered,
        dict(zip(_MEANINGS, (strength, lag, sign, q_value, p_value), strict=True)),
        settings,
        tuple(tests.lags.tolist()),
        len(tests.rows),
        indices.step,
        tuple(notes),
    )
