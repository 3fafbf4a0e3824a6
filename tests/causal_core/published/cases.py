"""Tables whose links are known, and a short way to read a graph."""

import numpy as np
import pandas as pd


def chain(rows, seed=0, lag=2, slope=0.6):
    """a drives b at ``lag`` and b drives c at lag 1, negatively; d is alone."""
    values = np.random.default_rng(seed).normal(size=(rows, 4))
    values[lag:, 1] += slope * values[:-lag, 0]
    values[1:, 2] -= slope * values[:-1, 1]
    return pd.DataFrame(values, columns=list("abcd"))


def edge_set(graph):
    return set(zip(graph.edges["cause"], graph.edges["effect"], strict=True))


def note(graph, topic):
    return next((each for each in graph.notes if each.topic == topic), None)
