"""``gbcausal train-direction``."""

from typing import Annotated

from typer import Option

from causal_core.flows import options
from causal_core.pairs.recipes import FeatureSet, TrainingPlan
from causal_core.tasks.options import CacheOptions, EngineOptions


@options.grouped(engine=options.engine, cache=options.cache)
def command(
    out: options.Out = options.OUT,
    features: Annotated[
        FeatureSet, Option(help="Whose features and settings to use.")
    ] = TrainingPlan.features,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Your labelled pairs: ChaLearn's files or Parquet.")
    ] = None,
    pairs: Annotated[
        int | None, Option(help="Synthetic pairs; by default the recipe's, or none with --data.")
    ] = None,
    real: Annotated[
        bool, Option("--real", help="Also learn from the shipped models' pairs from public tables.")
    ] = False,
    evaluations: Annotated[
        int | None, Option(help="StoSOO's budget for rate and subsample; 0 for no search.")
    ] = None,
    trees: Annotated[int | None, Option(help="Trees in each classifier.")] = None,
    seed: Annotated[int, Option(help="The seed of every random choice.")] = TrainingPlan.seed,
    shipped: Annotated[
        bool, Option("--shipped", help="Rebuild the shipped models, default.npz and paper.npz.")
    ] = False,
    *,
    engine: EngineOptions,
    cache: CacheOptions,
    direct: options.Direct = False,
) -> None:
    """Train a model for the direction of a pair, and write it with a report."""
    plan = TrainingPlan(features, data, pairs, evaluations, trees, seed, shipped, real)

    from causal_core.flows.printing import printable
    from causal_core.flows.training_steps import check_training, run_training, summary_lines

    if direct:
        trained = run_training(out, plan, engine, cache)
    else:
        from causal_core.flows.server import prefect_api

        check_training(out, plan, engine)
        with prefect_api():
            from causal_core.flows.train_direction import train_direction

            trained = train_direction(out, plan, engine, cache)
    print(printable("\n\n".join("\n".join(summary_lines(one)) for one in trained)))
