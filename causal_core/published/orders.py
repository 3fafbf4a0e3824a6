"""Test lists: the effect, the other series in some order, and last the cause."""

import math
from itertools import permutations

import numpy as np

from causal_core.errors import InputError

TestList = tuple[int, ...]

# Lists times series. Every order of 8 series makes 322,560 stages, and of 9, ten times that.
MOST_STAGES = 1_000_000


def orders_per_pair(n_series: int, sampled: int | None) -> int:
    every = math.factorial(n_series - 2)
    return every if sampled is None else min(every, sampled)


def check_list_count(n_series: int, n_pairs: int, sampled: int | None) -> None:
    count = n_pairs * orders_per_pair(n_series, sampled)
    most = MOST_STAGES // n_series
    if count <= most:
        return
    shown = f"{count:,}" if count < 10**21 else f"about 10^{math.log10(count):.0f}"
    if affordable := most // n_pairs:
        remedy = f"test a seeded sample of orders for each pair (--orders, at most {affordable:,})"
    else:
        remedy = "sample one order for each pair of fewer effects (--orders 1 with --targets)"
    raise InputError(
        f"{n_series:,} series make {shown} test lists, and the published algorithm runs at most "
        f"{most:,} of that length; {remedy}, or use the default method, with one list a pair."
    )


def make_lists(
    n_series: int, effect: int, causes: list[int], sampled: int | None, seed: int
) -> list[TestList]:
    """The lists of one effect, sorted so that those that start alike stand together."""
    lists: list[TestList] = []
    for cause in causes:
        conditions = [series for series in range(n_series) if series not in (effect, cause)]
        count = orders_per_pair(n_series, sampled)
        if count == orders_per_pair(n_series, None):
            orders = set(permutations(conditions))
        else:
            random = np.random.default_rng([seed, effect, cause])
            orders = set()
            while len(orders) < count:
                orders.add(tuple(random.permutation(conditions).tolist()))
        lists += [(effect, *order, cause) for order in orders]
    return sorted(lists)
