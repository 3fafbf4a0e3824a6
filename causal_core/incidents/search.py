"""Finding the incident in a table that opens with normal rows."""

import numpy as np

from causal_core.errors import InputError
from causal_core.incidents.breaks import CLEAR, shift_length
from causal_core.incidents.diagnosis import Diagnosis, departure, diagnose
from causal_core.incidents.ranking import weigh
from causal_core.incidents.signals import LEAST_NORMAL_ROWS, Signals, make_signals
from causal_core.tables.rows import Column, Rows, Span

# The shares of the table that are tried as its normal rows.
_OPENINGS = (0.25, 0.5, 0.75)
# A search of every row needs more evidence than a period that the user points at.
_NOTABLE = 1.4 * CLEAR
_SPIKE = 2


def find_incident(columns: tuple[Column, ...], rows: Rows) -> Span | None:
    """The rows of the first clear incident, and a few more in which its symptoms may show."""
    if len(rows) < 2 * LEAST_NORMAL_ROWS:
        raise InputError(
            f"Finding an incident takes {2 * LEAST_NORMAL_ROWS} rows, and the table has "
            f"{len(rows)}; say where it begins with --from."
        )
    firsts = sorted({max(int(share * len(rows)), LEAST_NORMAL_ROWS) for share in _OPENINGS})
    candidates = {_notable(columns, rows, first, len(rows)) for first in firsts}
    # With all the rows before it to learn from, a candidate may begin later, or be nothing new.
    confirmed = (_notable(columns, rows, *span) for span in sorted(filter(None, candidates)))
    return next(filter(None, confirmed), None)


def _notable(columns: tuple[Column, ...], rows: Rows, first: int, stop: int) -> Span | None:
    signals = make_signals(columns, rows, first, stop)
    unknown = np.zeros((len(signals), len(signals)), bool)
    found = diagnose(signals, unknown)
    notable = [_stands_out(signals, signal, one) for signal, one in enumerate(found)]
    if not any(notable):
        return None
    root = int((weigh(signals, found, unknown, None) * notable).argmax())
    broke = found[root].broke
    course = departure(signals, root, found[root])[broke.start - signals.first :]
    length = shift_length(np.abs(course) if broke.kind == "noise" else course)
    last = signals.row[: max(broke.start + length, broke.peak.stop) + signals.max_lag].max()
    return Span(signals.row_at(broke.start), int(last) + 1)


def _stands_out(signals: Signals, signal: int, one: Diagnosis) -> bool:
    """Noise with heavy tails makes spikes of its own, so there they need more evidence."""
    broke, needed = one.broke, _NOTABLE
    if broke.peak.stop - broke.peak.start <= _SPIKE and signals.spread[signal]:
        squares = (signals.values[signal] - one.equation.expected)[: signals.first] ** 2
        kurtosis = np.nansum(squares**2) * signals.seen[signal] / (np.nansum(squares) ** 2 or 1)
        needed *= np.clip(kurtosis / 3, 1, 3)
    return broke.evidence >= needed and broke.size >= _NOTABLE / 2
