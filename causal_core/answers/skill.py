"""How well the equations forecast the history's last rows, when solved without them."""

import numpy as np

from causal_core.answers.estimates import solve
from causal_core.answers.paths import Paths, Rule
from causal_core.answers.running import run_on
from causal_core.answers.system import System
from causal_core.boost.fit.equation import distinct, straight_terms
from causal_core.boost.model import draw_noise

_HELD_OUT = 0.2
_ORIGINS, _FEWEST_ORIGINS = (32, 400), 10
_PATHS = 16
_CELLS = 1e7
_MOST_STEPS = 200


def held_out_errors(system: System, steps: int) -> tuple[np.ndarray, int]:
    """Root mean squared errors, and how many rows were held out.

    They are shaped (2, series, steps): of the model, then of each series' own past. NaN stands
    where too few of those rows have a value so many steps on.
    """
    history, errors = system.history, np.full((2, len(system.names), steps), np.nan)
    n_rows, reach = len(history.tick), len(system.model.ending.rows) - 1
    stop = int(n_rows * (1 - _HELD_OUT))
    steps = min(steps, n_rows - stop, _MOST_STEPS)
    origins = stop + np.flatnonzero(history.rows.has_history(reach)[stop:])
    most = int(np.clip(_CELLS / (_PATHS * steps * len(system.series)), *_ORIGINS))
    origins = origins[:: max(-(-len(origins) // most), 1)]
    if len(origins) < _FEWEST_ORIGINS:
        return errors, 0
    actual = system.paths.starting(origins)
    forecasts = _by_model(system, origins, stop, steps), _by_own_past(system, origins, stop, steps)
    for step in range(steps):
        later = np.minimum(origins + step, n_rows - 1)
        follows = history.tick[later] - history.tick[origins] == step
        follows &= (history.run[later] == history.run[origins]) & (origins + step < n_rows)
        for series, own in enumerate(system.variables):
            if not system.has_equation(series):
                continue
            if (seen := follows & ~history.missing[own[0], later]).sum() < _FEWEST_ORIGINS:
                continue
            for paths, out in zip(forecasts, errors, strict=True):
                misses = [
                    np.atleast_2d(paths.natural(at, step)).mean(axis=0) - actual.natural(at, step)
                    for at in own
                ]
                out[series, step] = np.sqrt(np.mean(np.array(misses)[:, seen] ** 2))
    return errors, n_rows - stop


def _by_model(system: System, origins: np.ndarray, stop: int, steps: int) -> Paths:
    """A curve needs noise to give the mean. The noise is centred, so straight lines feel none."""
    rng, rules = np.random.default_rng(0), []
    for variable in system.equations:
        estimate = system.for_forecasts(variable, stop)
        live = estimate.lean != 0
        rules.append(Rule(variable, estimate.terms[live], estimate.lean[live]))

    def noise() -> np.ndarray:
        drawn = draw_noise(system.model.residuals, rng, _PATHS * len(origins))
        drawn = drawn.reshape(len(rules), _PATHS, -1)
        return drawn - drawn.mean(axis=1, keepdims=True)

    return run_on(_blind(system, origins, steps), rules, steps, noise)


def _by_own_past(system: System, origins: np.ndarray, stop: int, steps: int) -> Paths:
    """A linear autoregression on every lag that the model could use in a row, and its own."""
    rules = []
    for variable, equation in system.equations.items():
        series = system.series[variable]
        far = equation.terms[system.series_of(equation.terms)[:, 0] == series, 1].tolist()
        lags = [*range(1, system.history.near + 1), *far]
        terms = distinct(np.vstack([[0] * 4, straight_terms(system.model.sources, series, lags)]))
        if moments := system.measure(variable, terms, stop):
            every = np.ones(len(terms), bool)
            fit = solve(moments, every, every, np.full(len(terms), -1))
            rules.append(Rule(variable, fit.terms, fit.wide))
    zeros = np.zeros((len(rules), len(origins)))
    return run_on(_blind(system, origins, steps), rules, steps, lambda: zeros)


def _blind(system: System, origins: np.ndarray, steps: int) -> Paths:
    """Paths that cannot see past their origins: a variable stays where it was until it is run."""
    paths = system.paths.starting(origins)
    for variable in range(len(system.series)):
        last = paths.value(variable, -1)
        paths.moved |= {(variable, step): last for step in range(steps)}
    return paths
