import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pyarrow import csv, parquet

from causal_core.data.synthetic.random_graphs import FAMILIES, MOMENTS
from causal_core.data.synthetic.systems import make_system, write_system
from causal_core.data.synthetic.terms import DEPTH, Term, advance, term_table
from causal_core.data.truth import read_truth
from causal_core.errors import InputError

ROOT_2 = np.sqrt(2)


def published_noise(name, values):
    """What the paper's equations leave of each value."""
    (x1, x2, x3, x4), before = values[1:-1].T, values[:-2, 0]
    g1, g3, g4 = (np.exp(-(x**2) / 2) for x in (x1, x3, x4))
    curved_x4 = -1.15 * g1 + 0.2 * ROOT_2 * g4 + 1.35 * g3
    means = [
        0.125 * ROOT_2 * g1 if name == "nonlinear" else 0.95 * ROOT_2 * x1 - 0.9 * before,
        0.5 * x2 if name == "linear" else 1.2 * g1,
        -0.5 * x1 + 0.25 * ROOT_2 * (x3 + x2),
        -0.95 * x4 - 0.25 * ROOT_2 * x3 if name == "linear" else curved_x4,
    ]
    return values[2:] - np.column_stack(means)


@pytest.mark.parametrize(
    ("name", "links"),
    [("linear", "13 23 34"), ("nonlinear", "12 13 14 23 34"), ("hybrid", "12 13 14 23 34")],
)
def test_published_systems_follow_their_equations(name, links):
    system = make_system(name, seed=5)
    noise = published_noise(name, system.frame(1000).to_numpy())
    assert noise == pytest.approx(np.random.default_rng([5, 1]).normal(size=(1500, 4))[502:])
    assert system.truth == [(f"x{a}", f"x{b}") for a, b in links.split()]


@pytest.mark.parametrize("shape", MOMENTS)
def test_each_shape_has_its_stated_mean_and_spread(shape):
    values = np.random.default_rng(0).normal(size=(400_000, 3)) * [1, 1, 0]
    advance(values, term_table([Term(2, 0, 1.0, shape, partner=1)]))
    effect = values[DEPTH:, 2]
    assert (effect.mean(), effect.std()) == pytest.approx(MOMENTS[shape], abs=0.006)


@pytest.mark.parametrize("family", FAMILIES)
def test_values_depend_on_the_seed_alone(family):
    system = make_system("random", family=family, seed=1)
    values = system.frame(100).to_numpy()
    for block_rows in (1, 7):
        assert np.array_equal(np.concatenate(list(system.blocks(60, block_rows))), values[:60])
    assert not np.allclose(make_system("random", family=family, seed=2).frame(100), values)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("n_series", "n_edges"), [(6, 0), (2, 2), (8, 12), (12, 132), (300, 450)])
def test_random_systems_have_their_size_and_stay_stable(family, n_series, n_edges):
    for seed in range(3):
        system = make_system("random", family=family, n_series=n_series, n_edges=n_edges, seed=seed)
        assert len(system.truth) == n_edges
        assert np.abs(system.frame(1500).to_numpy()).max() < 2000


@pytest.mark.parametrize("family", FAMILIES)
def test_the_truth_is_what_a_nudge_reaches(family):
    system = make_system("random", family=family, seed=3)
    terms, rng, reached = term_table(system.terms), np.random.default_rng(0), set()
    for cause in np.arange(400) % 8:
        plain = rng.normal(size=(DEPTH + 1, 8))
        nudged = plain.copy()
        nudged[:DEPTH, cause] = rng.normal(size=DEPTH)
        advance(plain, terms)
        advance(nudged, terms)
        effects = set(np.flatnonzero(plain[-1] != nudged[-1])) - {cause}
        reached |= {(system.names[cause], system.names[effect]) for effect in effects}
    assert reached == set(system.truth)


def test_families_have_the_traits_of_their_names():
    def frame(family):
        return make_system("random", family=family, n_edges=0).frame(20_000)

    assert frame("nonlinear").kurt().max() < 0.3 < 5 < frame("heavy-tailed").kurt().min()
    assert frame("long-memory").apply(pd.Series.autocorr).min() > 0.84
    assert frame("changing-variance").abs().corr().min(axis=None) > 0.15


@pytest.mark.parametrize("name", ["a.b.parquet", "a.b.csv"])
def test_a_written_system_reads_back_with_its_truth(name, tmp_path):
    system = make_system("hybrid")
    truth_url = write_system(system, 300, str(tmp_path / name))
    read = csv.read_csv if name.endswith("csv") else parquet.read_table
    assert read(tmp_path / name).to_pandas().equals(system.frame(300))
    assert truth_url == str(tmp_path / "a.b.truth.csv")
    assert read_truth(truth_url, system.names) == system.truth


def test_memory_does_not_grow_with_the_rows():
    system = make_system("linear")
    system.frame(1)
    tracemalloc.start()
    rows = sum(map(len, system.blocks(500_000, block_rows=1000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 500_000
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("name", "options", "rows", "file", "message"),
    [
        ("cubic", {}, 9, "a.csv", "no system 'cubic'"),
        ("random", {"family": "odd"}, 9, "a.csv", "no family 'odd'"),
        ("random", {"n_series": 3, "n_edges": 7}, 9, "a.csv", "0 to 6 edges"),
        ("random", {"n_series": 1}, 9, "a.csv", "from 2"),
        ("linear", {"seed": -1}, 9, "a.csv", "seed"),
        ("linear", {}, 0, "a.csv", "at least 1"),
        ("linear", {}, 9, "a.xlsx", "must end in"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(name, options, rows, file, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_system(make_system(name, **options), rows, str(tmp_path / file))
    assert list(tmp_path.iterdir()) == []
