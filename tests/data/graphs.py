"""Results built by hand, for the tests of storing and reporting."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_core.graph import DRIVER_COLUMNS, SAME_TIME_COLUMNS, TEST_COLUMNS, Graph
from causal_core.notes import Note
from causal_core.settings import Settings
from causal_core.tables.rows import TimeStep

ODD_NAMES = ("NA", "1", "=x", "'a", "'=x", 'a,"b"', "two\nlines", "Température €", "雨量")
HOSTILE_NAMES = (
    "<script>window.attacked=1</script>",
    '"><img src=x onerror="window.attacked=1">',
    "</title></text></svg><b id=injected>",
    "{{ 7 * 7 }} &amp; $x^$",
)


def graph_of(names, links, **fields):
    """``links`` holds (cause, effect) positions, strongest first."""
    cause, effect = np.nonzero(~np.eye(len(names), dtype=bool))
    strength = np.zeros((len(names), len(names)))
    for rank, link in enumerate(links):
        strength[link] = 0.5 / (rank + 1) ** 0.5
    edge = strength[cause, effect] > 0
    noise = np.random.default_rng(0).random(len(edge))
    lag = 1 + (cause + effect) % 3

    def text(options, chosen):
        return pd.array(options, dtype="str").take(chosen.astype(int))

    tests = pd.DataFrame(
        {
            "cause": text(names, cause),
            "effect": text(names, effect),
            "lag": lag,
            "lag_time": text(["", "5 minutes", "10 minutes", "15 minutes"], lag),
            "strength": strength[cause, effect] + noise / 1e4,
            "sign": text(["", "+", "-", "mixed"], edge * (1 + cause % 3)),
            "shape": text(["", "linear", "nonlinear", "joint"], edge * (1 + cause % 3)),
            "p_value": np.where(edge, 1e-9, 1) * noise,
            "q_value": np.where(edge, 1e-8, 1) * noise,
            "score": strength[cause, effect] + noise / 1e4,
            "verdict": text(["none", "edge"], edge),
            "reason": "",
            "partner": "",
        }
    ).assign(stability=1.0)[list(TEST_COLUMNS)]
    defaults = {"settings": Settings(max_lag=3), "step": TimeStep(5, "minute")}
    return Graph(tests, tuple(names), max_lag=3, n_rows=2000, **(defaults | fields))


def random_graph(n_series, n_links, seed=0):
    pairs = np.argwhere(~np.eye(n_series, dtype=bool))
    links = [tuple(pair) for pair in np.random.default_rng(seed).choice(pairs, n_links, False)]
    names = [f"sensor_{i}" for i in range(n_series)]
    return graph_of(names, links, **charts_of(names, links))


def charts_of(names, links):
    pairs = pd.DataFrame([(names[a], names[b]) for a, b in links], columns=["cause", "effect"])
    x = np.linspace(-2, 2, 21)
    return {
        "lag_profiles": pairs.merge(
            pd.DataFrame({"lag": [1, 2, 3], "strength": [0.05, 0.3, 0.01]}), how="cross"
        ),
        "curves": pairs.merge(
            pd.DataFrame({"x": x, "level": "", "response": np.tanh(x)}), how="cross"
        ),
    }


def full_graph(names=ODD_NAMES):
    """A chain through all the names, with every field of a result in use.

    As in a result of format 1, its links within one step are not among its tests.
    """
    names, links = tuple(names), [(i, i + 1) for i in range(len(names) - 1)]
    charts = charts_of(names, links)
    charts["curves"].loc[:20, "level"] = [f"{names[0]} {i}" for i in range(21)]
    graph = graph_of(
        names,
        links,
        **charts,
        settings=Settings(
            alpha=0.01,
            targets=tuple(names),
            forbidden=((names[2], names[0]),),
            same_time=True,
            required=(names[:2],),
            tiers=(names[:1], names[1:3]),
            exogenous=names[:1],
        ),
        notes=(
            Note("gaps", f"There were 2 gaps in {names[0]}.", names[:1]),
            Note("few-rows", f"Too few rows for {names[1]}.", names[1:2], "warning"),
        ),
        same_time=pd.DataFrame(
            {
                "a": [names[0], names[1]],
                "b": [names[2], names[3]],
                "strength": [0.2, 0.1],
                "q_value": [1e-5, 1e-3],
                "score": [-0.8, 0.05],
                "verdict": ["b->a", "undecided"],
            }
        ),
        drivers=drivers_of({"hidden 1": names[3:0:-1]}),
        stages=pd.DataFrame(
            {"series": names[:2], "error": [1 / 3, np.nan], "passed": [True, False]}
        ),
    )
    weak, untestable = graph.tests.index[graph.tests["verdict"] == "none"][:2]
    graph.tests.loc[weak, ["verdict", "reason"]] = ["weak", "probably an echo"]
    graph.tests.loc[untestable, ["verdict", "reason"]] = ["untestable", f"{names[3]} is constant"]
    graph.tests.loc[untestable, ["lag", "strength", "p_value", "q_value"]] = [0, 0, np.nan, np.nan]
    return graph


def drivers_of(moved):
    """Each driver reaches the first of its series first, and the others a step later."""
    rows = [
        (driver, name, min(at, 1), 0.4 / (at + 1))
        for driver, names in moved.items()
        for at, name in enumerate(names)
    ]
    return pd.DataFrame(rows, columns=list(DRIVER_COLUMNS))


def set_pair(graph, cause, effect, **values):
    """Change the test of one ordered pair, given by name, in place."""
    tests = graph.tests
    if values.get("lag") == 0:
        values["lag_time"] = ""
    for key, value in values.items():
        tests.loc[(tests["cause"] == cause) & (tests["effect"] == effect), key] = value


def same_step_graph(names=("rain", "river", "pumps", "power", "price")):
    """A lagged arrow, one within a step, an undecided link and a hidden driver, in a chain."""
    a, b, c, d, e = names
    arrows = [(0, 1), (1, 2)]
    charts = charts_of(names, arrows)
    charts["lag_profiles"].loc[3:, "lag"] = [1, 0, 2]
    graph = graph_of(names, arrows, **charts, drivers=drivers_of({"hidden 1": [e, a, d]}))
    set_pair(graph, b, c, lag=0, reason="from the shape of the noise")
    line = {"verdict": "linked", "lag": 0, "reason": f"the noise of {c} is Gaussian"}
    set_pair(graph, c, d, **line, strength=0.18, p_value=1e-9, q_value=1e-8)
    set_pair(graph, d, c, **line, strength=0.2, p_value=1e-9, q_value=1e-8)
    rows = [(c, b, 0.35, 1e-8, -0.9, "b->a"), (d, c, 0.2, 1e-8, 0.0, "undecided")]
    return replace(
        graph,
        settings=Settings(max_lag=3, same_time=True),
        same_time=pd.DataFrame(rows, columns=list(SAME_TIME_COLUMNS)),
    )
