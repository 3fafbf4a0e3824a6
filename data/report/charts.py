"""The small charts of a link: its strength by lag, its curve, and its response over time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.report.names import short_names
from causal_core.data.report.wording import SAME_STEP, percent

# The plotting area, in the pixels of a chart that is 260 by 150.
LEFT, RIGHT, TOP, BOTTOM = 48.0, 248.0, 8.0, 112.0
_MOST_BARS = 60
_MOST_POINTS = 48
_MOST_LEVELS = 12


class Tick(NamedTuple):
    at: float
    text: str


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    title: str
    main: bool = True


class Chart(NamedTuple):
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    zero: float
    bars: list[Bar]
    line: list[complex]
    slanted: bool = False
    band: tuple[complex, ...] = ()


class _Axis(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return self.start + share * (self.end - self.start)

    def ticks(self, least_step: float = 0.0) -> list[float]:
        """Two to five round values."""
        rough = max((self.high - self.low) / 4.5, least_step)
        if rough <= 0:
            return [self.low]
        power = 10 ** np.floor(np.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        multiples = np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1)
        return (multiples * step + 0.0).tolist()

    def number_ticks(self) -> list[Tick]:
        values = self.ticks()
        texts = _tell_apart(values)
        every = 2 if self.end > self.start and max(map(len, texts), default=0) > 6 else 1
        return list(map(Tick, map(self.place, values), texts, strict=True))[::every]


def lag_chart(profile: pd.DataFrame, main_lag: int, max_lag: int) -> Chart:
    """Bars of strength by lag. Of very many lags, the strongest are drawn."""
    profile = profile.dropna(subset="strength")
    lags, strengths = profile["lag"].to_numpy(), profile["strength"].to_numpy().clip(0)
    across = _Axis(lags.min(initial=1) - 0.6, lags.max(initial=max_lag) + 0.6, LEFT, RIGHT)
    up = _Axis(0.0, strengths.max(initial=0.0) * 1.08 or 1.0, BOTTOM, TOP)
    width = float(np.clip(0.7 * (RIGHT - LEFT) / (across.high - across.low + 0.4), 1.5, 30))
    kept = np.argsort(-strengths, kind="stable")[:_MOST_BARS]
    bars = [
        _bar(across.place(lag), width, up, strength, _lag_title(lag, strength))._replace(
            main=lag == main_lag
        )
        for lag, strength in zip(lags[kept], strengths[kept], strict=True)
    ]
    x_ticks = [Tick(across.place(lag), f"{lag:g}") for lag in across.ticks(least_step=1)]
    y_ticks = [Tick(up.place(share), f"{100 * share:.3g}%") for share in up.ticks()]
    return Chart(x_ticks, y_ticks, BOTTOM, bars, [])


def _lag_title(lag: int, strength: float) -> str:
    return f"{f'lag {lag}' if lag else SAME_STEP}: {percent(strength)}"


def response_chart(curve: pd.DataFrame) -> Chart | None:
    """A line of the effect against a numeric cause, or a bar for each level of a category."""
    curve = curve[np.isfinite(curve["response"].to_numpy(dtype=float))]
    if curve.empty:
        return None
    low, high = min(curve["response"].min(), 0.0), max(curve["response"].max(), 0.0)
    up = _Axis(low - 0.06 * (high - low), high + 0.06 * (high - low), BOTTOM, TOP)
    if (curve["level"] != "").any():
        return _level_chart(curve, up)
    points = curve[["x", "response"]].to_numpy(dtype=float)
    points = points[np.argsort(points[:, 0])]
    points = points[_spread(len(points))]
    across = _Axis(points[0, 0], points[-1, 0], LEFT + 4, RIGHT - 4)
    line = [complex(across.place(x), up.place(response)) for x, response in points]
    return Chart(across.number_ticks(), up.number_ticks(), up.place(0), [], line)


def time_chart(response: pd.DataFrame) -> Chart:
    """A line of a response's estimate by step, in the band of its interval."""
    low, high = min(response["low"].min(), 0.0), max(response["high"].max(), 0.0)
    up = _Axis(low - 0.06 * (high - low), high + 0.06 * (high - low), BOTTOM, TOP)
    across = _Axis(0, response["step"].max(), LEFT + 4, RIGHT - 4)
    shown = response.iloc[_spread(len(response))]
    line, lower, upper = (
        [complex(across.place(x), up.place(y)) for x, y in shown[["step", name]].to_numpy()]
        for name in ("estimate", "low", "high")
    )
    band = (*lower, *upper[::-1])
    return Chart(across.number_ticks(), up.number_ticks(), up.place(0), [], line, band=band)


def _spread(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, _MOST_POINTS).round().astype(int))


def _level_chart(curve: pd.DataFrame, up: _Axis) -> Chart:
    """Of many levels, those with the largest responses."""
    largest = np.argsort(-curve["response"].abs().to_numpy(), kind="stable")[:_MOST_LEVELS]
    levels = list(curve.iloc[np.sort(largest)].itertuples())
    across = _Axis(-0.5, len(levels) - 0.5, LEFT, RIGHT)
    width = min(0.7 * (RIGHT - LEFT) / len(levels), 40)
    bars = [
        _bar(across.place(at), width, up, row.response, f"{row.level}: {row.response:+.3g}")
        for at, row in enumerate(levels)
    ]
    slanted = len(levels) > 4
    short = short_names((row.level for row in levels), 7 if slanted else 32 // len(levels))
    x_ticks = [Tick(across.place(at), short[row.level]) for at, row in enumerate(levels)]
    return Chart(x_ticks, up.number_ticks(), up.place(0), bars, [], slanted)


def _bar(centre: float, width: float, up: _Axis, value: float, title: str) -> Bar:
    top, bottom = sorted((up.place(value), up.place(0)))
    return Bar(centre - width / 2, top, width, bottom - top, title)


def _tell_apart(values: list[float]) -> list[str]:
    """The shortest spellings of evenly spaced round numbers."""
    largest = max(map(abs, values), default=0.0)
    for unit, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 10 * unit <= largest < 1e16:
            return [f"{value / unit:.10g}{letter}" if value else "0" for value in values]
    form = ".2g" if largest < 1e-3 else ".10g"
    return [format(value, form) for value in values]
