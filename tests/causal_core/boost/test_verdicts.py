import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core import discover
from causal_core.boost.inference.evidence import Lagged, gather_evidence
from causal_core.boost.inference.ranking import faint_scores
from causal_core.boost.inference.verdicts import INDIRECT, SMALL, _has_detour, judge
from causal_core.correction import Correction
from tests.causal_core.boost.tables import row


def lagged(found, count=6):
    """``found`` gives the strength, p-value and strength alone of some (cause, effect)."""
    strength, p_value, alone = np.zeros((count, count)), np.ones((count, count)), np.eye(count)
    for (cause, effect), figures in found.items():
        strength[effect, cause], p_value[effect, cause], alone[effect, cause] = figures
    return Lagged(np.arange(count), np.arange(count), p_value, strength, alone, 0 * alone)


def evidence_of(found):
    tests = lagged(found)
    bar = Correction(tests.p_value).bar(0.05)
    return gather_evidence(tests, None, tests.p_value <= bar, bar, same_time=False)


def faults(found):
    evidence = evidence_of(found)
    pairs = zip(evidence.cause, evidence.effect, strict=True)
    reasons = dict(zip(pairs, judge(evidence, np.zeros(6, bool))[0], strict=True))
    return [reasons[pair] for pair in found]


def test_a_link_is_small_by_itself_or_beside_one_that_touches_it():
    assert faults({(0, 1): (0.5, 0, 0.5), (2, 1): (0.03, 0, 0.03)}) == ["", SMALL]
    assert faults({(0, 1): (0.5, 0, 0.5), (2, 3): (0.003, 0, 0.003)}) == ["", ""]
    assert faults({(0, 1): (0.99, 0, 0.99), (2, 1): (0.06, 0, 0.06)}) == ["", ""]
    assert faults({(0, 1): (0.001, 0, 0.001)}) == [SMALL]
    assert faults({(0, 1): (0.01, 0.001, 0.01)}) == [SMALL]


def test_a_link_that_a_far_stronger_chain_explains_is_indirect():
    chain = {(0, 1): (0.3, 0, 0.3), (1, 2): (0.3, 0, 0.3)}
    assert faults(chain | {(0, 2): (0.04, 0, 0.2)}) == ["", "", INDIRECT]
    assert faults(chain | {(0, 2): (0.04, 0, 0.04)}) == ["", "", ""]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_detours_are_those_of_the_widest_paths(seed):
    rng = np.random.default_rng(seed)
    sizes = np.triu(rng.random((6, 6)) * (rng.random((6, 6)) < 0.6), 1)
    found = {(a, b): (sizes[a, b], 0, 0) for a, b in np.argwhere(sizes)}
    evidence, widest = evidence_of(found), sizes + sizes.T
    for middle in range(6):
        widest = np.maximum(widest, np.minimum.outer(widest[middle], widest[middle]))
    expected = evidence.direct < 0.6 * widest[evidence.effect, evidence.cause]
    np.testing.assert_array_equal(_has_detour(evidence, 0.6), expected)


def test_pairs_that_are_no_links_go_by_their_evidence():
    score = faint_scores(lagged({(1, 0): (0.02, 0.9, 0), (2, 0): (0.001, 0.2, 0)}), 5000)
    assert 0 < score[0, 1] < score[0, 2] < 1e-4


def test_a_controller_is_an_edge_when_only_what_it_controls_is_a_target():
    noise = np.random.default_rng(0).normal(size=(4000, 3))
    values = np.zeros(noise.shape)
    for t in range(1, len(values)):
        heater, room, outside = values[t - 1]
        room = 0.9 * room + 0.5 * heater + 0.3 * outside + 0.3 * noise[t, 1]
        values[t] = -1.2 * room + 0.1 * noise[t, 0], room, 0.9 * outside + noise[t, 2]
    frame = pd.DataFrame(values, columns=["heater", "room", "outside"])
    for targets in (None, ["room"]):
        assert row(discover(frame, targets=targets), "heater", "room")["verdict"] == "edge"
