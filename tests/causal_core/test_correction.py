import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from causal_core.correction import false_discovery_rates


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_q_values_equal_scipys_and_nan_is_no_test(p_values):
    found = false_discovery_rates(np.array([np.nan, *p_values]))
    assert np.isnan(found[0])
    np.testing.assert_allclose(found[1:], false_discovery_control(p_values), atol=1e-300)
