"""Figures as Markdown."""

import pandas as pd

Rows = dict[str, dict[str, object]]


def print_table(table: pd.DataFrame) -> None:
    lines = [["", *table.columns], ["---"] * (1 + table.shape[1])]
    lines += [[name, *map(_cell, row)] for name, row in table.iterrows()]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)


def _cell(value: object) -> object:
    if pd.isna(value):
        return "not run"
    return f"{value:.3g}" if isinstance(value, float) else value


def by_row(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), index=list(rows))
