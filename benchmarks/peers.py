"""Our default and its peers, with their findings in the columns of our own table of tests."""

from collections.abc import Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.costs import BUDGET, Timed, timed, timed_alone
from benchmarks.peer_process import PeerProcess
from causal_core import discover
from causal_core.correction import false_discovery_rates

OURS = "gbcausal"
# These test every pair, at one false discovery rate. GPDC is PCMCI with a nonlinear test.
TESTING = ("VAR", "PCMCI", "GPDC")
# These return only links, each with a ``lag`` and tigramite's ``mark``.
LINKING = ("PCMCI+", "CDNOTS+", "LPCMCI")
ALPHA = 0.05


class Peers:
    """The peers that were chosen. One that fails or passes the ``limit`` raises `NoFigure`."""

    def __init__(self, chosen: Collection[str], python: Path, limit: float) -> None:
        self._chosen, self._python, self._limit = chosen, python, limit
        self._warm: dict[str, PeerProcess] = {}

    def beside_ours(self, *names: str) -> list[str]:
        return [OURS, *(name for name in names if name in self._chosen)]

    def call(
        self, method: str, frame: pd.DataFrame, lag: int, series: str | None = None
    ) -> Timed[pd.DataFrame]:
        """One call, in a process that others have used."""
        if method in _HERE:
            return timed(partial(_HERE[method], frame, lag, series))
        return self._ask(method, frame, lag, series, 0)

    def measure(
        self, method: str, frame: pd.DataFrame, lag: int, series: str | None = None
    ) -> Timed[pd.DataFrame]:
        """The quickest of some warm calls, in a process of their own."""
        if method in _HERE:
            small = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=[*"abcd"])
            call = _HERE[method]
            return timed_alone(partial(call, frame, lag, series), partial(call, small, 1, None))
        self.close()
        try:
            return self._ask(method, frame, lag, series, BUDGET)
        finally:
            self.close()

    def close(self) -> None:
        while self._warm:
            self._warm.popitem()[1].close()

    def _ask(
        self, method: str, frame: pd.DataFrame, lag: int, series: str | None, budget: float
    ) -> Timed[pd.DataFrame]:
        values = _numbers(frame, series)
        if method in LINKING:
            # Rows with a gap are left out, so a column that is mostly gaps would leave none.
            values = values.loc[:, values.notna().mean() > 0.5]
        runs = [run for _, run in values.groupby(frame[series])] if series else [values]
        process = self._warm.pop(method, None) or PeerProcess(self._python, method)
        with ExitStack() as on_failure:
            on_failure.callback(process.close)
            reply = process.ask([run.to_numpy(float) for run in runs], lag, budget, self._limit)
            on_failure.pop_all()
        self._warm[method] = process
        table = (_links if method in LINKING else _at_best_lags)(values.columns, **reply.found)
        return Timed(table, reply.seconds, reply.peak_mb)


def found_links(tests: pd.DataFrame) -> pd.DataFrame:
    return tests[tests["verdict"].isin(["edge", "linked"])]


def pairs_of(table: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(table["cause"], table["effect"], strict=True))


def _gbcausal(frame: pd.DataFrame, max_lag: int, series: str | None) -> pd.DataFrame:
    return discover(frame, max_lag, series=series, alpha=ALPHA).tests


def _statsmodels_var(frame: pd.DataFrame, max_lag: int, series: str | None) -> pd.DataFrame:
    """statsmodels' VAR and its F-test of every ordered pair. A panel's runs are joined."""
    from statsmodels.tsa.api import VAR

    values = _numbers(frame, series).dropna()
    size = values.shape[1]
    fitted = VAR(values.to_numpy()).fit(max_lag)
    p_value, score = np.full((2, size, size), np.nan)
    for cause, effect in zip(*np.nonzero(~np.eye(size, dtype=bool)), strict=True):
        test = fitted.test_causality(int(effect), int(cause), kind="f")
        p_value[cause, effect], score[cause, effect] = test.pvalue, test.test_statistic
    return _table(values.columns, false_discovery_rates(p_value), score)


def _at_best_lags(names: pd.Index, p_value: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    delayed = np.where(np.eye(len(names), dtype=bool)[..., None], np.nan, p_value[..., 1:])
    return _table(
        names, false_discovery_rates(delayed).min(axis=2), abs(score[..., 1:]).max(axis=2)
    )


def _links(names: pd.Index, marks: np.ndarray) -> pd.DataFrame:
    links = [
        (names[a], names[b], lag, marks[a, b, lag])
        for a, b, lag in np.argwhere(~np.isin(marks, ["", "<--", "<-o"]))
        if a != b
    ]
    table = pd.DataFrame(links, columns=["cause", "effect", "lag", "mark"])
    return table.assign(verdict=np.where(table["mark"] == "-->", "edge", "linked"))


def _numbers(frame: pd.DataFrame, series: str | None) -> pd.DataFrame:
    return frame.drop(columns=[series] if series else []).select_dtypes("number")


def _table(names: pd.Index, q_value: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    cause, effect = np.nonzero(~np.eye(len(names), dtype=bool))
    return pd.DataFrame(
        {
            "cause": names[cause],
            "effect": names[effect],
            "score": score[cause, effect],
            "q_value": q_value[cause, effect],
            "verdict": np.where(q_value[cause, effect] <= ALPHA, "edge", "none"),
        }
    )


_HERE = {OURS: _gbcausal, "VAR": _statsmodels_var}
