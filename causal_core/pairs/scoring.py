"""Score one pair: which of two columns is the cause?"""

from dataclasses import dataclass, field
from typing import Any

from causal_core.pairs.columns import Kinds, complete_columns
from causal_core.pairs.features import as_rows, measure
from causal_core.pairs.model import ModelChoice, PairModel, load_model
from causal_core.pairs.sample import Column, Kind, standard_form
from causal_core.pairs.verdicts import (
    CONSTANT,
    EXACT,
    FEWEST_ROWS,
    INDEPENDENT,
    TOO_FEW_ROWS,
    Verdict,
    credence,
    evidence,
    is_copy,
    judge,
)

_MOST_SUBSAMPLES = 8


@dataclass(frozen=True)
class Direction:
    """The answer for one pair.

    ``score`` is ``p_ab - p_ba``: from -1 (b causes a) to 1 (a causes b). ``reason`` says why a
    verdict is undecided. ``evidence`` gives each family of features' push towards "a causes b", in
    log odds, the strongest first. ``rows`` counts the rows in which both columns have a value.
    """

    score: float
    verdict: Verdict
    reason: str
    p_ab: float
    p_ba: float
    kinds: tuple[Kind, Kind]
    rows: int
    evidence: dict[str, float] = field(default_factory=dict, repr=False)

    @property
    def p_neither(self) -> float:
        """The probability of independence, a common cause, or a link that cannot be oriented."""
        return max(0.0, 1 - (self.p_ab + self.p_ba))


def direction(a: Any, b: Any, kinds: Kinds = None, model: ModelChoice = "default") -> Direction:
    """Tell which of two columns with no time order causes the other.

    Args:
        a, b: Equally long arrays, lists or series, matched by position. Rows with a missing or
            infinite value are left out.
        kinds: Two of "numeric", "categorical" and "binary". By default a column of two values is
            binary, other numbers are numeric, and text is categorical.
        model: "default", "paper", or the path of a model from ``gbcausal train-direction``.

    Raises:
        InputError: The columns, the kinds or the model cannot be used.
    """
    return score_columns(*complete_columns(a, b, kinds), load_model(model))


def unusable(a: Column, b: Column) -> str:
    """Why these complete columns can be neither scored nor trained on; empty if they can."""
    if len(a.values) < FEWEST_ROWS:
        return TOO_FEW_ROWS
    return CONSTANT if a.constant or b.constant else ""


def score_columns(a: Column, b: Column, model: PairModel) -> Direction:
    """``direction``, for columns that ``complete_columns`` has checked."""
    kinds, count = (a.kind, b.kind), len(a.values)
    if reason := unusable(a, b):
        return Direction(0.0, "undecided", reason, 0.0, 0.0, kinds, count)
    sample = standard_form(a, b)
    parts = sample.parts(_MOST_SUBSAMPLES)
    if all(map(is_copy, parts)):
        return Direction(0.0, "undecided", EXACT, 0.0, 0.0, kinds, count)
    rows = as_rows([measure(part, model.feature_set) for part in parts], model.names)
    linked = credence(parts[0])
    chances = (linked * model.probabilities(model.log_odds(rows).mean(axis=0))).tolist()
    p_ab, p_ba = chances[:: sample.sign] if sample.sign else [sum(chances) / 2] * 2
    verdict, reason = judge(parts[0], p_ab, p_ba) if linked == 1 else ("undecided", INDEPENDENT)
    reasons = evidence(model.names, sample.sign * model.contributions(rows))
    return Direction(p_ab - p_ba, verdict, reason, p_ab, p_ba, kinds, count, reasons)
