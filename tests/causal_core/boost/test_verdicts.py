import numpy as np
import pandas as pd

from causal_core import discover
from causal_core.boost.inference.verdicts import WEAK_REASONS, Evidence, judge, rank
from tests.causal_core.boost.tables import row


def evidence(strength, q_value):
    strength, q_value = np.array(strength, float), np.array(q_value, float)
    effects = list(range(len(strength)))
    free, sign = 0 * strength + 1, 0 * strength
    p_value, alone = q_value / 2, 0 * strength
    return Evidence(
        effects, strength, alone, p_value, q_value, 5000, None, strength, free, sign, sign
    )


def test_each_kind_of_weak_link():
    found = evidence(
        [[0, 0.5, 0.04, 0.2], [0.001, 0, 0, 0], [0.02, 0, 0, 0], [0.15, 0, 0, 0]],
        [[1, 1e-9, 1e-9, 1e-9], [1e-9, 1, 1, 1], [0.03, 1, 1, 1], [1e-9, 1, 1, 1]],
    )
    reasons = np.array(WEAK_REASONS)[judge(found, 0.05)]
    assert reasons[0, 1] == reasons[0, 3] == reasons[3, 0] == ""
    assert reasons[0, 2] == "small beside this effect's strongest cause"
    assert reasons[1, 0] == "too small to matter"
    assert reasons[2, 0].startswith("barely significant")


def test_a_lone_modest_link_is_an_edge():
    assert judge(evidence([[0, 0.002], [0, 0]], [[1, 0.03], [1, 1]]), 0.05)[0, 1] == 0


def test_clear_links_come_first_by_strength_and_the_rest_by_evidence():
    score = rank(evidence([[0, 0.01, 0.3, 0.02, 0.001]], [[np.nan, 1e-30, 1e-5, 0.9, 0.2]]))[0]
    assert np.argsort(-score).tolist() == [2, 1, 4, 3, 0]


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
