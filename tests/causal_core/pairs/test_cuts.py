from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from statsmodels.miscmodels.ordinal_model import OrderedModel

from causal_core import direction
from causal_core.pairs import cuts, verdicts
from causal_core.pairs.columns import complete_columns
from causal_core.pairs.sample import Column, standard_form
from causal_core.pairs.views import View

RECORDS = {
    "rating": lambda y: np.clip(np.round(1.4 * y / y.std()), -2, 2),
    "quartile": lambda y: pd.qcut(y, 4, labels=False),
    "decile": lambda y: pd.qcut(y, 10, labels=False),
    "grade": lambda y: np.array(list("cadb"))[np.digitize(y, [-1, 0, 0.7])],
    "yes or no": lambda y: y > 0,
    "rounded": lambda y: np.round(2 * y),
    "percentile": lambda y: pd.qcut(y, 100, labels=False),
    "rank": lambda y: np.argsort(np.argsort(y)),
}


def view(values):
    return View(Column(np.asarray(values, float), "numeric"), 0)


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("record", RECORDS)
def test_a_graded_effect_is_not_called_the_cause(record, model):
    rng = np.random.default_rng(0)
    for rows, noise in product((120, 500, 1500), (0.1, 0.4, 1.0)):
        x, error = rng.normal(size=(2, rows))
        assert direction(x, RECORDS[record](x + noise * error), model=model).verdict != "b->a"


@pytest.mark.parametrize(
    ("forward", "backward", "expected"),
    [
        (0.05, 0.85, ("undecided", verdicts.CUT)),
        (0.02, 0.95, ("b->a", "")),
        (0.85, 0.05, ("a->b", "")),
    ],
)
def test_a_column_that_may_be_cut_needs_more_to_be_a_cause(forward, backward, expected):
    x, error = np.random.default_rng(0).normal(size=(2, 1000))
    sample = standard_form(*complete_columns(np.exp(x), RECORDS["rating"](x + error)))
    assert verdicts.judge(sample, forward, backward) == expected


@pytest.mark.parametrize(
    "outcome",
    [
        lambda group, rng: group + rng.normal(0, 0.15, 900),
        lambda group, rng: group + rng.exponential(1, 900),
        lambda group, rng: (group == 1) + rng.uniform(-1, 1, 900),
    ],
)
def test_groups_that_no_cut_explains_are_still_causes(outcome):
    group = np.arange(900) % 3
    columns = complete_columns(group, outcome(group, np.random.default_rng(0)))
    assert not cuts.may_be_cut(*columns, 0.01)
    assert direction(*(column.values for column in columns)).verdict == "a->b"


def test_the_fit_equals_statsmodels_ordered_probit():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 400))
    codes = np.digitize(inputs[0] - 0.5 * inputs[1] + rng.normal(size=400), [-1, 0.2, 1.5])
    model = OrderedModel(codes, inputs.T, distr="probit")
    fitted = model.fit(method="bfgs", disp=False).params
    edges = model.transform_threshold_params(fitted)
    expected = ndtr(edges[[codes, codes + 1]] - fitted[:2] @ inputs)
    np.testing.assert_allclose(cuts._ordered_probit(inputs, view(codes)), expected, atol=1e-3)


def test_true_cuts_are_seldom_ruled_out():
    draws = np.random.default_rng(0).normal(size=(100, 2, 300))
    views = [(view(x), view(RECORDS["rating"](x + e))) for x, e in draws]
    for test in (cuts.cut_p_value, cuts.one_peak_p_value):
        assert np.mean([test(*pair) < 0.05 for pair in views]) <= 0.05
