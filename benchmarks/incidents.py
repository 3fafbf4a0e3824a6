"""How often `explain` ranks the root cause first, beside the largest z-score."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.tables import Rows, by_row
from causal_core import explain
from causal_core.data.synthetic.incidents import FAULTS, Fault, make_incident

_LABELS = ".incidents.csv"


class Case(NamedTuple):
    """Any of the ``roots`` is right."""

    normal: pd.DataFrame
    incident: pd.DataFrame
    target: str | None
    roots: list[str]


def incidents(data: Path | None = None, seed: int = 7000, runs: int = 100) -> pd.DataFrame:
    """Synthetic incidents, and the sets in ``data``/incidents if a folder is given."""
    rows: Rows = {}
    for fault in FAULTS:
        rows[f"synthetic {fault}"] = score(_synthetic(fault, range(seed, seed + runs), 60))
    rows["synthetic shift, 5 rows"] = score(_synthetic("shift", range(seed, seed + runs), 5))
    files = sorted((data / "incidents").glob(f"*{_LABELS}")) if data else []
    public = {file.name.removesuffix(_LABELS): score(read_cases(file)) for file in files}
    if public:
        means = by_row(public).mean().to_dict()
        public["mean of the public sets"] = means | {"incidents": by_row(public)["incidents"].sum()}
    return by_row(rows | public).astype(object)


def score(cases: Iterable[Case]) -> dict[str, object]:
    hits = []
    for normal, incident, target, roots in cases:
        began = time.perf_counter()
        right = explain(normal, incident, target).causes["series"].isin(roots)
        seconds = time.perf_counter() - began
        blind = explain(normal, incident).causes["series"].isin(roots) if target else right
        hits.append(
            {
                "first": right[0],
                "in the top three": right[:3].any(),
                "first, with no target": blind[0],
                "largest z-score": largest_z_score(normal, incident) in roots,
                "seconds each": seconds,
            }
        )
    return {"incidents": len(hits), **pd.DataFrame(hits).mean().to_dict()}


def largest_z_score(normal: pd.DataFrame, incident: pd.DataFrame) -> str:
    """The series whose mean moved by the most standard deviations, of those that had any."""
    spread = normal.select_dtypes("number").std()
    moved = incident.mean(numeric_only=True) - normal.mean(numeric_only=True)
    return str((moved.abs() / spread.where(spread > 0)).fillna(0).idxmax())


def read_cases(labels: Path) -> Iterator[Case]:
    """Run 0 is the normal one, unless each has a ``first_row``. The target is the first alarm."""
    table = pd.read_parquet(labels.with_name(labels.name.replace(_LABELS, ".parquet")))
    runs = {
        at: run.drop(columns="series").reset_index(drop=True) for at, run in table.groupby("series")
    }
    for label in pd.read_csv(labels).to_dict("records"):
        run, first = runs[label["series"]], label.get("first_row")
        normal = runs[0] if first is None else run[:first]
        incident = run[first : label.get("diagnosis_row", len(run)) + 1]
        target = label.get("target") or label.get("alarms", "").split(";")[0]
        yield Case(normal, incident, target or None, label["root_cause"].split(";"))


def _synthetic(fault: Fault, seeds: range, rows: int) -> Iterator[Case]:
    for seed in seeds:
        made = make_incident(seed, fault, incident_rows=rows)
        yield Case(made.normal, made.incident, made.target, [made.root])
