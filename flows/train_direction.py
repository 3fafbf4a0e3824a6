"""The flow that trains a pair model."""

from prefect.artifacts import create_markdown_artifact

from causal_core.data.pair_training_report import Trained
from causal_core.flows.artifacts import as_text
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow
from causal_core.flows.training_steps import run_training, summary_lines
from causal_core.pairs.recipes import TrainingPlan
from causal_core.tasks.options import CacheOptions, EngineOptions


@flow("train-direction")
def train_direction(
    out: str = OUT,
    plan: TrainingPlan = TrainingPlan(),
    engine: EngineOptions = EngineOptions(),
    cache: CacheOptions = CacheOptions(),
) -> list[Trained]:
    """Generate or read pairs, measure them, search for settings, fit, evaluate and report.

    Args:
        out: The folder or URL for the model and its report. In the default one, each run gets
            its own.
        plan: Which features, which pairs, and how long to search.
        engine: Where the features are computed.
        cache: Where finished stages are kept.
    """
    trained = run_training(out, plan, engine, cache)
    text = "\n\n".join(as_text(line) for one in trained for line in summary_lines(one))
    create_markdown_artifact(text, key="pair-model", description="Pair model")
    return trained
