from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from causal_core.links import LINK_TYPES
from tests.data.graphs import full_graph, graph_of, random_graph, same_step_graph, set_pair


def listed(graph, *columns):
    return [tuple(row) for row in graph.links[["a", "b", *columns]].to_numpy()]


def test_each_linked_pair_has_one_row_with_its_reason():
    assert listed(same_step_graph(), "lag", "direction", "reason") == [
        ("rain", "river", 2, "a->b", "the past of rain foretells river"),
        ("river", "pumps", 0, "a->b", "from the shape of the noise"),
        ("pumps", "power", 0, "undecided", "the noise of pumps is Gaussian"),
    ]
    assert same_step_graph().links["strength"][2] == 0.2


def test_arrows_both_ways_are_one_link_with_the_strongers_figures():
    graph = graph_of(["z", "y", "x"], [(1, 0), (2, 1), (0, 1)])
    set_pair(graph, "y", "z", lag=3)
    assert listed(graph, "lag", "direction", "reason") == [
        ("z", "y", 3, "both", "the past of y foretells z; the past of z foretells y"),
        ("y", "x", 1, "b->a", "the past of x foretells y"),
    ]


@pytest.mark.parametrize("target", ["pumps", "power"])
def test_one_row_is_enough_for_an_undecided_link(target):
    graph = same_step_graph()
    graph = replace(graph, tests=graph.tests[graph.tests["effect"] == target], same_time=None)
    assert ("pumps", "power", "undecided") in listed(graph, "direction")


def test_an_arrow_settles_a_pair_whose_other_row_is_linked():
    graph = graph_of(["a", "b"], [(1, 0)])
    set_pair(graph, "a", "b", verdict="linked", strength=0.9)
    assert listed(graph, "direction") == [("a", "b", "b->a")]


def test_same_time_rows_that_the_tests_lack_are_links_too():
    graph = full_graph(list("abcd"))
    assert listed(graph, "lag", "direction")[3:] == [
        ("a", "c", 0, "b->a"),
        ("b", "d", 0, "undecided"),
    ]
    assert (graph.links["reason"].str.len() > 0).all()


def test_no_links_is_an_empty_table_of_the_same_types():
    links = graph_of(["a", "b"], []).links
    assert list(links) == list(LINK_TYPES)
    pd.testing.assert_frame_equal(links, same_step_graph().links.head(0))


def test_links_agree_with_a_plain_loop():
    graph = random_graph(12, 70)
    edges, expected = set(zip(graph.edges["cause"], graph.edges["effect"], strict=True)), set()
    for first, second in zip(*np.triu_indices(12, 1), strict=True):
        a, b = graph.names[first], graph.names[second]
        if way := ["", "a->b", "b->a", "both"][((a, b) in edges) + 2 * ((b, a) in edges)]:
            expected.add((a, b, way))
    assert sorted(listed(graph, "direction")) == sorted(expected)
    assert graph.links["strength"].is_monotonic_decreasing
