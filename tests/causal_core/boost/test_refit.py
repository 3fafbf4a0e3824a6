import numpy as np
import pytest

from causal_core import InputError, discover
from causal_core.boost.refit import Refitter
from causal_core.settings import Settings
from causal_core.tables.options import TableOptions
from causal_core.tables.prepare import prepare
from tests.causal_core.boost.tables import LINK, edges, one_link, row


@pytest.fixture(scope="module", params=[3200, 64_000], ids=["held", "summed"])
def halves(request):
    """A table in which a drives b in the first half alone, and its refitter."""
    frame = one_link(rows=request.param, shape=lambda x: 0.5 * x * (np.arange(len(x)) < len(x) / 2))
    return frame, Refitter(*prepare(frame, TableOptions()), Settings(3))


def test_equal_weights_give_the_plain_result(halves):
    frame, refitter = halves
    expected = discover(frame, 3).tests["p_value"]
    for graph in (
        refitter.on_rows(np.ones(len(frame))),
        refitter.on_blocks(np.ones(refitter.n_blocks)),
    ):
        np.testing.assert_allclose(graph.tests["p_value"], expected, rtol=1e-9)


def test_a_half_gives_the_result_of_that_half(halves):
    frame, refitter = halves
    first = np.arange(refitter.n_blocks) < refitter.n_blocks // 2
    graph, alone = refitter.on_blocks(first), discover(frame[first[refitter.blocks]], 3)
    assert edges(graph) == LINK
    assert row(graph)["strength"] == pytest.approx(row(alone)["strength"], rel=0.05)
    assert graph.n_rows == pytest.approx(alone.n_rows, rel=0.01)
    assert row(refitter.on_rows(np.arange(len(frame)) > len(frame) / 2))["verdict"] == "none"


def test_weights_of_blocks_equal_those_of_their_rows(halves):
    _, refitter = halves
    weights = np.random.default_rng(0).poisson(1, refitter.n_blocks)
    one, other = refitter.on_blocks(weights), refitter.on_rows(weights[refitter.blocks])
    np.testing.assert_allclose(one.tests["strength"], other.tests["strength"], atol=1e-4)
    assert one.n_rows == pytest.approx(weights[refitter.blocks].sum(), rel=0.01)


def test_causes_reach_back_past_the_rows_that_count(halves):
    frame, refitter = halves
    assert edges(refitter.on_rows(np.arange(len(frame)) % 4 == 0)) == LINK


def test_bad_weights_are_refused(halves):
    with pytest.raises(InputError, match="0 or more to each block"):
        halves[1].on_blocks([1, -1])
