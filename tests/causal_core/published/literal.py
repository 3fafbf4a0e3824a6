"""The published algorithm word for word, on scikit-learn: every list is fitted from the start."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy import stats


def literal_lists(targets, inputs, learner, lag=3, rate=0.1, stage_error="unshrunk"):
    """{list: (stage errors, p-value)}. ``inputs`` is ``targets``, or the same rows in bins."""
    lags = {
        name: pd.concat([inputs[name].shift(back) for back in range(1, lag + 1)], axis=1)
        for name in inputs
    }
    whole = pd.concat([targets, *lags.values()], axis=1).notna().all(axis=1)
    spare = whole.sum() - len(lags) * lag
    results = {}
    for order in permutations(targets.columns):
        residual = targets.loc[whole, order[0]].to_numpy()
        errors = []
        for name in order:
            columns = lags[name][whole].to_numpy()
            fit = learner.fit(columns, residual).predict(columns)
            unshrunk = residual - fit
            residual = unshrunk if name == order[0] else residual - rate * fit
            errors.append(np.mean((unshrunk if stage_error == "unshrunk" else residual) ** 2))
        statistic = ((errors[-2] - errors[-1]) / lag) / (errors[-1] / spare)
        results[order] = errors, stats.f.sf(statistic, lag, spare)
    return results
