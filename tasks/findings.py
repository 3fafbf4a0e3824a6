"""The stages that run the test lists, and store a finding for each effect."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from causal_core.data.errors import RunError
from causal_core.data.lag_table import LagTable
from causal_core.errors import InputError
from causal_core.method import Sums
from causal_core.notes import list_names
from causal_core.tables.rows import Rows, Span
from causal_core.tasks.analysis import Analysis
from causal_core.tasks.engine import Engine, WorkerError, until_abandoned
from causal_core.tasks.progress import in_flow, progress
from causal_core.tasks.stage import stage

if TYPE_CHECKING:
    from causal_core.tasks.spark_engine import SparkEngine

Examine = Callable[[Any, Rows, Sums, Sequence[int]], Iterator[Any]]

_FEW_SERIES = 16
_SMALL_SAMPLE_CELLS = 1 << 21


def run_test_lists(
    analysis: Analysis, effects: list[int], engine: Engine, *, level_one: bool = False
) -> None:
    """Examine the effects, storing each finding as it comes."""
    method, names, profile = analysis.method, analysis.lags.layout.names, analysis.profile()
    lists = {analysis.finding_key(e): method.count_lists(profile, e) for e in method.effects}

    def done() -> int:
        return sum(lists.get(key, 0) for key in analysis.store.keys())  # noqa: SIM118

    def causes_of(batch: list[int]) -> str:
        return f"causes of {list_names([names[effect] for effect in batch], most=3)}"

    try:
        with progress("Test lists", sum(lists.values()), done):
            if effects and analysis.on_mllib:
                spark = cast("SparkEngine", engine)
                examine_with_mllib(effects, analysis, spark, level_one=level_one)
            elif effects:
                batches = _batches(analysis, effects, engine)
                engine.map(examine_effects, batches, analysis, describe=causes_of)
    except WorkerError as error:
        untested = causes_of(analysis.unfinished())
        raise RunError(f"{error} The {untested} are untested, so there is no graph.") from error


@stage("test lists")
def examine_effects(effects: list[int], analysis: Analysis) -> None:
    _store_findings(effects, analysis, analysis.method.examine)


@stage("test lists on MLlib")
def examine_with_mllib(
    effects: list[int], analysis: Analysis, engine: "SparkEngine", *, level_one: bool
) -> None:
    from causal_core.tasks.mllib import POOL_SIZE, examine_on_mllib

    spark, read = engine.session, partial(_read_span, analysis.lags)
    pool_size = 1 if level_one else POOL_SIZE

    def examine(profile: Any, sample: Rows, sums: Sums, effects: Sequence[int]) -> Iterator[Any]:
        method: Any = analysis.method
        return examine_on_mllib(spark, method, profile, read, sample, sums, effects, pool_size)

    engine.aside(_store_findings, effects, analysis, examine)


def count_lists(analysis: Analysis, computed: list[int]) -> dict[str, int]:
    count = partial(analysis.method.count_lists, analysis.profile())
    total, fresh = sum(map(count, analysis.method.effects)), sum(map(count, computed))
    return {"total": total, "computed": fresh, "cached": total - fresh}


def _batches(analysis: Analysis, effects: list[int], engine: Engine) -> list[list[int]]:
    """A batch shares its set-up, so there is a task for each effect only where that is cheap."""
    n_series = len(analysis.lags.layout.columns)
    cells = n_series * sum(span.stop - span.start for span in analysis.method.sample_spans())
    small = cells < _SMALL_SAMPLE_CELLS // max(n_series // 100, 1)
    if engine.name == "local" and not (small and in_flow()):
        count = 1  # The kernels' own threads share one set-up.
    elif small and n_series <= _FEW_SERIES:
        count = len(effects)
    else:
        count = min(engine.slots, len(effects))
    return [effects[at::count] for at in range(count)]


def _store_findings(effects: list[int], analysis: Analysis, examine: Examine) -> None:
    store = analysis.store
    # A task that is run again, after its worker died, goes on from where that one stopped.
    left = [effect for effect in effects if not store.has(analysis.finding_key(effect))]
    if not left:
        return
    # Closing stops the method's threads, which would otherwise go on through every effect.
    with closing(_findings(analysis, left, examine)) as findings:
        for effect, finding in until_abandoned(findings):
            store.put(analysis.finding_key(effect), finding)


def _findings(
    analysis: Analysis, effects: list[int], examine: Examine
) -> Generator[tuple[int, Any]]:
    inputs = analysis.profile(), analysis.sample(), analysis.store.need(analysis.sums_key, Sums)
    done = 0
    try:
        for finding in examine(*inputs, effects):
            yield effects[done], finding
            done += 1
    except InputError, RunError:
        raise
    except Exception as error:
        name = analysis.lags.layout.names[effects[min(done, len(effects) - 1)]]
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise RunError(
            f"The test lists of {name} failed ({cause}), so there is no graph."
        ) from error


def _read_span(lags: LagTable, span: Span) -> Rows:
    return lags.read([span])
