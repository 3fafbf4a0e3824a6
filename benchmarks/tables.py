"""Figures as Markdown, and on stderr as they come."""

import sys
from collections.abc import Callable

import pandas as pd

Rows = dict[str, dict[str, object]]


class NoFigure(Exception):
    """A run gave no figure. The message stands in its cell."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


def cell[T](measure: Callable[..., T], *labels: str) -> T | str:
    """``measure(*labels)``, or why there is none."""
    figure: T | str
    try:
        figure, detail = measure(*labels), ""
    except NoFigure as failure:
        figure, detail = str(failure), failure.detail[-2000:]
    named = figure.items() if isinstance(figure, dict) else ()
    text = "; ".join(f"{name} {_cell(value)}" for name, value in named) or figure
    print(f"{', '.join(labels)}: {text}\n{detail}".rstrip(), file=sys.stderr, flush=True)
    return figure


def row(measure: Callable[..., dict[str, object]], *labels: str) -> dict[str, object]:
    figures = cell(measure, *labels)
    return figures if isinstance(figures, dict) else {"note": figures}


def print_table(table: pd.DataFrame) -> None:
    lines = [["", *table.columns], ["---"] * (1 + table.shape[1])]
    lines += [[name, *map(_cell, row)] for name, row in table.iterrows()]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)


def _cell(value: object) -> object:
    if pd.isna(value):
        return "not run"
    return f"{value:.3g}" if isinstance(value, float) else value


def by_row(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), index=list(rows)).fillna({"note": ""})
