"""Accuracy and speed of the two pair models.

python benchmarks/pairs.py DATA                  # the suites in DATA/pairs, and synthetic pairs
python benchmarks/pairs.py DATA --parts real     # needs the train extra
python benchmarks/pairs.py DATA --parts speed    # needs the bench extra, and a quiet machine
"""

import argparse
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from causal_core import direction
from causal_core.data.real_pairs import listed_pairs, read_real
from causal_core.data.synthetic.pairs import make_pair, make_pairs
from causal_core.pairs.columns import LabelledPair
from causal_core.pairs.evaluation import accuracy, chalearn_measure

MODELS = ("default", "paper")
FRESH_SEED = 2013  # the shipped models are trained on seed 0
Figures = dict[str, float | None]


def scored(pairs: Iterable[tuple], model: str) -> tuple[np.ndarray, np.ndarray]:
    """The scores of (a, b) or (a, b, kinds), and which of them are decided."""
    found = [direction(*pair, model=model) for pair in pairs]
    return np.array([f.score for f in found]), np.array([f.verdict != "undecided" for f in found])


def verdict_figures(
    name: str, labels: np.ndarray, scores: np.ndarray, decided: np.ndarray
) -> Figures:
    right = np.sign(scores[decided]) == labels[decided]
    return {
        f"{name}: causal pairs decided": decided[labels != 0].mean(),
        f"{name}: verdicts right": right.mean() if decided.any() else None,
    }


def suites(data: Path, model: str) -> Figures:
    accuracies: Figures = {}
    verdicts: Figures = {}
    for file in sorted((data / "pairs").glob("*.parquet")):
        suite = pd.read_parquet(file)
        labels = suite["label"].to_numpy()
        scores, decided = scored(zip(suite["a"], suite["b"], strict=True), model)
        accuracies[file.stem] = accuracy(labels, scores, suite["weight"].to_numpy())
        verdicts |= verdict_figures(file.stem, labels, scores, decided)
    return accuracies | {"mean accuracy": pd.Series(accuracies).mean()} | verdicts


def given(pairs: Iterable[LabelledPair]) -> list[tuple]:
    return [(a.values, b.values, (a.kind, b.kind)) for a, b, _ in pairs]


def labelled(pairs: list[LabelledPair], model: str) -> Figures:
    labels = np.array([pair.label for pair in pairs])
    mixed = np.array([a.discrete or b.discrete for a, b, _ in pairs])
    scores, decided = scored(given(pairs), model)
    return {
        "ChaLearn's measure": chalearn_measure(labels, scores),
        "the same, with a discrete column": chalearn_measure(labels[mixed], scores[mixed]),
        "accuracy": accuracy(labels, scores),
        **verdict_figures("all classes", labels, scores, decided),
        "neither is the cause: undecided": 1 - decided[labels == 0].mean(),
    }


def synthetic(_data: Path, model: str) -> Figures:
    figures = labelled(list(make_pairs(0, 2000, FRESH_SEED)), model)
    for relation in ("independent", "linear Gaussian", "common cause"):
        unlinked = (make_pair(number, FRESH_SEED, relation) for number in range(300))
        figures[f"{relation}: undecided"] = 1 - scored(given(unlinked), model)[1].mean()
    return figures


def real(_data: Path, model: str) -> Figures:
    """The held-out pairs from public tables. Every cause comes first, so each is mirrored too."""
    pairs = list(read_real(listed_pairs(held_out=True)))
    return labelled(pairs + [LabelledPair(b, a, -label) for a, b, label in pairs], model)


def seconds(call: Callable[..., object], rows: int, repeats: int) -> float:
    x, noise = np.random.default_rng(0).normal(size=(2, rows))
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call(x, np.tanh(2 * x) + 0.3 * noise)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def print_speed() -> None:
    from causallearn.search.FCMBased.ANM.ANM import ANM

    peer = seconds(lambda a, b: ANM().cause_or_effect(a[:, None], b[:, None]), 1000, 3)
    print(f"causal-learn's ANM, 1,000 rows: {peer:.2f} s")
    for model in MODELS:
        small, large = (
            seconds(lambda a, b, model=model: direction(a, b, model=model), rows, repeats)
            for rows, repeats in ((1000, 31), (1_000_000, 3))
        )
        print(
            f"{model}: 1,000 rows {1000 * small:.1f} ms ({peer / small:.0f} times as fast); "
            f"1,000,000 rows {large:.2f} s"
        )


def main() -> None:
    parts = {"suites": suites, "synthetic": synthetic, "real": real}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds pairs/")
    parser.add_argument(
        "--parts", nargs="+", choices=[*parts, "speed"], default=["suites", "synthetic"]
    )
    arguments = parser.parse_args()
    for part in arguments.parts:
        print(f"\n{part}")
        if part == "speed":
            print_speed()
        else:
            table = pd.DataFrame({model: parts[part](arguments.data, model) for model in MODELS})
            print(table.round(3).to_string())


if __name__ == "__main__":
    main()
