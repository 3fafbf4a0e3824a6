"""A method's stages on a lag table, each stored under a key of all that it depends on."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from causal_core.data.errors import RunError
from causal_core.data.lag_table import LagTable
from causal_core.data.store import Store, code_digest, content_key
from causal_core.errors import InputError
from causal_core.method import Method, Plan, Sums, add_sums, choose_method
from causal_core.notes import list_names
from causal_core.settings import Settings
from causal_core.tables.rows import Rows, Span
from causal_core.tasks.engine import Engine, WorkerError, in_groups, until_abandoned
from causal_core.tasks.progress import in_flow, progress

if TYPE_CHECKING:
    from causal_core.graph import Graph

Examine = Callable[[Any, Rows, Sums, Sequence[int]], Iterator[Any]]

_MOST_CHUNKS_A_SUM = 4
_FEW_SERIES = 16
_SMALL_SAMPLE_CELLS = 1 << 21
_MLLIB_METHODS = ("gbc-linear", "gbc-tree")


@dataclass(frozen=True)
class Analysis:
    """All that a worker needs to run any stage. It holds no rows."""

    lags: LagTable
    settings: Settings
    on_mllib: bool = False

    @property
    def store(self) -> Store:
        return self.lags.store

    @cached_property
    def method(self) -> Method[Any, Any]:
        return choose_method(self.lags.layout, self.settings)

    @cached_property
    def profile_key(self) -> str:
        # What only the merge reads is left out, so that a new alpha computes nothing else.
        settings = replace(self.settings, alpha=Settings.alpha, same_time=False, targets=None)
        package = type(self.method).__module__.rpartition(".")[0]
        code = code_digest("causal_core", package)
        return content_key("profile", settings, self.method.version, code)

    @property
    def sums_key(self) -> str:
        return content_key("sums", self.profile_key)

    def finding_key(self, effect: int) -> str:
        return content_key("finding", self.profile_key, effect, self.on_mllib)

    def profile(self) -> Any:
        return self.store.need(self.profile_key, self.method.profile_type)

    def sample(self) -> Rows:
        return self.lags.read(self.method.held_spans(self.profile()))

    def unfinished(self) -> list[int]:
        """The effects that have no finding yet."""
        return [e for e in self.method.effects if not self.store.has(self.finding_key(e))]

    def __getstate__(self) -> dict[str, Any]:
        """Workers use the driver's key, and build a method of their own."""
        state = {**vars(self), "profile_key": self.profile_key}
        state.pop("method", None)
        return state


@dataclass(frozen=True)
class _TableOnEngine:
    """The lag table, scanned by the workers. Each scan is cached by groups of chunks."""

    analysis: Analysis
    engine: Engine

    def read(self, spans: Sequence[Span]) -> Rows:
        return self.analysis.lags.read(spans)

    def scan(self, label: str, measure: Callable[[Plan, Rows, Span], Sums], plan: Plan) -> Sums:
        return self.add_up(label, partial(_measure, self.analysis.lags, measure, plan))

    def add_up(self, label: str, stage: Callable[[list[Span]], Sums]) -> Sums:
        """Chunks are grouped and added in the same order on every engine."""
        analysis, store = self.analysis, self.analysis.store
        groups = in_groups(analysis.lags.chunks, _MOST_CHUNKS_A_SUM)
        keyed = {content_key("part-sums", analysis.profile_key, label, g): g for g in groups}
        self.engine.fill(label, store, stage, keyed)
        return add_sums(store.need(key, Sums) for key in keyed)


def plan_analysis(lags: LagTable, settings: Settings, engine: Engine) -> Analysis:
    return Analysis(lags, settings, engine.name == "spark" and settings.method in _MLLIB_METHODS)


def profile_table(analysis: Analysis, engine: Engine) -> None:
    if not analysis.store.has(analysis.profile_key):
        with progress("Profiling"):
            engine.run("profile", _profile, analysis, engine)


def gather_sums(analysis: Analysis, engine: Engine) -> None:
    if analysis.store.has(analysis.sums_key):
        return
    sums: Sums = {}
    if analysis.method.needs_sums(analysis.profile()):
        sums = _TableOnEngine(analysis, engine).add_up("Statistics", partial(_gather, analysis))
    analysis.store.put(analysis.sums_key, sums)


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
                examine = _on_mllib(analysis, engine, level_one=level_one)
                engine.run("test lists on MLlib", _examine, analysis, effects, examine)
            elif effects:
                batches = _batches(analysis, effects, engine)
                engine.map("test lists", partial(_examine, analysis), batches, causes_of)
    except WorkerError as error:
        untested = causes_of(analysis.unfinished())
        raise RunError(f"{error} The {untested} are untested, so there is no graph.") from error


def merge_findings(analysis: Analysis) -> "Graph":
    method = analysis.method
    keys = map(analysis.finding_key, method.effects)
    findings = [analysis.store.need(key, method.finding_type) for key in keys]
    return method.merge(analysis.profile(), findings)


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


def _profile(analysis: Analysis, engine: Engine) -> None:
    table = _TableOnEngine(analysis, engine)
    profile = analysis.method.profile(table.read(analysis.method.sample_spans()), table)
    analysis.store.put(analysis.profile_key, profile)


def _gather(analysis: Analysis, chunks: list[Span]) -> Sums:
    return _measure(analysis.lags, analysis.method.gather, analysis.profile(), chunks)


def _measure(
    lags: LagTable, measure: Callable[[Plan, Rows, Span], Sums], plan: Plan, chunks: list[Span]
) -> Sums:
    return add_sums(measure(plan, lags.part(chunk), chunk) for chunk in chunks)


def _examine(analysis: Analysis, effects: list[int], examine: Examine | None = None) -> None:
    store = analysis.store
    # A task that is run again, after its worker died, goes on from where that one stopped.
    left = [effect for effect in effects if not store.has(analysis.finding_key(effect))]
    if not left:
        return
    # Closing stops the method's threads, which would otherwise go on through every effect.
    with closing(_findings(analysis, left, examine or analysis.method.examine)) as findings:
        for effect, finding in until_abandoned(findings):
            store.put(analysis.finding_key(effect), finding)


def _findings(
    analysis: Analysis, effects: list[int], examine: Examine
) -> Generator[tuple[int, Any], None, None]:
    inputs = analysis.profile(), analysis.sample(), analysis.store.need(analysis.sums_key, Sums)
    done = 0
    try:
        for finding in examine(*inputs, effects):
            yield effects[done], finding
            done += 1
    except (InputError, RunError):
        raise
    except Exception as error:
        name = analysis.lags.layout.names[effects[min(done, len(effects) - 1)]]
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise RunError(
            f"The test lists of {name} failed ({cause}), so there is no graph."
        ) from error


def _on_mllib(analysis: Analysis, engine: Any, *, level_one: bool) -> Examine:
    from causal_core.tasks.mllib import POOL_SIZE, examine_on_mllib

    spark, read = engine.session, partial(_read_span, analysis.lags)
    pool_size = 1 if level_one else POOL_SIZE

    def examine(profile: Any, sample: Rows, sums: Sums, effects: Sequence[int]) -> Iterator[Any]:
        method: Any = analysis.method
        return examine_on_mllib(spark, method, profile, read, sample, sums, effects, pool_size)

    return examine


def _read_span(lags: LagTable, span: Span) -> Rows:
    return lags.read([span])
