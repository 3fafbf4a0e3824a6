"""The stages that every method goes through, whichever engine runs them.

    check -> profile (a sample, and scans) -> gather (each chunk) -> examine (each effect)
    -> survey (all effects together) -> merge

Profiles and findings are dataclasses of plain values and arrays, so that they can be stored.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from causal_core.errors import InputError
from causal_core.knowledge import match_knowledge
from causal_core.progress import counted
from causal_core.settings import LONGEST_LAG, Settings
from causal_core.tables.limits import MOST_SERIES
from causal_core.tables.names import name_matcher
from causal_core.tables.rows import Layout, Rows, Span, join_rows

if TYPE_CHECKING:
    from causal_core.graph import Graph

Sums = dict[str, np.ndarray]
Reader = Callable[[Sequence[Span]], Rows]

# Every chunk is read with this many rows before it, from which its lags are built.
LEAD_ROWS = LONGEST_LAG + 112
_CHUNK_CELLS = 1 << 22

_CLASSES = {
    "boost": ("boost.stages", "Boost"),
    "linear": ("boost.stages", "Boost"),
    "gbc-linear": ("published.stages", "GbcLinear"),
    "gbc-tree": ("published.stages", "GbcTree"),
    "var": ("published.var", "Var"),
}


class Table(Protocol):
    """All the rows of a prepared table, wherever they are kept."""

    def read(self, spans: Sequence[Span]) -> Rows:
        """Some stretches of it as one."""

    def scan[Plan](
        self, label: str, measure: Callable[[Plan, Rows, Span], Sums], plan: Plan
    ) -> Sums:
        """Add up ``measure(plan, rows, chunk)`` over the chunks, as `Method.gather` is.

        ``measure`` is a module's own function, and ``plan`` is made of plain values and arrays.
        """


@dataclass(frozen=True)
class HeldTable:
    """A `Table` in memory."""

    layout: Layout
    rows: Rows

    def read(self, spans: Sequence[Span]) -> Rows:
        return join_rows([self.rows.cut(span) for span in spans])

    def scan[Plan](
        self, label: str, measure: Callable[[Plan, Rows, Span], Sums], plan: Plan
    ) -> Sums:
        return SomeChunks(self.read, chunk_spans(self.layout)).scan(label, measure, plan)


@dataclass(frozen=True)
class SomeChunks:
    """A `Table` whose scans pass over only some of its chunks, in this process."""

    reader: Reader
    chunks: Sequence[Span]

    def read(self, spans: Sequence[Span]) -> Rows:
        return self.reader(spans)

    def scan[Plan](
        self, label: str, measure: Callable[[Plan, Rows, Span], Sums], plan: Plan
    ) -> Sums:
        chunks = counted(label, self.chunks, len(self.chunks))
        return add_sums(measure(plan, self.read([with_lead(each)]), each) for each in chunks)


class Method[Profile, Finding](ABC):
    """A method bound to one table's layout and one set of settings.

    Building it is cheap, and raises `InputError` if the job cannot be done. No stage but `merge`
    may depend on ``alpha`` or ``same_time``, and a finding may not depend on ``targets``.
    """

    version: ClassVar[int]
    """Raised whenever a stage's output changes, which retires what is cached."""
    profile_type: type[Profile]
    finding_type: type[Finding]
    survey_type: ClassVar[Any] = None

    def __init__(self, layout: Layout, settings: Settings) -> None:
        self.layout = layout
        names = layout.names
        if not 2 <= len(names) <= MOST_SERIES:
            raise InputError(
                f"A graph needs from 2 to {MOST_SERIES:,} series, and the table has {len(names):,}."
            )
        if settings.targets == ():
            raise InputError("The list of targets is empty; leave it out to test every series.")
        target = name_matcher(names, "--targets")
        self.settings = replace(
            match_knowledge(names, settings),
            targets=settings.targets and tuple(map(target, settings.targets)),
            same_time=settings.seeks_same_time,
        )

    @property
    def effects(self) -> list[int]:
        """The positions of the series that are examined."""
        return self.targets

    @property
    def targets(self) -> list[int]:
        """The positions of the series whose causes are sought."""
        targets = set(self.settings.targets or self.layout.names)
        return [at for at, name in enumerate(self.layout.names) if name in targets]

    @abstractmethod
    def sample_spans(self) -> list[Span]:
        """The rows that `profile` starts from, fixed by position."""

    def held_spans(self, profile: Profile) -> list[Span]:
        """The rows that `examine` holds in memory."""
        return self.sample_spans()

    @abstractmethod
    def profile(self, sample: Rows, table: Table) -> Profile:
        """Settle all that `gather` needs to know beforehand."""

    @abstractmethod
    def needs_sums(self, profile: Profile) -> bool:
        """Whether `gather` must pass over the table; if not, the sample is enough."""

    @abstractmethod
    def gather(self, profile: Profile, rows: Rows, chunk: Span) -> Sums:
        """The statistics of one chunk. ``rows`` holds ``with_lead(chunk)``."""

    @abstractmethod
    def count_lists(self, profile: Profile, effect: int) -> int:
        """How many test lists the effect has."""

    @abstractmethod
    def examine(
        self, profile: Profile, sample: Rows, sums: Sums, effects: Sequence[int]
    ) -> Iterator[Finding]:
        """Run the test lists of each effect, yielding its finding as soon as it is done."""

    def survey(self, profile: Profile, sample: Rows, findings: Sequence[Finding]) -> Any:
        """What only all the findings together can show, as a `survey_type`."""
        return None

    @abstractmethod
    def merge(self, profile: Profile, findings: Sequence[Finding], survey: Any, /) -> "Graph":
        """Turn the findings of `effects`, in that order, into the graph."""

    def finish(self, profile: Profile, sample: Rows, findings: Sequence[Finding]) -> "Graph":
        return self.merge(profile, findings, self.survey(profile, sample, findings))


def choose_method(layout: Layout, settings: Settings) -> Method[Any, Any]:
    module, name = _CLASSES[settings.method]
    return getattr(import_module(f"causal_core.{module}"), name)(layout, settings)


def settle[Profile](method: Method[Profile, Any], table: Table) -> tuple[Profile, Rows]:
    """The profile, and the rows that `Method.examine` holds."""
    profile = method.profile(sample := table.read(method.sample_spans()), table)
    held = method.held_spans(profile)
    return profile, sample if held == method.sample_spans() else table.read(held)


def gather_sums[Profile](method: Method[Profile, Any], profile: Profile, table: Table) -> Sums:
    return table.scan("Statistics", method.gather, profile) if method.needs_sums(profile) else {}


def chunk_rows(n_series: int) -> int:
    """The rows in a chunk: a power of two, the same on every engine."""
    return 1 << int(np.clip(np.log2(_CHUNK_CELLS / n_series), 12, 19))


def chunk_spans(layout: Layout) -> list[Span]:
    size = chunk_rows(len(layout.columns))
    return [Span(at, min(at + size, layout.n_rows)) for at in range(0, layout.n_rows, size)]


def with_lead(chunk: Span) -> Span:
    return Span(max(chunk.start - LEAD_ROWS, 0), chunk.stop)


def add_sums(parts: Iterable[Sums]) -> Sums:
    total: Sums = {}
    for part in parts:
        for key, value in part.items():
            total[key] = total[key] + value if key in total else value
    return total
