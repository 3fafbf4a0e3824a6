import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.data.report.drawing import draw_graph
from causal_core.data.report.matrix import strength_matrix
from causal_core.data.report.names import isolate, short_names
from causal_core.tables.rows import TimeStep
from tests.data.graphs import graph_of

PARTS = st.lists(st.sampled_from(["a", "b", "north_", "_sensor_", " ", "\n", "…", " (2)"]))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(PARTS.map("".join), unique=True, max_size=9), st.integers(7, 30))
def test_different_names_get_different_short_labels(names, most):
    labels = short_names(names, most)
    assert len(set(labels.values())) == len(names)
    assert all(len(label) <= most + len(" (9)") for label in labels.values())


def test_a_label_keeps_the_part_that_differs():
    names = [f"northern_plant_building_{x}_second_floor_sensor" for x in ("A", "B")]
    graph = graph_of(names, [(0, 1)])
    boxes = [box.text for box in draw_graph(graph).boxes]
    for first, second in (boxes, strength_matrix(graph).labels.values()):
        assert "_A_" in first
        assert "_B_" in second
    assert all(f"_{x}_" in graph.summary() for x in "AB")
    first, second = short_names(["line_A_north", "line_B_north"], 7).values()
    assert ("A" in first, "B" in second) == (True, True)


def test_only_leftward_phrases_are_fenced_in():
    assert isolate("נהר גדול → גשם_1, é") == "\u2068נהר גדול\u2069 → \u2068גשם_1\u2069, é"


@pytest.mark.parametrize(
    ("step", "lag", "said"),
    [
        (TimeStep(30, "minute"), 191, "3 days 23 hours 30 minutes"),
        (TimeStep(15, "minute"), 6, "90 minutes"),
        (TimeStep(5, "minute"), 288, "24 hours"),
        (TimeStep(1, "hour"), 168, "7 days"),
        (TimeStep(0.1, "second"), 1200, "2 minutes"),
        (TimeStep(250, "millisecond"), 10, "2.5 seconds"),
        (TimeStep(1, "working day"), 100, "100 working days"),
    ],
)
def test_a_long_delay_is_said_in_larger_units(step, lag, said):
    assert step.describe(lag) == said
