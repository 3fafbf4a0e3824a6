"""The steps of ``reproduce``. The Prefect flow and ``--direct`` both run exactly these."""

from dataclasses import dataclass, field

import pandas as pd

from causal_core.data.out_folder import check_out, write_folder
from causal_core.data.paper_tables import EXPERIMENTS, accuracy_table, timing_table
from causal_core.data.spreadsheet import csv_bytes
from causal_core.data.storage import storage_errors
from causal_core.data.store import content_key
from causal_core.errors import InputError
from causal_core.flows import paper_timing
from causal_core.flows.paper_plan import Part, Plan
from causal_core.redaction import without_secrets
from causal_core.tasks.choice import choose_engine, open_engine
from causal_core.tasks.engine import Engine
from causal_core.tasks.options import CacheOptions, EngineOptions
from causal_core.tasks.paper_accuracy import measure_accuracy
from causal_core.tasks.stage import stage


@dataclass
class Reproduction:
    """Tables of text by their titles, the files written by their names, and remarks."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        tables = (
            f"{title}\n{table.to_string(index=False)}" for title, table in self.tables.items()
        )
        return "\n\n".join([*tables, "\n".join(self.remarks)])


def check_request(out: str, plan: Plan, workers: int | None) -> None:
    """Raise `InputError` for all that can be known without a server."""
    EngineOptions(workers=workers)
    with storage_errors("write the results", out):
        plots = [f"{part}.png" for part in plan.parts if part != "accuracy"]
        check_out(out, [*(f"{part}.csv" for part in plan.parts), *plots])
    if set(plan.parts) == {"levels"}:
        choose_engine(EngineOptions("spark"))


def run_reproduction(
    out: str, plan: Plan, workers: int | None, cache: CacheOptions
) -> Reproduction:
    check_request(out, plan, workers)
    result = Reproduction()
    with (
        cache.open(content_key("reproduce")) as store,
        open_engine(EngineOptions("local", workers=workers), store) as engine,
    ):
        if "accuracy" in plan.parts:
            trials = measure_accuracy(plan.sizes("accuracy"), plan.seeds, store, engine)
            title = f"Jaccard of the edges against the truth: mean (range) of {plan.seeds} seeds"
            result.tables[title] = accuracy_table(trials)
            result.files["accuracy.csv"] = csv_bytes(trials)
        stopwatch = paper_timing.Stopwatch(store, engine, afresh=plan.retime)
        for part in _timed_parts(plan, result):
            timings = stopwatch.measure(_jobs(plan, part, engine))
            result.tables[EXPERIMENTS[part]] = timing_table(timings, part)
            result.files |= {f"{part}.csv": csv_bytes(timings), f"{part}.png": _plot(timings, part)}
        _write(result.files, out)
    result.remarks.append(f"Written to {without_secrets(out)}: {', '.join(result.files)}")
    return result


def _timed_parts(plan: Plan, result: Reproduction) -> list[Part]:
    parts: list[Part] = [part for part in dict.fromkeys(plan.parts) if part != "accuracy"]
    if "levels" not in parts:
        return parts
    parts.remove("levels")
    try:
        choose_engine(EngineOptions("spark"))
    except InputError as error:
        result.remarks.append(f"One level against two was not timed. {error}")
        return parts
    if plan.level_targets:
        result.remarks.append("The MLlib jobs ran one effect's 6 test lists; --full runs all 24.")
    # Last, so that Spark's process takes no cores from the other timings.
    return [*parts, "levels"]


def _jobs(plan: Plan, part: Part, engine: Engine) -> list[paper_timing.Timed]:
    sizes = plan.sizes(part)
    if part == "rows":
        return paper_timing.by_rows(sizes, engine.workers)
    if part == "workers":
        return paper_timing.by_workers(sizes[-1], engine.workers)
    return paper_timing.by_levels(sizes, engine.workers, plan.level_targets)


@stage("plot")
def _plot(timings: pd.DataFrame, part: Part) -> bytes:
    from causal_core.data.paper_plots import timing_plot

    return timing_plot(timings, part)


@stage("write results")
def _write(files: dict[str, bytes], out: str) -> None:
    with storage_errors("write the results", out):
        write_folder(out, files)
