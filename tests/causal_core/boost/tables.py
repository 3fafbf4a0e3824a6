"""Small tables in which a drives b and nothing else drives anything."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import lay_out_groups
from causal_core.method import HeldTable, choose_method, settle
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare

LINK = {("a", "b")}


def one_link(seed=0, rows=1500, lag=1, shape=lambda x: 0.4 * x, memory=0.5, noise=None):
    errors = np.random.default_rng(seed).normal(size=(5, rows)) if noise is None else noise.copy()
    errors[1, lag:] += shape(lfilter([1], [1, -memory], errors[0])[:-lag])
    return pd.DataFrame(lfilter([1], [1, -memory], errors).T, columns=list("abcde"))


def edges(graph):
    return set(zip(graph.edges["cause"], graph.edges["effect"], strict=True))


def row(graph, cause="a", effect="b"):
    return graph.tests.set_index(["cause", "effect"]).loc[cause, effect]


def note(graph, topic):
    (found,) = [each for each in graph.notes if each.topic == topic]
    return found


def profiled(frame, series=None, **settings):
    """The method, the table's rows, its sample and its profile."""
    layout, rows = prepare(frame, TableOptions(series=series))
    method = choose_method(layout, Settings(**{"max_lag": 3, **settings}))
    profile, sample = settle(method, HeldTable(layout, rows))
    return method, rows, sample, profile


def design_of(profile, rows):
    basis = profile.basis
    return Design(basis, lay_out_groups(basis), basis.preparation.adjust_sample(rows))


def links(graph):
    """Each arrow as "a->b", and each undecided link as "a--b"."""
    undecided = graph.links[graph.links["direction"] == "undecided"]
    return {f"{a}->{b}" for a, b in edges(graph)} | set(undecided["a"] + "--" + undecided["b"])
