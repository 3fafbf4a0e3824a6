import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core import InputError, direction
from causal_core.data.synthetic.pairs import make_pair, make_pairs
from causal_core.pairs import verdicts
from causal_core.pairs.evaluation import accuracy, chalearn_measure

MODELS = ("default", "paper")
quick = settings(max_examples=40, deadline=None, derandomize=True)


def saturating(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return x, np.tanh(2 * x) + 0.25 * rng.normal(size=rows)


def disguised(values, kind, rng):
    """The same column in other units, or under other labels."""
    if kind == "numeric":
        return (values + rng.normal(0, 50)) * rng.choice([-1, 1]) * 10 ** rng.uniform(-9, 9)
    return np.array([f"label {n}" for n in rng.permutation(50)])[values.astype(int)]


@pytest.mark.parametrize("model", MODELS)
def test_an_easy_pair(model):
    found = direction(*saturating(), model=model)
    assert (found.verdict, found.reason, found.rows) == ("a->b", "", 600)
    assert found.score == found.p_ab - found.p_ba > 0.5
    assert found.p_ab + found.p_ba + found.p_neither == pytest.approx(1)
    assert next(iter(found.evidence.values())) > 0


@pytest.mark.parametrize("model", MODELS)
@quick
@given(number=st.integers(0, 10_000))
def test_swapping_negates_and_units_labels_and_order_change_nothing(model, number):
    a, b, _ = make_pair(number, seed=7)
    rng = np.random.default_rng(number)
    order = rng.permutation(len(a.values))
    found = direction(a.values, b.values, (a.kind, b.kind), model)
    other = direction(*(disguised(c.values, c.kind, rng)[order] for c in (b, a)), model=model)
    assert other.score == pytest.approx(-found.score, abs=1e-9)
    assert other.verdict == {"a->b": "b->a", "b->a": "a->b"}.get(found.verdict, "undecided")


def test_a_balanced_design_is_as_invariant():
    rng = np.random.default_rng(0)
    dose = np.repeat(np.arange(10.0), 30)
    response = np.sqrt(dose) + rng.normal(0, 0.5, 300)
    for kind in ("numeric", "categorical"):
        score = direction(dose, response, (kind, "numeric")).score
        for _ in range(4):
            assert direction(disguised(dose, kind, rng), -response).score == score


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", MODELS)
@quick
@given(
    pools=st.tuples(*[st.lists(st.floats(), min_size=1, max_size=30)] * 2),
    rows=st.sampled_from([0, 1, 50, 200, 2000]),
    rare=st.booleans(),
)
def test_any_floats_get_a_score(model, pools, rows, rare):
    rng = np.random.default_rng(rows)
    a, b = (rng.choice(pool, rows) for pool in pools)
    if rare:
        a[3:] = 0
    found = direction(a, b, model=model)
    assert -1 <= found.score <= 1
    assert direction(b, a, model=model).score == -found.score


def test_the_default_beats_the_paper_and_its_verdicts_hold():
    pairs = list(make_pairs(0, 300, seed=11))
    labels = np.array([pair.label for pair in pairs])
    found = {
        model: [direction(a.values, b.values, (a.kind, b.kind), model) for a, b, _ in pairs]
        for model in MODELS
    }
    scores = {model: np.array([one.score for one in found[model]]) for model in MODELS}
    measures = {model: chalearn_measure(labels, scores[model]) for model in MODELS}
    assert measures["default"] > measures["paper"] + 0.03 > 0.75
    assert accuracy(labels, scores["default"]) > 0.8
    decided = np.array([one.verdict != "undecided" for one in found["default"]])
    assert decided[labels != 0].mean() > 0.25
    assert np.mean(np.sign(scores["default"][decided]) == labels[decided]) > 0.85


def test_independent_and_linear_gaussian_pairs_are_undecided():
    rng = np.random.default_rng(0)
    apart = [direction(rng.gamma(2, size=500), rng.random(500)) for _ in range(30)]
    linear = [direction(x, x + e) for x, e in rng.normal(size=(30, 2, 500))]
    assert all(one.verdict == "undecided" for one in apart + linear)
    assert sum(one.reason == verdicts.INDEPENDENT for one in apart) >= 28
    assert sum(one.reason == verdicts.LINEAR_GAUSSIAN for one in linear) >= 28


def test_independent_columns_score_near_zero_whatever_their_shapes():
    rng = np.random.default_rng(0)
    sites = np.arange(120) % 3
    found = [direction(sites, np.tanh(3 * rng.normal(size=120))) for _ in range(20)]
    assert np.median([abs(one.score) for one in found]) < 0.02
    assert np.median([one.p_neither for one in found]) > 0.95


def test_a_common_cause_is_undecided():
    rng = np.random.default_rng(0)
    hidden = rng.uniform(-2, 2, (20, 1000))
    found = [direction(*(z + rng.normal(0, 0.6, (2, 1000)))) for z in hidden]
    assert sum(one.reason == verdicts.COMMON_CAUSE for one in found) >= 17


@pytest.mark.parametrize(
    ("law", "slope"), [("uniform", 0.8), ("laplace", 0.8), ("exponential", 0.3)]
)
def test_linear_pairs_with_other_noise_are_oriented(law, slope):
    draws = getattr(np.random.default_rng(0), law)(size=(10, 2, 1500))
    assert [direction(x, slope * x + e).verdict for x, e in draws].count("a->b") >= 9


def test_a_sum_of_like_exponentials_is_never_called_backwards():
    """Backwards it is exactly a uniform share of a gamma amount, which is as plausible."""
    draws = np.random.default_rng(0).exponential(size=(10, 2, 1500))
    assert "b->a" not in [direction(x, x + e).verdict for x, e in draws]
    assert "a->b" not in [direction(x + e, x).verdict for x, e in draws]


def test_a_long_pair_is_scored_whatever_its_order():
    x, y = saturating(100_000)
    found = direction(x, y)
    assert (found.verdict, found.rows) == ("a->b", 100_000)
    assert direction(np.sort(x), y[np.argsort(x)]) == found


def test_rows_with_a_gap_are_left_out():
    x, y = saturating()
    gappy = pd.Series([None, pd.NA, 1.0, *x, 2.0], dtype=object)
    assert direction(gappy, [1, 2, np.nan, *y, np.inf]) == direction(x, y)
    assert direction(np.ma.masked_equal([-999, *x], -999), [0, *y]) == direction(x, y)


def test_labels_are_read_as_people_type_them():
    x, y = saturating()
    words = np.array(["low", "mid", "high"], dtype=object)[np.digitize(x, [-0.5, 0.5])]
    typed = [f" {word.title()}" if at % 7 == 0 else word for at, word in enumerate(words)]
    assert direction([*typed, "NA", "n/a"], [*y, 0, 1]) == direction(words, y)


def test_kinds_are_inferred():
    x, y = saturating()
    words = np.array(["low", "mid", "high"])[np.digitize(x, [-0.5, 0.5])]
    assert direction(words, y > 0).kinds == ("categorical", "binary")
    assert direction(pd.Categorical(np.round(x)), np.round(y)).kinds == ("categorical", "numeric")
    assert direction(x.astype(str), y[:, None]) == direction(x, y)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(100 * x), unit="D")
    assert direction(days, y) == direction(np.round(100 * x), y)
    assert direction(list(days.date), y) == direction(days, y)


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (np.ones(80), np.arange(80), verdicts.CONSTANT),
        ([], [], verdicts.TOO_FEW_ROWS),
        ([1, 2, 3], [2, 4, 9], verdicts.TOO_FEW_ROWS),
        (np.full(80, np.nan), np.arange(80), verdicts.TOO_FEW_ROWS),
        (saturating()[0], 32 - 1.8 * saturating()[0], verdicts.EXACT),
        (np.arange(80), -np.arange(80), verdicts.EXACT),
        (np.arange(80) % 4, list("dbca") * 20, verdicts.EXACT),
    ],
)
def test_pairs_that_hold_no_evidence(a, b, reason):
    found = direction(a, b)
    assert (found.score, found.verdict, found.reason) == (0, "undecided", reason)


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (np.arange(99), {}, "different lengths, 99 and 100"),
        (np.ones((100, 2)), {}, "one-dimensional"),
        ("text", {}, "one-dimensional"),
        ([[1, 2]] * 100, {}, "one number or label a row"),
        (np.arange(100) * 1j, {}, "complex"),
        ([10**400 + n for n in range(100)], {}, "past 1e308"),
        ([f"id{n}" for n in range(100)], {}, "too many for categories"),
        ([*range(99), "oops"], {}, "'oops' among its numbers"),
        (np.arange(100), {"kinds": ("binary", "numeric")}, "not binary"),
        (np.arange(100), {"kinds": "numeric"}, "kinds must be two of"),
        (np.arange(100), {"model": "best"}, "no model 'best'"),
    ],
)
def test_bad_input_is_explained(a, options, message):
    with pytest.raises(InputError, match=message):
        direction(a, np.arange(100) ** 2, **options)
