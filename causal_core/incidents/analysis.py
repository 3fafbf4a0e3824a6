"""From a prepared table and the rows of its incident to the explanation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_core.errors import InputError
from causal_core.incidents.diagnosis import Diagnosis, diagnose
from causal_core.incidents.explanation import Cause, Explanation
from causal_core.incidents.ranking import paths_to, weigh
from causal_core.incidents.reasons import give_reason
from causal_core.incidents.signals import LEAST_NORMAL_ROWS, Signals, make_signals
from causal_core.notes import Note
from causal_core.tables.names import match_name, name_matcher
from causal_core.tables.rows import Layout, Rows, Span

# The result keeps as many normal rows as the incident has, and at least this many.
_LEAST_KEPT = 40


@dataclass(frozen=True)
class Question:
    """The series that raised the alarm, and the known (cause, effect) pairs."""

    target: str | None = None
    links: tuple[tuple[str, str], ...] = ()

    def matched(self, names: Sequence[str]) -> Question:
        """With the table's own spelling of each name."""
        end = name_matcher(names, "--links")
        return Question(
            None if self.target is None else match_name(self.target, names, "--target"),
            tuple((end(cause), end(effect)) for cause, effect in self.links),
        )


def check_normal_rows(count: int) -> None:
    if count < LEAST_NORMAL_ROWS:
        raise InputError(
            f"Learning what is normal takes {LEAST_NORMAL_ROWS} rows before the incident, and "
            f"there are {count}; give more normal rows."
        )


def explain_rows(
    layout: Layout, rows: Rows, times: np.ndarray, span: Span, question: Question
) -> Explanation:
    """The rows before ``span`` are the normal ones. ``times`` has a label for each row."""
    check_normal_rows(span.start)
    names, question = layout.names, question.matched(layout.names)
    signals = make_signals(layout.columns, rows, *span)
    known = np.zeros((len(names), len(names)), bool)
    for cause, effect in question.links:
        known[names.index(cause), names.index(effect)] = cause != effect
    known = known[np.ix_(signals.owner, signals.owner)]
    found = diagnose(signals, known)
    alarm = None
    if question.target is not None:
        own = np.flatnonzero(signals.owner == names.index(question.target)).tolist()
        alarm = max(own, key=lambda signal: found[signal].moved.evidence)
    weight = weigh(signals, found, known, alarm)
    paths = [[]] * len(found) if alarm is None else paths_to(alarm, found, known)
    # A categorical series is judged by its heaviest category.
    heaviest: dict[int, int] = {}
    for signal in np.argsort(-weight, kind="stable").tolist():
        heaviest.setdefault(signals.owner[signal], signal)
    ranked = list(heaviest.values())
    scores = weight / (weight[ranked].sum() or 1) * max(one.broke.belief for one in found)
    kept = max(span.start - max(span.stop - span.start, _LEAST_KEPT), int(signals.row[0]))
    causes = [
        _cause(layout, signals, found, signal, float(scores[signal]), paths[signal], kept)
        for signal in ranked
    ]
    notes = layout.notes
    if alarm is not None and not found[alarm].amiss:
        text = f"{question.target} did nothing clearly unusual, so it says little about the cause."
        notes = (*notes, Note("quiet-alarm", text, (str(question.target),), "warning"))
    shown = times[kept : span.stop]
    return Explanation(tuple(causes), shown, span.start - kept, question.target, notes)


def _cause(
    layout: Layout,
    signals: Signals,
    found: Sequence[Diagnosis],
    signal: int,
    score: float,
    path: list[int],
    kept: int,
) -> Cause:
    one, column = found[signal], layout.columns[signals.owner[signal]]
    start = signals.row_at(one.broke.start if one.broke.clear else one.began) - kept
    lines = np.array([signals.values[signal], one.equation.expected])[:, signals.row >= kept]
    lines[1] = lines[1] if signals.seen[signal] else np.nan
    values, expected = np.exp(lines) if column.logged else lines
    return Cause(
        series=column.name,
        score=score,
        start=start if one.amiss else None,
        reason=give_reason(signals, layout.columns, found, signal),
        broke=one.broke.clear,
        path=tuple(layout.columns[signals.owner[step]].name for step in path),
        values=values,
        expected=expected,
        level=signals.level[signal],
    )
