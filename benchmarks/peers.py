"""Our default and its peers, each returning a table of tests at one false discovery rate."""

from typing import Any

import numpy as np
import pandas as pd

from causal_core import discover
from causal_core.correction import false_discovery_rates

ALPHA = 0.05


def gbcausal(frame: pd.DataFrame, max_lag: int, series: str | None = None) -> pd.DataFrame:
    return discover(frame, max_lag, series=series, alpha=ALPHA).tests


def statsmodels_var(frame: pd.DataFrame, max_lag: int, series: str | None = None) -> pd.DataFrame:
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


def pcmci(
    frame: pd.DataFrame, max_lag: int, series: str | None = None, nonlinear: bool = False
) -> pd.DataFrame:
    """tigramite's PCMCI with ParCorr, or its Gaussian-process test. A pair has its best lag."""
    values = _numbers(frame, series)
    result = _tigramite(frame, series, nonlinear).run_pcmci(
        tau_min=1, tau_max=max_lag, pc_alpha=0.2
    )
    p_value = result["p_matrix"][:, :, 1:].copy()
    p_value[np.eye(values.shape[1], dtype=bool)] = np.nan
    score = np.abs(result["val_matrix"][:, :, 1:]).max(axis=2)
    return _table(values.columns, false_discovery_rates(p_value).min(axis=2), score)


def pcmci_plus(frame: pd.DataFrame, max_lag: int) -> pd.DataFrame:
    """The links that PCMCI+ finds: ``cause``, ``effect``, ``lag``, and "edge" or "linked"."""
    # It leaves out every row with a gap, so a column that is mostly gaps would leave it none.
    frame = frame.loc[:, frame.notna().mean() > 0.5]
    names = _numbers(frame, None).columns
    graph = _tigramite(frame, None, False).run_pcmciplus(tau_max=max_lag, pc_alpha=0.01)["graph"]
    links = [
        (names[a], names[b], lag, "edge" if graph[a, b, lag] == "-->" else "linked")
        for a, b, lag in np.argwhere((graph != "") & (graph != "<--"))
        if a != b
    ]
    return pd.DataFrame(links, columns=["cause", "effect", "lag", "verdict"])


def _tigramite(frame: pd.DataFrame, series: str | None, nonlinear: bool) -> Any:
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    flag = -1e9
    values = _numbers(frame, series).fillna(flag)
    if series is None:
        data = DataFrame(
            values.to_numpy(float), missing_flag=flag if frame.isna().any(axis=None) else None
        )
    else:
        runs = {i: run.to_numpy(float) for i, (_, run) in enumerate(values.groupby(frame[series]))}
        data = DataFrame(runs, analysis_mode="multiple")
    if nonlinear:
        from tigramite.independence_tests.gpdc import GPDC

        return PCMCI(data, GPDC(sig_samples=2000, seed=0), verbosity=0)
    return PCMCI(data, ParCorr(), verbosity=0)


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


METHODS = {"gbcausal": gbcausal, "VAR": statsmodels_var, "PCMCI": pcmci}
