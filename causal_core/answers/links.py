"""The response over time of each of many links, at a bounded cost."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causal_core.answers.change import Change, plan_change
from causal_core.answers.effect import respond
from causal_core.answers.readings import between, read_graph
from causal_core.answers.system import System, system_of
from causal_core.answers.units import deviation, observed

if TYPE_CHECKING:
    from causal_core.graph import Graph

# How many series may be followed, over all causes, before links are followed by themselves.
_MOST_FOLLOWED = 80
_STEPS_PAST_LAG = 30
_WORK = 0.15
_FEW_VALUES = 5


def link_responses(graph: "Graph", edges: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
    """The rows of `Graph.effect` for each edge, after a lasting change of a round size.

    Of a categorical effect they are those of the category that moves most. ``attrs["alone"]`` is
    true where other paths were left out to save time.
    """
    system, room, found = system_of(graph), _MOST_FOLLOWED, {}
    for name, own in edges.groupby("cause", sort=False):
        cause, effects = system.names.index(str(name)), list(map(system.names.index, own["effect"]))
        among = between(system, cause, effects)
        alone = len(among) > room
        room -= 0 if alone else len(among)
        readings = read_graph(system, [cause], True, effects if alone else among, alone)
        steps = int(own["lag"].max()) + _STEPS_PAST_LAG + 1
        table = respond(system, _round_change(system, cause), readings, steps, effects, work=_WORK)
        table.attrs["alone"] = alone
        for effect, rows in table.dropna().groupby("effect", sort=False):
            level = rows["level"][rows["estimate"].abs().idxmax()]
            found[str(name), str(effect)] = rows[rows["level"] == level]
    return found


def _round_change(system: System, cause: int) -> Change:
    """About a standard deviation; or for a series of few values, one notch."""
    if system.model.columns[cause].levels:
        return plan_change(system, system.names[cause], None, "step")
    values = np.unique(observed(system, cause).astype(np.float32))
    notch = np.ptp(values) / (len(values) - 1) if 1 < len(values) <= _FEW_VALUES else 0
    return Change(
        cause, True, float(f"{notch:.3g}" if notch else f"{deviation(system, cause):.1g}")
    )
