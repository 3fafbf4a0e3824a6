from importlib.resources import files

import numpy as np
import pandas as pd

from causal_core import direction
from causal_core.data.real_pairs import listed_pairs, read_real, with_subsets
from causal_core.pairs.scoring import unusable


def test_no_family_or_table_is_both_fitted_and_held_out():
    listed = pd.read_csv(files("causal_core.data") / "real_pairs.csv")
    assert listed.groupby("family")["held_out"].nunique().max() == 1
    assert listed.groupby(["package", "table"])["family"].nunique().max() == 1
    pairs = {(r.package, r.table, frozenset((r.a, r.b))) for r in listed.itertuples()}
    assert len(pairs) == len(listed) == len(listed_pairs(False)) + len(listed_pairs(True))


def test_every_pair_that_is_fitted_can_be_read_and_scored():
    assert not any(unusable(a, b) for a, b, _ in read_real(listed_pairs(held_out=False)))


def test_subsets_keep_rows_whole():
    (pair,) = read_real([p for p in listed_pairs(False) if p.table == "quakes"][:1])
    whole, *subsets = with_subsets(pair, np.random.default_rng(0))
    assert whole is pair
    rows = set(zip(pair.a.values, pair.b.values, strict=True))
    for a, b, label in subsets:
        assert 250 <= len(a.values) <= 900
        assert set(zip(a.values, b.values, strict=True)) <= rows
        assert label == pair.label


def test_the_default_model_holds_on_real_pairs_that_it_never_saw():
    pairs = list(read_real(listed_pairs(held_out=True)))
    found = [direction(a.values, b.values, (a.kind, b.kind)) for a, b, _ in pairs]
    causal = np.array([pair.label == 1 for pair in pairs])
    right = np.array([one.score > 0 for one in found])
    decided = np.array([one.verdict != "undecided" for one in found])
    assert right[causal].mean() > 0.7
    assert right[causal & decided].mean() > 0.9
    assert decided[causal].mean() > 0.15 > 0.1 > decided[~causal].mean()
