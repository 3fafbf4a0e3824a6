"""Trials for the paper's accuracy table: one method on one draw of one system."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import product

import pandas as pd

from causal_core.api import discover
from causal_core.data.paper_tables import LEARNER_OF_SYSTEM
from causal_core.data.store import Store, code_digest, content_key
from causal_core.data.synthetic.systems import make_system
from causal_core.metrics import evaluate
from causal_core.published.stages import PAPER_LAG
from causal_core.settings import MethodName, Settings
from causal_core.tasks.engine import Engine
from causal_core.tasks.stage import stage

_PACKAGES = ("", ".boost", ".published", ".tables", ".data.synthetic")


@dataclass(frozen=True)
class Trial:
    system: str
    rows: int
    method: MethodName
    seed: int


@dataclass(frozen=True)
class Score:
    """Edges are written as "x1->x4", with spaces between them."""

    jaccard: float | None
    false_edges: str
    missed_edges: str


def method_code() -> str:
    """A digest of all the code that a trial's answer depends on."""
    return code_digest(*(f"causal_core{package}" for package in _PACKAGES))


def measure_accuracy(
    sizes: Sequence[int], seeds: int, store: Store, engine: Engine
) -> pd.DataFrame:
    """A row for each trial, of which only those that are not in the store are run."""
    trials = [
        Trial(system, rows, method, seed)
        for rows, (system, learner) in product(sizes, LEARNER_OF_SYSTEM.items())
        for method, seed in product(("var", learner, Settings.method), range(seeds))
    ]
    keyed = {content_key("trial", trial, method_code()): trial for trial in trials}
    engine.fill("Accuracy trials", store, run_trial, keyed)
    return pd.DataFrame(
        [asdict(trial) | asdict(store.need(key, Score)) for key, trial in keyed.items()]
    )


@stage("accuracy trial")
def run_trial(trial: Trial) -> Score:
    system = make_system(trial.system, seed=trial.seed)
    graph = discover(system.frame(trial.rows), PAPER_LAG, method=trial.method)
    found = set(zip(graph.edges["cause"], graph.edges["effect"], strict=True))
    true = set(system.truth)
    return Score(evaluate(graph.tests, true)["jaccard"], _spell(found - true), _spell(true - found))


def _spell(edges: set[tuple[str, str]]) -> str:
    return " ".join(f"{cause}->{effect}" for cause, effect in sorted(edges))
