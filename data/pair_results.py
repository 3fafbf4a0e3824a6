"""What scoring pairs leaves behind: a table, and a page with scatter plots and reasons."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_core.data.out_folder import write_folder
from causal_core.data.pair_files import PairInput
from causal_core.data.report.rendering import render
from causal_core.data.spreadsheet import csv_bytes
from causal_core.pairs.columns import complete_rows
from causal_core.pairs.evaluation import accuracy, chalearn_measure
from causal_core.pairs.sample import Column
from causal_core.pairs.scoring import Direction

TABLE, PAGE = "directions.csv", "directions.html"
MOST_PLOTS = 200
_MOST_POINTS = 800
_MOST_REASONS = 4
_WIDTH, _HEIGHT = 200, 160


@dataclass(frozen=True)
class Directions:
    """``table`` is directions.csv. ``metrics`` compares it with the labels, if there are any."""

    table: pd.DataFrame
    metrics: dict[str, float | None]
    notes: list[str]

    def ranked(self, most: int) -> pd.DataFrame:
        """Decided pairs first, and then the surer before the less sure."""
        order = np.lexsort((-self.table["score"].abs(), self.table["verdict"] == "undecided"))
        return self.table.iloc[order[:most]]


def conclusion(row: Any) -> str:
    """A row of the table in words."""
    if row.verdict == "undecided":
        return f"undecided: {row.reason}"
    cause, effect = (row.a, row.b) if row.verdict == "a->b" else (row.b, row.a)
    return f"{cause} causes {effect}"


def write_directions(pairs: PairInput, found: list[Direction], out: str, source: str) -> Directions:
    """``found`` holds the answers in the order of the input's links."""
    places = [(sheet, link) for sheet in pairs.sheets for link in sheet.links]
    table = pd.DataFrame(
        {
            "id": link.id,
            **{name: getattr(one, name) for name in ("score", "verdict", "reason")},
            "a": sheet.names[link.a],
            "b": sheet.names[link.b],
            **{name: getattr(one, name) for name in ("p_ab", "p_ba", "p_neither", "rows")},
            "kind_a": one.kinds[0],
            "kind_b": one.kinds[1],
        }
        for (sheet, link), one in zip(places, found, strict=True)
    )
    result = Directions(table, _metrics(pairs, table["score"].to_numpy()), pairs.notes)
    cards = []
    for row in result.ranked(MOST_PLOTS).itertuples():
        sheet, link = places[row.Index]
        plot = _scatter(*complete_rows(sheet.columns[link.a], sheet.columns[link.b]))
        reasons = [item for item in found[row.Index].evidence.items() if abs(item[1]) >= 0.005]
        cards.append((row, conclusion(row), plot, reasons[:_MOST_REASONS]))
    page = render("directions.html", result=result, cards=cards, source=source)
    write_folder(out, {TABLE: csv_bytes(table), PAGE: page.encode()})
    return result


def _metrics(pairs: PairInput, scores: np.ndarray) -> dict[str, float | None]:
    labels = np.array([link.label for link in pairs.links], float)
    known = ~np.isnan(labels)
    if not known.any():
        return {}
    given = labels[known], scores[known]
    return {"accuracy": accuracy(*given), "ChaLearn's measure": chalearn_measure(*given)}


def _scatter(a: Column, b: Column) -> dict[str, Any] | None:
    """An SVG path of dots, and the words at the ends of each axis."""
    if not len(a.values):
        return None
    rng = np.random.default_rng(0)
    shown = rng.choice(len(a.values), min(len(a.values), _MOST_POINTS), replace=False)
    (across, x_ends), (up, y_ends) = (_axis(c.values[shown], c.discrete, rng) for c in (a, b))
    points = zip(_WIDTH * across, _HEIGHT * (1 - up), strict=True)
    return {"dots": "".join(f"M{x:.0f} {y:.0f}h0" for x, y in points), "x": x_ends, "y": y_ends}


def _axis(
    values: np.ndarray, discrete: bool, rng: np.random.Generator
) -> tuple[np.ndarray, tuple[str, str]]:
    """Positions from 0 to 1. Categories are jittered, so that their sizes show."""
    if discrete:
        levels, codes = np.unique(values, return_inverse=True)
        return (codes + rng.uniform(0.25, 0.75, len(codes))) / len(levels), ("", "")
    low, high = values.min(), values.max()
    return (values / 2 - low / 2) / (high / 2 - low / 2 or 1), (f"{low:.4g}", f"{high:.4g}")
