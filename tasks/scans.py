"""The stages that pass over the lag table: the profile with its scans, and the statistics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

from causal_core.data.lag_table import LagTable
from causal_core.data.store import content_key
from causal_core.method import Sums, add_sums
from causal_core.tables.rows import Rows, Span
from causal_core.tasks.analysis import Analysis
from causal_core.tasks.engine import Engine, in_groups, until_abandoned
from causal_core.tasks.progress import progress
from causal_core.tasks.stage import stage

type Measure[Plan] = Callable[[Plan, Rows, Span], Sums]

_MOST_CHUNKS_A_SUM = 4


@stage("profile")
def profile_table(analysis: Analysis, engine: Engine) -> None:
    method, table = analysis.method, TableOnEngine(analysis, engine)
    with progress("Profiling"):
        profile = method.profile(table.read(method.sample_spans()), table)
    analysis.store.put(analysis.profile_key, profile)


@dataclass(frozen=True)
class TableOnEngine:
    """The lag table as a method's `Table`, which the workers scan."""

    analysis: Analysis
    engine: Engine

    def read(self, spans: Sequence[Span]) -> Rows:
        return self.analysis.lags.read(spans)

    def scan[Plan](self, label: str, measure: Measure[Plan], plan: Plan) -> Sums:
        """A plan may be large, so it reaches the workers through the store."""
        analysis, store = self.analysis, self.analysis.store
        plan_key = content_key("plan", plan)
        if not store.has(plan_key):
            store.put(plan_key, [plan])  # In a list, since None would read as a missing entry.
        groups = _groups(analysis, measure.__module__, measure.__qualname__, plan_key)
        shared = analysis.lags, measure, plan_key
        self.engine.fill(label, store, scan_chunks, groups, *shared, title=f"scan for {label}")
        return add_sums(store.need(key, Sums) for key in groups)


@stage("scan chunks")
def scan_chunks(chunks: list[Span], lags: LagTable, measure: Measure[Any], plan_key: str) -> Sums:
    """The plan is read back as the type that ``measure`` declares for it."""
    first, *_ = signature(measure, eval_str=True).parameters.values()
    (plan,) = lags.store.need(plan_key, list[first.annotation])  # type: ignore[name-defined]
    return _add_up(chunks, lags, measure, plan)


def gather_sums(analysis: Analysis, engine: Engine) -> None:
    store, groups = analysis.store, {}
    if store.has(analysis.sums_key):
        return
    if analysis.method.needs_sums(analysis.profile()):
        groups = _groups(analysis)
        engine.fill("Statistics", store, gather_chunks, groups, analysis)
    store.put(analysis.sums_key, add_sums(store.need(key, Sums) for key in groups))


@stage("statistics")
def gather_chunks(chunks: list[Span], analysis: Analysis) -> Sums:
    return _add_up(chunks, analysis.lags, analysis.method.gather, analysis.profile())


def _groups(analysis: Analysis, *measured: str) -> dict[str, list[Span]]:
    """Chunks by the key of their sums. They are grouped and added alike on every engine."""
    groups = in_groups(analysis.lags.chunks, _MOST_CHUNKS_A_SUM)
    return {content_key("part-sums", analysis.profile_key, measured, g): g for g in groups}


def _add_up[Plan](chunks: list[Span], lags: LagTable, measure: Measure[Plan], plan: Plan) -> Sums:
    return add_sums(measure(plan, lags.part(chunk), chunk) for chunk in until_abandoned(chunks))
