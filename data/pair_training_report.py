"""What training leaves behind: the model, its figures, and a page on the search and features."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_core.data.archive import json_bytes
from causal_core.data.files import join_url
from causal_core.data.out_folder import write_folder
from causal_core.data.report.rendering import render
from causal_core.pairs.model import FORMAT_VERSION, PairModel
from causal_core.pairs.stosoo import Search

_MOST_FEATURES = 30


@dataclass(frozen=True)
class Trained:
    """Where a model and its page are, and its figures on pairs that it never saw."""

    model: str
    report: str
    metrics: dict[str, Any]


def training_files(stem: str) -> tuple[str, str, str]:
    return f"{stem}.npz", f"{stem}.html", f"{stem}.json"


def write_training(
    model: PairModel, search: Search | None, metrics: dict[str, Any], out: str, stem: str
) -> Trained:
    importance = {
        title: dict(sorted(zip(model.names, gains, strict=True), key=lambda item: -item[1]))
        for title, gains in zip(
            ("a causes b", "b causes a"), model.about["importance"], strict=True
        )
    }
    record = {
        "format_version": FORMAT_VERSION,
        "features": model.feature_set,
        **model.about,
        "metrics": metrics,
        "search": search,
        "importance": importance,
    }
    page = render(
        "training.html", **record, most_features=_MOST_FEATURES, plot=search and _progress(search)
    )
    names = training_files(stem)
    contents = (model.to_bytes(), page.encode(), json_bytes(record))
    write_folder(out, dict(zip(names, contents, strict=True)))
    return Trained(join_url(out, names[0]), join_url(out, names[1]), metrics)


def _progress(search: Search) -> dict[str, Any]:
    """Each evaluation, and the best so far, as points in a box of 600 by 200."""
    values = np.array(search.values)
    across = 600 * (np.arange(len(values)) + 0.5) / len(values)
    down = 200 * (values.max() - values) / (np.ptp(values) or 1)
    return {
        "dots": list(zip(across + 1j * down, search.points, search.values, strict=True)),
        "best": (across + 1j * np.minimum.accumulate(down)).tolist(),
        "low": values.min(),
        "high": values.max(),
    }
