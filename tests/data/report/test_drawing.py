from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.data.report.arrows import route_arrow
from causal_core.data.report.drawing import draw_graph
from tests.data.graphs import graph_of


@st.composite
def graphs(draw):
    n_series = draw(st.integers(2, 45))
    places = st.integers(0, n_series - 1)
    links = draw(st.lists(st.tuples(places, places), unique=True, max_size=60))
    names = [f"{i}{'w' * draw(st.integers(0, 30))}" for i in range(n_series)]
    return graph_of(names, [(a, b) for a, b in links if a != b])


def gap(point, box):
    """How far a point lies outside a box."""
    step = point - box.centre
    return max(abs(step.real) - box.size.real / 2, abs(step.imag) - box.size.imag / 2)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(graphs())
def test_boxes_keep_apart_and_arrows_join_the_right_ones(graph):
    drawing = draw_graph(graph)
    for a, b in combinations(drawing.boxes, 2):
        assert gap(a.centre, b._replace(size=a.size + b.size)) > 0
    boxes = {box.name: box for box in drawing.boxes}
    assert len(drawing.arrows) == len(graph.edges)
    for arrow in drawing.arrows:
        assert 0 < gap(arrow.route.start, boxes[arrow.link.cause]) < 12
        assert 0 < gap(arrow.route.head[0], boxes[arrow.link.effect]) < 12
        for share in np.linspace(0, 1, 9):
            at = arrow.route.point(share) - drawing.corner
            assert 0 < at.real < drawing.size.real
            assert 0 < at.imag < drawing.size.imag


def test_a_chain_reads_from_left_to_right():
    boxes = draw_graph(graph_of(list("cadb"), [(1, 3), (3, 0), (0, 2)])).boxes
    assert [box.name for box in sorted(boxes, key=lambda box: box.centre.real)] == list("abcd")


def test_arrows_both_ways_do_not_hide_each_other():
    there, back = draw_graph(graph_of(["a", "b"], [(0, 1), (1, 0)])).arrows
    assert abs(there.route.point(0.5) - back.route.point(0.5)) > 10


def test_an_arrow_bends_round_a_box_in_its_way():
    route = route_arrow(np.array([0j, 400, 200]), np.full(3, 60 + 28j), (0, 1), 10, set())
    assert abs(route.point(0.5).imag) > 14
