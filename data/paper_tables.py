"""The tables of Guo, Liu, Tang and Wang (2019), with our figures beside the published ones."""

from collections import Counter

import pandas as pd

from causal_core.settings import MethodName, Settings

LEARNER_OF_SYSTEM: dict[str, MethodName] = {
    "linear": "gbc-linear",
    "nonlinear": "gbc-tree",
    "hybrid": "gbc-tree",
}
# Jaccard of VAR and of boosting, by system and rows.
_JACCARD = {
    ("linear", 100_000): (0.75, 0.75),
    ("linear", 1_000_000): (1, 1),
    ("nonlinear", 100_000): (0.67, 1),
    ("nonlinear", 1_000_000): (0.8, 1),
    ("hybrid", 100_000): (0.625, 1),
    ("hybrid", 1_000_000): (0.625, 1),
}
# Seconds of gbc-linear and of gbc-tree, by rows, workers of 8 virtual CPUs, and levels.
_SECONDS = {
    (100_000, 8, 2): (131, 139),
    (1_000_000, 8, 2): (153, 152),
    (10_000_000, 8, 2): (478, 568),
    (10_000_000, 6, 2): (594, 696),
    (10_000_000, 4, 2): (923, 1070),
    (100_000, 8, 1): (474, 498),
    (1_000_000, 8, 1): (684, 804),
}
PAPER_WORKERS = 8
# What each timing experiment varies, which is also the name of a column of the timings.
EXPERIMENTS = {
    "rows": "Seconds by rows",
    "workers": "Seconds by workers",
    "levels": "Seconds on Spark's MLlib, by levels of parallelism",
}


def accuracy_table(trials: pd.DataFrame) -> pd.DataFrame:
    """As text: the mean Jaccard over seeds, with its range where the seeds differ."""
    lines = []
    for (system, rows), cell in trials.groupby(["system", "rows"], sort=False):
        of = dict(list(cell.groupby("method")))
        boosted = of[LEARNER_OF_SYSTEM[system]]
        published = [f"{value:.3g}" for value in _JACCARD.get((system, rows), ())] or ["-", "-"]
        lines.append(
            {
                "system": system,
                "rows": f"{rows:,}",
                "paper VAR": published[0],
                "our var": _mean_and_range(of["var"]["jaccard"]),
                "paper GBC": published[1],
                "our gbc": _mean_and_range(boosted["jaccard"]),
                "our default": _mean_and_range(of[Settings.method]["jaccard"]),
                "gbc's false edges": _in_most(boosted["false_edges"]),
            }
        )
    return pd.DataFrame(lines)


def _mean_and_range(scores: pd.Series) -> str:
    spread = f" ({scores.min():.2f}-{scores.max():.2f})" if scores.nunique() > 1 else ""
    return f"{scores.mean():.2f}{spread}"


def _in_most(edge_lists: pd.Series) -> str:
    counts = Counter(" ".join(edge_lists).split())
    return " ".join(edge for edge in sorted(counts) if 2 * counts[edge] > len(edge_lists)) or "-"


def published_seconds() -> pd.DataFrame:
    return pd.DataFrame(
        [
            (method, *job, seconds)
            for job, both in _SECONDS.items()
            for method, seconds in zip(("gbc-linear", "gbc-tree"), both, strict=True)
        ],
        columns=["method", "rows", "workers", "levels", "seconds"],
    )


def timing_table(timings: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """As text: a line for each job of one experiment, and a column for each method."""
    job = ["rows", "workers", "levels"] if experiment == "levels" else ["rows", "workers"]
    table = timings.pivot(index=job, columns="method", values="seconds").map("{:.2f}".format)
    return table.reset_index().astype(object).apply(_with_commas).rename_axis(columns=None)


def _with_commas(column: pd.Series) -> pd.Series:
    return column.map(lambda value: value if isinstance(value, str) else f"{value:,}")
