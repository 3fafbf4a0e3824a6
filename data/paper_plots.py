"""The paper's three timing plots, each with ours on the left and the published on the right."""

import io

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from causal_core.data.paper_tables import EXPERIMENTS, PAPER_WORKERS, published_seconds

_COLOURS = {"gbc-linear": "#0072b2", "gbc-tree": "#d55e00", "boost": "#009e73"}
_LEVELS = {1: "level one", 2: "two levels"}
_PUBLISHED = {
    "rows": f"workers == {PAPER_WORKERS} and levels == 2",
    "workers": "rows == 10_000_000",
    "levels": "rows < 10_000_000",
}


def timing_plot(timings: pd.DataFrame, experiment: str) -> bytes:
    """One experiment's plot, as PNG."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(EXPERIMENTS[experiment])
    ours, theirs = figure.subplots(1, 2)
    draw = _bars if experiment == "levels" else _lines
    published = published_seconds().query(_PUBLISHED[experiment])
    fixed = "rows" if experiment == "workers" else "workers"
    for ax, frame, title in (
        (ours, timings, "This machine"),
        (theirs, published, "Published, 8 CPUs a worker"),
    ):
        draw(ax, frame, experiment)
        ax.set(title=f"{title} ({fixed}: {frame[fixed].iloc[0]:,})", ylabel="seconds")
        ax.set_ylim(0, 1.3 * frame["seconds"].max())
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, loc="upper center", ncols=3)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return image.getvalue()


def _lines(ax: Axes, timings: pd.DataFrame, varied: str) -> None:
    for method, jobs in timings.sort_values(varied).groupby("method"):
        ax.plot(jobs[varied], jobs["seconds"], "o-", color=_COLOURS[str(method)], label=method)
    ax.set(xlabel=varied, xscale="log" if varied == "rows" else "linear")
    ticks = sorted(set(timings[varied]))
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def _bars(ax: Axes, timings: pd.DataFrame, varied: str) -> None:
    table = timings.pivot(index=["rows", "method"], columns=varied, values="seconds")
    places = pd.RangeIndex(len(table))
    for levels, shift, colour in ((1, -0.2, "#999999"), (2, 0.2, "#0072b2")):
        ax.bar(places + shift, table[levels], 0.4, color=colour, label=_LEVELS[levels])
    ax.set_xticks(places, [f"{method}\n{rows:,}" for rows, method in table.index])
    ax.set_xlabel("method and rows")
