"""What scoring pairs leaves behind: a table, and a page with scatter plots and reasons."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_core.data.out_folder import write_folder
from causal_core.data.pair_files import PairInput
from causal_core.data.report.rendering import render
from causal_core.data.report.scatter import scatter
from causal_core.data.report.wording import count
from causal_core.data.spreadsheet import csv_bytes
from causal_core.pairs.evaluation import accuracy, chalearn_measure
from causal_core.pairs.scoring import Direction

TABLE, PAGE = "directions.csv", "directions.html"
MOST_PLOTS = 200
_MOST_ROWS = 2_000
_MOST_REASONS = 4


@dataclass(frozen=True)
class Directions:
    """``table`` is directions.csv. ``metrics`` compares it with the labels, if there are any."""

    table: pd.DataFrame
    metrics: dict[str, float | None]
    notes: list[str]

    @property
    def headline(self) -> str:
        """The answer itself, if there is only one."""
        total, decided = len(self.table), self.table[self.table["verdict"] != "undecided"]
        first = next(self.ranked(1).itertuples())
        if total == 1 and decided.empty:
            return f"No direction found between {first.a} and {first.b}: {first.reason}"
        if total == 1:
            return " probably causes ".join(_in_order(first))
        found = count(len(decided), "direction") if len(decided) else "No direction"
        return f"{found} found among {count(total, 'pair')}"

    def ranked(self, most: int) -> pd.DataFrame:
        """Decided pairs first, and then the surer before the less sure."""
        order = np.lexsort((-self.table["score"].abs(), self.table["verdict"] == "undecided"))
        return self.table.iloc[order[:most]]


def conclusion(row: Any) -> str:
    """A row of the table in words."""
    if row.verdict == "undecided":
        return f"undecided: {row.reason}"
    return " causes ".join(_in_order(row))


def _in_order(row: Any) -> tuple[str, str]:
    return (row.a, row.b) if row.verdict == "a->b" else (row.b, row.a)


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
        # The model's leanings are no reasons for an answer that was not given.
        evidence = {} if row.verdict == "undecided" else found[row.Index].evidence
        weightiest = sorted(evidence.items(), key=lambda item: -abs(item[1]))[:_MOST_REASONS]
        reasons = [item for item in weightiest if abs(item[1]) >= 0.005]
        cards.append((row, scatter(sheet.columns[link.a], sheet.columns[link.b]), reasons))
    page = render(
        "directions.html",
        result=result,
        rows=result.ranked(_MOST_ROWS),
        cards=cards,
        source=source,
        conclusion=conclusion,
    )
    write_folder(out, {TABLE: csv_bytes(table), PAGE: page.encode()})
    return result


def _metrics(pairs: PairInput, scores: np.ndarray) -> dict[str, float | None]:
    labels = np.array([link.label for link in pairs.links], float)
    known = ~np.isnan(labels)
    if not known.any():
        return {}
    given = labels[known], scores[known]
    return {"accuracy": accuracy(*given), "ChaLearn's measure": chalearn_measure(*given)}
