"""Links within one step, beside PCMCI+."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.peers import Peers, found_links
from benchmarks.tables import Rows, by_row, row

System = tuple[pd.DataFrame, set[tuple[str, str]]]
DELAYED, HIDDEN = "linear, Gaussian, with delayed links", "hidden drivers, with delayed links"
LASTING = "hidden drivers with memory, and delayed links"


def same_time(peers: Peers, seed: int) -> pd.DataFrame:
    """Links within a step, beside PCMCI+: 20 systems of 6 series, 1,500 rows and 4 such links."""

    def measure(method: str, kind: str) -> dict[str, object]:
        make = _with_delays if kind in (DELAYED, HIDDEN, LASTING) else _plain
        counts = [
            _tally(found_links(peers.call(method, frame, 2).found), truth)
            for frame, truth in (make(kind, np.random.default_rng(seed + i)) for i in range(20))
        ]
        right, wrong, undecided, false = np.mean(counts, axis=0)
        if kind in (HIDDEN, LASTING):  # neither way is right
            right, wrong = 0.0, right + wrong
        return {
            "found, right way": right,
            "wrong way": wrong,
            "undecided": undecided,
            "false links": false,
        }

    rows: Rows = {}
    for kind in ("linear, Gaussian", "linear, uniform", "nonlinear", DELAYED, HIDDEN, LASTING):
        for method in peers.beside_ours("PCMCI+"):
            rows[f"{kind}: {method}"] = row(measure, method, kind)
    return by_row(rows)


def _plain(kind: str, rng: np.random.Generator) -> System:
    """Each series keeps some of its last value, and takes from earlier series in the same step."""
    names, links = _draw_links(rng)
    values = (
        rng.uniform(-1.73, 1.73, (6, 1500)) if "uniform" in kind else rng.normal(size=(6, 1500))
    )
    for effect in range(6):
        for cause in links[links[:, 1] == effect, 0]:
            given = values[cause] / values[cause].std()
            shaped = 1.5 * rng.choice([np.abs, np.sin])(given) if kind == "nonlinear" else given
            values[effect] += rng.choice([-1, 1]) * rng.uniform(0.5, 0.9) * shaped
        values[effect] = lfilter([1], [1, -rng.uniform(0.2, 0.6)], values[effect])
    return _system(values, names, links)


def _with_delays(kind: str, rng: np.random.Generator) -> System:
    """Other pairs have eight links at lag 1. Under hidden drivers the pairs only share noise."""
    names, links = _draw_links(rng)
    noise, within = rng.normal(size=(6, 1500)), np.eye(6)
    for cause, effect in links:
        size = rng.choice([-1, 1]) * rng.uniform(0.5, 0.9)
        if kind != DELAYED:
            driver = lfilter([1], [1, -0.7 * (kind == LASTING)], rng.normal(size=1500))
            noise[[cause, effect]] += np.outer([1, 1.3 * size], driver)
        else:
            within[effect, cause] = -size
    step, apart = np.eye(6), np.ones((6, 6), bool)
    apart[tuple(links.T)] = apart[tuple(links.T[::-1])] = False
    while np.abs(np.linalg.eigvals(step)).max() > 0.95:
        delayed = np.diag(rng.uniform(0.2, 0.6, 6))
        places = rng.choice(np.flatnonzero((delayed == 0) & apart), 8, replace=False)
        delayed.flat[places] = rng.choice([-1, 1], 8) * rng.uniform(0.15, 0.4, 8)
        step = np.linalg.solve(within, delayed)
    values = np.linalg.solve(within, noise)
    for at in range(1, 1500):
        values[:, at] += step @ values[:, at - 1]
    return _system(values, names, links)


def _draw_links(rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    names = [f"x{i}" for i in rng.permutation(6)]
    return names, np.transpose(np.triu_indices(6, 1))[rng.choice(15, 4, replace=False)]


def _system(values: np.ndarray, names: list[str], links: np.ndarray) -> System:
    frame = pd.DataFrame(values.T, columns=names).sort_index(axis=1)
    return frame, {(names[cause], names[effect]) for cause, effect in links}


def _tally(links: pd.DataFrame, truth: set[tuple[str, str]]) -> list[int]:
    """Among the links at lag 0: right, reversed, undecided and false."""
    within = links[links["lag"] == 0]
    rows = within[["cause", "effect", "verdict"]].itertuples(index=False)
    counts = [0, 0, 0, 0]
    for cause, effect, verdict in {frozenset(link[:2]): link for link in rows}.values():
        if (cause, effect) not in truth and (effect, cause) not in truth:
            counts[3] += 1
        else:
            counts[2 if verdict == "linked" else (cause, effect) not in truth] += 1
    return counts
