from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.data.report.arrows import route_arrow
from causal_core.data.report.drawing import draw_graph, lay_out
from tests.data.graphs import drivers_of, graph_of, same_step_graph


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


def test_graphs_can_share_one_layout():
    graphs = [graph_of(list("abcd"), links) for links in ([(0, 1), (1, 2)], [(2, 1), (3, 0)], [])]
    centres = lay_out(graphs, width=330)
    first, second, third = (draw_graph(graph, centres, width=330) for graph in graphs)
    assert [box[:4] for box in first.boxes] == [box[:4] for box in third.boxes]
    assert [arrow.link[:2] for arrow in second.arrows] == [("c", "b"), ("d", "a")]
    assert first.size.real < 400


def test_a_chain_reads_from_left_to_right():
    boxes = draw_graph(graph_of(list("cadb"), [(1, 3), (3, 0), (0, 2)])).boxes
    assert [box.name for box in sorted(boxes, key=lambda box: box.centre.real)] == list("abcd")


def test_arrows_both_ways_do_not_hide_each_other():
    there, back = draw_graph(graph_of(["a", "b"], [(0, 1), (1, 0)])).arrows
    assert abs(there.route.point(0.5) - back.route.point(0.5)) > 10


def test_an_arrow_bends_round_a_box_in_its_way():
    route = route_arrow(np.array([0j, 400, 200]), np.full(3, 60 + 28j), (0, 1), 10, set())
    assert abs(route.point(0.5).imag) > 14


def test_an_undecided_link_is_one_line_with_no_head():
    arrows = [arrow for arrow in draw_graph(same_step_graph()).arrows if not arrow.dashed]
    assert [(*arrow.link[:2], arrow.link.label, bool(arrow.route.head)) for arrow in arrows] == [
        ("rain", "river", "10 minutes", True),
        ("river", "pumps", "same step", True),
        ("pumps", "power", "same step", False),
    ]


def test_a_hidden_driver_is_not_a_series_of_the_same_name():
    names = ["hidden 1", "b", "c"]
    drawing = draw_graph(graph_of(names, [], drivers=drivers_of({"hidden 1": names})))
    assert [box.hidden for box in drawing.boxes] == [False, False, False, True]
    assert [arrow.ends for arrow in drawing.arrows] == [(3, 0), (3, 1), (3, 2)]


def test_a_driver_of_very_many_series_is_left_to_the_words():
    names = [f"x{i}" for i in range(40)]
    drivers = drivers_of({"hidden 1": names, "hidden 2": names[:3]})
    drawing = draw_graph(graph_of(names, [], drivers=drivers))
    assert [box.name for box in drawing.boxes if box.hidden] == ["hidden 2"]
    assert "no room for 1 hidden driver" in drawing.caption
