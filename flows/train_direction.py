"""The flow that trains a pair model."""

from causal_core.data.pair_training_report import Trained, training_files
from causal_core.flows.artifacts import paragraphs, publish
from causal_core.flows.options import OUT
from causal_core.flows.parameters import flow
from causal_core.flows.training_steps import held_out_line, run_training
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
    for stem, one in zip(plan.models(), trained, strict=True):
        model, page, _ = training_files(stem)
        headline, blocks = f"The pair model {model} is trained", paragraphs([held_out_line(one)])
        publish("pair-model", headline, blocks, source=plan.data, out=out, page=page)
    return trained
