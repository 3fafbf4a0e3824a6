"""Tables with the faults of real data, each of which tempts a method into false or missed links."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal_core.data.synthetic import awkward_instruments as instruments
from causal_core.data.synthetic import awkward_links as links
from causal_core.data.synthetic import awkward_time as time
from causal_core.data.synthetic.awkward_parts import Case, Rng
from causal_core.errors import InputError

Keywords = dict[str, str]


class Kind(NamedTuple):
    """``rows`` is the length at which the fault shows, and ``lag`` covers the true links."""

    draw: Callable[[Rng, int], Case]
    rows: int = 1500
    lag: int = 3


KINDS = {
    "trends": Kind(time.trends),
    "seasons": Kind(time.seasons),
    "random-walks": Kind(time.random_walks),
    "level-shift": Kind(time.level_shift),
    "daylight-saving": Kind(time.daylight_saving, 8760),
    "summers": Kind(time.summers, 600, lag=1),
    "sine-and-hinge": Kind(time.sine_and_hinge, 1100),
    "panel-levels": Kind(time.panel_levels),
    "panel-short": Kind(time.panel_short),
    "panel-memory": Kind(time.panel_memory),
    "panel-trends": Kind(time.panel_trends),
    "panel-course": Kind(time.panel_course, 400_000),
    "outliers": Kind(instruments.outliers),
    "common-shocks": Kind(instruments.common_shocks),
    "drifting-noise": Kind(instruments.drifting_noise, 50_000),
    "burst": Kind(instruments.burst, 50_000),
    "outage": Kind(instruments.outage, 50_000),
    "missing": Kind(instruments.missing),
    "missing-chain": Kind(instruments.missing_chain),
    "missing-mediator": Kind(instruments.missing_mediator, 3000),
    "stuck-sensor": Kind(instruments.stuck_sensor, 3000),
    "daily-meters": Kind(instruments.daily_meters),
    "meters-of-100-rows": Kind(instruments.meters_of_100_rows),
    "meters-reset-once": Kind(instruments.meters_reset_once),
    "meters-zero-row": Kind(instruments.meters_zero_row),
    "meters-shifted": Kind(instruments.meters_shifted),
    "binary-cause": Kind(links.binary_cause),
    "local-link": Kind(links.local_link, 100_000, lag=12),
    "local-effect": Kind(links.local_effect, 100_000),
    "local-cause": Kind(links.local_cause, 100_000),
    "rare-events": Kind(links.rare_events, 2000, lag=12),
    "spikes": Kind(links.spikes, 2000),
    "feedback": Kind(links.feedback, 20_000),
}


def awkward_table(
    kind: str, seed: int, rows: int | None = None
) -> tuple[pd.DataFrame, list[tuple[str, str]], Keywords]:
    """Some series, their true links, and the keywords that `discover` needs for them.

    x1 always drives x2. A panel has a "run" column, and as many whole runs as fit in ``rows``.
    """
    if kind not in KINDS:
        raise InputError(f"There is no kind {kind!r}; choose one of {', '.join(KINDS)}.")
    values, pairs, times = KINDS[kind].draw(np.random.default_rng(seed), rows or KINDS[kind].rows)
    names = [f"x{at + 1}" for at in range(values.shape[-1])]
    frame = pd.DataFrame(values.reshape(-1, len(names)), index=times, columns=names)
    truth = [(names[cause], names[effect]) for cause, effect in pairs]
    if values.ndim == 2:
        return frame, truth, {}
    frame.insert(0, "run", np.repeat(np.arange(len(values)), values.shape[1]))
    return frame, truth, {"series": "run"}
