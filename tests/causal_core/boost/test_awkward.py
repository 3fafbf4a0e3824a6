"""Every awkward kind, with no settings."""

import numpy as np
import pytest

from causal_core import discover
from causal_core.data.synthetic.awkward import KINDS, awkward_table
from tests.causal_core.boost.tables import edges


@pytest.mark.parametrize("kind", KINDS)
def test_few_false_edges_and_nearly_every_true_one(kind):
    false, found = [], []
    for seed in range(500, 520 if KINDS[kind].rows < 8000 else 504):
        frame, truth, keywords = awkward_table(kind, seed)
        shown = edges(discover(frame, **keywords))
        false.append(len(shown - set(truth)))
        found += [link in shown for link in truth]
    assert np.mean(false) <= 0.3
    assert np.mean(found) >= 0.9
