from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from causal_core import InputError, discover
from causal_core.method import choose_method
from causal_core.pair_table import forbidden_pairs, required_pairs
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcd"))
LAYOUT = prepare(FRAME, TableOptions())[0]


def marked(mark, effects=(0, 1, 2, 3), **known):
    settings = choose_method(LAYOUT, Settings(1, "var", **known)).settings
    mask = mark(LAYOUT, effects, settings)
    assert mask.shape == (len(effects), 4)
    return {"abcd"[cause] + "abcd"[effects[line]] for line, cause in np.argwhere(mask)}


def test_no_series_drives_an_earlier_tier_and_one_in_no_tier_is_free():
    assert marked(forbidden_pairs, tiers=(("C",), ("a", "d", "a"))) == {"ac", "dc"}
    assert marked(forbidden_pairs, tiers=(("c",), ("a",), ("d",))) == {"ac", "dc", "da"}


def test_nothing_drives_an_exogenous_series():
    assert marked(forbidden_pairs, exogenous=("A", "b")) == {"ba", "ca", "da", "ab", "cb", "db"}


def test_only_the_effects_asked_for_are_marked():
    pairs = (("a", "d"), ("c", "b"), ("b", "a"))
    assert marked(required_pairs, [3, 1], required=pairs) == {"ad", "cb"}
    assert marked(forbidden_pairs, [3, 1], forbidden=(*pairs, ("d", "d"))) == {"ad", "cb"}
    assert marked(forbidden_pairs, [], exogenous=("a",)) == marked(required_pairs) == set()


def test_a_result_holds_the_tables_own_spelling():
    known = {"required": [["A", "B"]], "tiers": ["A", ["B", "c"]], "exogenous": "D"}
    settings = discover(FRAME, 1, method="var", **known).settings
    assert settings.required == (("a", "b"),)
    assert (settings.tiers, settings.exogenous) == ((("a",), ("b", "c")), ("d",))


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"required": [("a", "z")]}, "no column 'z' for --require"),
        ({"tiers": [["a"], ["z"]]}, "no column 'z' for --tier"),
        ({"exogenous": ["z"]}, "no column 'z' for --exogenous"),
        ({"required": ("a", "b")}, "required links as a list of .cause, effect. pairs"),
        ({"required": [("a", "A")]}, "from 'a' to itself"),
        ({"required": [("a", "b")], "forbidden": [("A", "B")]}, "required, but it is forbidden"),
        ({"required": [("a", "b")], "exogenous": ["b"]}, "required, but 'b' is exogenous"),
        ({"required": [("a", "b")], "tiers": [["b"], ["a"]]}, "'b' is in an earlier tier"),
        ({"tiers": [["a", "b"], ["c"], ["A"]]}, "'a' is in tiers 1 and 3"),
    ],
)
def test_a_mistake_or_a_contradiction_is_refused(known, message):
    with pytest.raises(InputError, match=message):
        discover(FRAME, 1, **known)


@pytest.mark.parametrize(
    ("method", "sought"), [("boost", True), ("linear", True), ("var", False), ("gbc-tree", False)]
)
def test_the_method_of_default_settings_may_be_changed_by_itself(method, sought):
    assert choose_method(LAYOUT, replace(Settings(), method=method)).settings.same_time is sought
