"""The rows after the table's last: as the model expects them, or with some series set."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causal_core.answers import cautions
from causal_core.answers.paths import Paths, Rule
from causal_core.answers.readings import Reading, read_graph
from causal_core.answers.running import run_changed, run_on
from causal_core.answers.skill import held_out_errors
from causal_core.answers.system import System
from causal_core.answers.units import (
    INTERVAL,
    by_level,
    check_steps,
    is_meter,
    level_of,
    numbers,
    usual_range,
)
from causal_core.boost.model import draw_noise
from causal_core.errors import InputError
from causal_core.notes import Note

_PATHS = 100, 4000
_CELLS = 4e6
_FAR_WORSE = 2.0


def forecast(system: System, steps: int, given: Mapping[Any, Any]) -> pd.DataFrame:
    """`Graph.forecast`. What is set acts as a change to the plain forecast's paths."""
    steps, model = check_steps(steps, "the steps", 1), system.model
    if not isinstance(given, Mapping):
        raise InputError("Give set as a dict of a value or a path for each series named.")
    fixed = dict(_checked(system, name, values, steps) for name, values in given.items())
    known = len(model.ending.rows)
    count = 2 * int(np.clip(_CELLS / (len(system.series) * (known + steps)), *_PATHS) / 2)
    whole = Reading({at: system.for_forecasts(at) for at in system.equations}, frozenset(), True)
    plain = _plain(system, whole, steps, count)
    readings = read_graph(system, fixed, held=True) if fixed else []
    runs = [(_with_set(system, plain, each, fixed, steps), each.firm) for each in readings]
    errors, n_held_out = held_out_errors(system, steps)
    lines = [
        line | {"error": errors[0, series], "own_error": errors[1, series]}
        for series in range(len(system.names))
        for line in _lines(system, series, runs or [(plain, True)], steps)
    ]
    table = pd.DataFrame({key: np.concatenate([line[key] for line in lines]) for key in lines[0]})
    ticks = model.ahead(steps).tick[known:]
    times = model.axis.shown(ticks, system.notes) if model.axis else np.full(steps, np.nan)
    table.insert(5, "time", np.tile(times, len(lines)))
    table["skill"] = 1 - (table["error"] / table["own_error"].where(table["own_error"] > 0)) ** 2
    table = table.astype({"series": "str", "level": "str"})
    table.attrs = {
        "set": tuple(system.names[series] for series in fixed),
        "held_out": n_held_out,
        "notes": _notes(system, fixed, whole, readings, errors),
    }
    return table


def _checked(system: System, name: Any, given: Any, steps: int) -> tuple[int, np.ndarray]:
    """The series, and its value or its category's number at each step."""
    series = system.find(name, "set")
    column = system.model.columns[series]
    if column.levels:
        labels = np.asarray(given, object)
        values = np.reshape([level_of(system, series, each) for each in labels.flat], labels.shape)
    else:
        values = numbers(given, f"the values of {column.name}")
    if values.shape not in ((), (1,), (steps,)):
        raise InputError(
            f"The path of {column.name} has {values.size:,} values; give one value, or one for "
            f"each of the {steps:,} steps."
        )
    if column.logged and (values <= 0).any():
        raise InputError(f"{column.name} was analysed as a logarithm; set it above 0.")
    return series, np.broadcast_to(values, steps)


def _plain(system: System, whole: Reading, steps: int, count: int) -> Paths:
    """Each path has coefficients and noise of its own. Both are centred, to steady the mean."""
    model, rng = system.model, np.random.default_rng(0)
    last = model.ending.values
    values = np.hstack([last, np.repeat(last[:, -1:], steps, axis=1)])
    rules = _drawn_rules(whole, rng, count)

    def noise() -> np.ndarray:
        drawn = draw_noise(model.residuals, rng, count)
        return drawn - drawn.mean(axis=1, keepdims=True)

    known = last.shape[1]
    paths = Paths(model, values, model.ahead(steps)).starting(np.array([known]))
    every = np.repeat(values[:, None], count, axis=1)
    for (variable, step), value in run_on(paths, rules, steps, noise).moved.items():
        every[variable, :, known + step] = value
    return paths.starting(known + np.arange(count) * (known + steps), every.reshape(len(every), -1))


def _drawn_rules(reading: Reading, rng: np.random.Generator, count: int) -> list[Rule]:
    return reading.rules(lambda _, each: each.lean[:, None] + each.errors(rng, count))


def _with_set(
    system: System, plain: Paths, reading: Reading, fixed: dict[int, np.ndarray], steps: int
) -> Paths:
    def hold(variable: int, step: int) -> np.ndarray:
        value, level = fixed[system.series[variable]][step], system.model.variables.level[variable]
        return plain.adjusted(variable, step, value if np.isnan(level) else 1.0 * (value == level))

    rules = _drawn_rules(reading, np.random.default_rng(1), len(plain.start))
    holds = {at: partial(hold, at) for series in fixed for at in system.variables[series]}
    return run_changed(plain, rules, steps, holds)


def _lines(
    system: System, series: int, runs: list[tuple[Paths, bool]], steps: int
) -> list[dict[str, np.ndarray]]:
    """The columns of a series, or of each of its categories, whose shares have no interval."""
    firm, drawn = [firm for _, firm in runs], [_drawn(system, series, at, steps) for at, _ in runs]
    lines = []
    for each in zip(*drawn, strict=True):
        level, values = each[0][0], np.array([values for _, values in each])
        estimate, ends = values[firm].mean(axis=(0, 2)), np.quantile(values, INTERVAL, axis=2)
        ends = np.nan * ends if level else ends
        lines.append(
            {
                "series": np.full(steps, system.names[series], object),
                "step": np.arange(1, steps + 1),
                "estimate": estimate.clip(0, 1) if level else estimate,
                "low": np.minimum(ends[0].min(axis=0), estimate),
                "high": np.maximum(ends[1].max(axis=0), estimate),
                "level": np.full(steps, level, object),
            }
        )
    return lines


def _drawn(system: System, series: int, paths: Paths, steps: int) -> list[tuple[str, np.ndarray]]:
    """Shaped (steps, paths). A series that was not analysed has a value only if it is constant."""
    own, column = system.variables[series], system.model.columns[series]
    if not own:
        constant = column.low == column.high and not column.levels
        return [("", np.full((steps, 1), usual_range(system, series)[0] if constant else np.nan))]
    values = [np.array([paths.natural(at, step) for step in range(steps)]) for at in own]
    if is_meter(system, series):
        values = [system.model.last_reading(series) + values[0].cumsum(axis=0)]
    return by_level(system, series, values, 1.0)


def _notes(
    system: System,
    fixed: dict[int, np.ndarray],
    whole: Reading,
    readings: list[Reading],
    errors: np.ndarray,
) -> tuple[Note, ...]:
    outside = [
        cautions.outside(system, series)
        for series, values in fixed.items()
        for low, high in [usual_range(system, series)]
        if ((values < low) | (values > high)).any()
    ]
    model, own = np.nansum(errors**2, axis=2)
    worse = set(np.flatnonzero(model > _FAR_WORSE * own).tolist()) - fixed.keys()
    poor = "On held-out rows, the series' own past gave a far better forecast of {}."
    metered = "What is set for {} is the increase in each step; the forecast is the reading."
    panel = Note("panel", "The forecast goes on from the last run of the panel.")
    return (
        *outside,
        *cautions.explosive(system, whole),
        *cautions.about(system, "skill", poor, worse, "warning"),
        *cautions.open_questions(system, readings),
        *cautions.limits(system, "unless set, the forecast keeps the last value"),
        *cautions.meters(system, metered, fixed),
        *([panel] if system.history.run[-1] else []),
    )
