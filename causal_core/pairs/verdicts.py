"""From probabilities to a verdict, and from the trees' splits to reasons in plain words."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np

from causal_core.pairs.cuts import may_be_cut
from causal_core.pairs.dependence import dependence_p_value, line_p_value, normality_p_value
from causal_core.pairs.sample import Sample

Verdict = Literal["a->b", "b->a", "undecided"]

FEWEST_ROWS = 50
_LEAST_CHANCE = 0.75
_LEAST_CHANCE_IF_CUT = 0.9
_ALPHA = 0.01
# Where noise has a sharp edge, the slope's own error makes a true line's p-value far too small.
_LINE_ALPHA = 1e-6
_LINE_RATIO = 1e4

CONSTANT = "a column is constant"
TOO_FEW_ROWS = f"fewer than {FEWEST_ROWS} complete rows"
INDEPENDENT = "the columns look independent"
LINEAR_GAUSSIAN = "linear with Gaussian noise, which looks the same both ways"
EXACT = "each column is a copy of the other, in other units or labels"
LINE_DISAGREES = "a straight line with independent noise fits only the other way"
CUT = "the column of few values may be a coarse record of the other's effect"
COMMON_CAUSE = "a common cause is likelier than either direction"
UNCLEAR = "neither direction is likely enough"

FAMILIES = {
    "additive": "noise around a fitted curve",
    "band": "the band that one column fills along the other",
    "bins": "the shape of one column within bins of the other",
    "copula": "the pattern of the ranks",
    "curve": "how well a curve fits",
    "density": "slope and spread against density",
    "dependence": "the strength of the dependence",
    "extremes": "how extreme values go together",
    "linear": "noise around a straight line",
    "quantile": "quantile code length",
    "ranks": "noise around a curve, on ranks",
    "scale": "noise whose size varies",
    "shape": "each column's own distribution",
    "table": "the table of counts",
    "values": "each column's kind and distinct values",
    "warped": "noise after transforming the effect",
}


def is_copy(sample: Sample) -> bool:
    """Whether the columns differ only in their units or labels."""
    x, y = sample.x.values, sample.y.values
    if sample.x.discrete or sample.y.discrete:
        return len({len(np.unique(values)) for values in (x, y, x + 1j * y)}) == 1
    return np.array_equal(x, y)


def credence(sample: Sample) -> float:
    """1 for dependent columns; otherwise less, the more independent they look.

    A model can be sure from each column's own shape, though nothing links the two.
    """
    return _ALPHA / max(dependence_p_value(sample), _ALPHA)


def judge(sample: Sample, forward: float, backward: float) -> tuple[Verdict, str]:
    """The verdict on dependent columns and, if it is undecided, why. Tests overrule the model."""
    if normality_p_value(sample) > _ALPHA:
        return "undecided", LINEAR_GAUSSIAN
    likelier = max(forward, backward)
    if likelier < _LEAST_CHANCE:
        return "undecided", COMMON_CAUSE if 1 - forward - backward > likelier else UNCLEAR
    x_first = (forward > backward) == (sample.sign > 0)
    cause, effect = (sample.x, sample.y) if x_first else (sample.y, sample.x)
    if line_p_value(effect, cause) > max(_LINE_ALPHA, _LINE_RATIO * line_p_value(cause, effect)):
        return "undecided", LINE_DISAGREES
    if likelier < _LEAST_CHANCE_IF_CUT and may_be_cut(cause, effect, _ALPHA):
        return "undecided", CUT
    return ("a->b" if forward > backward else "b->a"), ""


def evidence(names: Sequence[str], pushes: np.ndarray) -> dict[str, float]:
    """The features' pushes summed by family, the strongest first."""
    totals: dict[str, float] = defaultdict(float)
    for name, push in zip(names, pushes.tolist(), strict=True):
        totals[FAMILIES[name.partition(".")[0]]] += push
    return dict(sorted(totals.items(), key=lambda item: -abs(item[1])))
