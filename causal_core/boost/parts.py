"""A graph for each part of a table, with false discoveries controlled over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_core.boost.basis.plan import Basis
from causal_core.boost.counting import count_values, distinct
from causal_core.boost.effects import check_counted
from causal_core.boost.inference.finding import Finding
from causal_core.boost.inference.outcomes import decide, tested_p_values
from causal_core.boost.merging import pair_columns
from causal_core.boost.profile import Profile
from causal_core.boost.stages import Boost
from causal_core.boost.structure.survey import Structure
from causal_core.boost.windows import slide_windows
from causal_core.conditions import Key
from causal_core.correction import Correction
from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.method import Reader, SomeChunks, Table, chunk_spans
from causal_core.notes import Note, list_names
from causal_core.pair_table import build_tests
from causal_core.progress import counted
from causal_core.selection import TICK, Condition, Reading
from causal_core.tables.rows import MOST_VALUES, Rows, Span

MOST_TESTS = 20_000_000


@dataclass(frozen=True)
class Part:
    """``chunks`` are those that may hold its rows."""

    label: str
    condition: Condition
    chunks: tuple[Span, ...]


@dataclass(frozen=True)
class PartFinding:
    """What `decide` needs. A part of a long table has a ``basis`` of its own.

    ``fault`` says why nothing in the part could be tested, if so.
    """

    findings: list[Finding]
    reasons: dict[int, str]
    structure: Structure | None = None
    basis: Basis | None = None
    fault: str = ""


def plan_parts(method: Boost, table: Table) -> list[Part]:
    layout, selection = method.layout, method.selection
    reading = selection.by or Reading(Key("time"), TICK)
    counts = count_values(table, selection, reading)
    values = distinct(counts)
    if not selection.by:
        ranges = slide_windows(
            layout, method.settings.window or "", int(values[0]), int(values[-1])
        )
    elif not 2 <= len(values) <= MOST_VALUES:
        name = reading.key.name
        found = f"more than {MOST_VALUES} values" if len(values) > 1 else "one value at most"
        raise InputError(
            f"--by needs a few values that repeat, and {name!r} has {found}. For the rows in a "
            f"range, use --when {name}=LOW..HIGH."
        )
    else:
        ranges = {reading.key.label(value): (value, value) for value in values.tolist()}
    if (tests := len(ranges) * len(method.targets) * (len(layout.columns) - 1)) > MOST_TESTS:
        raise InputError(
            f"{len(ranges):,} parts make {tests:,} tests, and the most is {MOST_TESTS:,}; "
            "use fewer parts, series or targets."
        )
    held = {chunk: own for chunk in chunk_spans(layout) if (own := counts[chunk.start]).size}
    return [
        Part(
            label,
            Condition(reading, ((float(low), float(high)),)),
            tuple(chunk for chunk, own in held.items() if own[0] <= high and low <= own[-1]),
        )
        for label, (low, high) in ranges.items()
    ]


def examine_part(
    method: Boost, profile: Profile, sample: Rows, read: Reader, part: Part
) -> PartFinding:
    """``profile`` and ``sample`` are those of the whole table."""
    try:
        check_counted(len(part.chunks) and method.layout.n_rows, 1)
        own, settled, held, sums = method.within(
            part.condition, profile, sample, SomeChunks(read, part.chunks)
        )
    except InputError as error:
        return PartFinding(method.for_all(profile, []), {}, fault=str(error).removesuffix("."))
    findings = list(own.examine(settled, held, sums, own.effects))
    structure = own.survey(settled, held, findings)
    findings = [
        replace(each, equations=(), residuals=()) for each in own.for_all(settled, findings)
    ]
    basis = settled.basis if settled.shortlists else None
    return PartFinding(findings, settled.reasons, structure, basis)


def with_parts(graph: Graph, method: Boost, profile: Profile, sample: Rows, table: Table) -> Graph:
    """All of it, in this process."""
    parts = plan_parts(method, table)
    each = counted("Parts", parts, len(parts))
    found = [examine_part(method, profile, sample, table.read, part) for part in each]
    return add_parts(graph, method, profile, parts, found)


def add_parts(
    graph: Graph,
    method: Boost,
    profile: Profile,
    parts: Sequence[Part],
    found: Sequence[PartFinding],
) -> Graph:
    layout, settings, effects, targets = (
        method.layout,
        method.settings,
        method.effects,
        method.targets,
    )
    same_time = bool(settings.same_time)
    family = [tested_p_values(effects, each.findings, each.structure, same_time) for each in found]
    correction, columns = Correction(np.concatenate(family)), []
    for each in found:
        basis = each.basis or profile.basis
        outcomes = decide(
            layout, settings, basis, effects, each.findings, each.structure, correction
        )
        columns.append(
            pair_columns(layout, targets, each.reasons, each.findings, outcomes, settings.alpha)
        )
        if each.fault:
            columns[-1]["reason"][:] = each.fault[0].lower() + each.fault[1:]
    joined = {name: np.concatenate([each[name] for each in columns]) for name in columns[0]}
    tests, labels = (
        build_tests(layout, targets * len(parts), joined),
        [part.label for part in parts],
    )
    tests.insert(0, "part", pd.array(labels, dtype="str").repeat(len(tests) // len(parts)))
    notes = graph.notes
    if empty := [label for label, own in zip(labels, family, strict=True) if np.isnan(own).all()]:
        text = f"Too few rows to test any pair in the parts {list_names(empty, 6)}."
        notes += (Note("parts", text, level="warning"),)
    return replace(graph, parts=tests, notes=notes)
