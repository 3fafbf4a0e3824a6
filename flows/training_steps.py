"""The steps that train a pair model. The Prefect flow and ``--direct`` both run exactly these."""

from causal_core.data.out_folder import check_out
from causal_core.data.pair_files import PairInput
from causal_core.data.pair_training_report import Trained, training_files
from causal_core.data.real_pairs import check_installed
from causal_core.data.storage import storage_errors
from causal_core.data.store import content_key
from causal_core.errors import InputError
from causal_core.pairs.columns import complete_rows
from causal_core.pairs.recipes import FEWEST_PAIRS, TrainingPlan
from causal_core.pairs.scoring import unusable
from causal_core.pairs.verdicts import FEWEST_ROWS
from causal_core.redaction import without_secrets
from causal_core.tables.options import TableOptions
from causal_core.tasks import train_direction as stages
from causal_core.tasks.choice import choose_engine
from causal_core.tasks.direction import open_pair_engine, read_pair_file, store_batches
from causal_core.tasks.options import CacheOptions, EngineOptions
from causal_core.tasks.progress import say


def check_training(out: str, plan: TrainingPlan, engine: EngineOptions) -> PairInput:
    """The user's own pairs; `InputError` for all that can be known without a server."""
    check_installed()
    own = PairInput([], [], [])
    if plan.data is not None:
        own = _checked(read_pair_file(plan.data, TableOptions(), ()), plan.recipe().pairs)
    if not out:
        raise InputError("The folder for the results needs a name.")
    with storage_errors("write the results", out):
        check_out(out, [name for stem in plan.models() for name in training_files(stem)], own.files)
    choose_engine(engine)
    return own


def _checked(own: PairInput, synthetic: int) -> PairInput:
    if unlabelled := [link.id for link in own.links if link.label is None]:
        raise InputError(
            f"Pair {unlabelled[0]!r} has no label; give ChaLearn's pairs file with its target file "
            "beside it, or a Parquet file with the columns a, b (lists) and label."
        )
    labels = [
        link.label
        for sheet in own.sheets
        for link in sheet.links
        if not unusable(*complete_rows(sheet.columns[link.a], sheet.columns[link.b]))
    ]
    if len(labels) + synthetic < FEWEST_PAIRS or not (synthetic or any(labels)):
        raise InputError(
            f"Training needs {FEWEST_PAIRS} pairs of {FEWEST_ROWS} rows or more, some of them "
            f"causal, and there are {len(labels)} ({sum(map(bool, labels))} causal); "
            "add synthetic ones with --pairs 5000."
        )
    skipped = len(own.links) - len(labels)
    note = (
        f"Left out for being constant or shorter than {FEWEST_ROWS} rows: {skipped:,} of the pairs."
    )
    return PairInput(own.sheets, own.files, [note] if skipped else [])


def run_training(
    out: str, plan: TrainingPlan, options: EngineOptions, cache: CacheOptions
) -> list[Trained]:
    own = check_training(out, plan, options)
    for note in own.notes:
        say(note)
    total = len(own.links) + plan.recipe().pairs
    trained = []
    with (
        cache.open(content_key("pair-training")) as store,
        open_pair_engine(options, store, total) as engine,
    ):
        batches = store_batches(own, store)
        for stem, one in plan.models().items():
            pairs = stages.measure_pairs(one, batches, store, engine)
            search = stages.search(one, pairs, store)
            model = stages.fit(one, pairs, search, store)
            metrics = stages.evaluate(model, pairs, store)
            trained.append(stages.report(model, search, metrics, store, out, stem))
    return trained


def held_out_line(trained: Trained) -> str:
    names = {"chalearn": "ChaLearn's measure", "accuracy": "accuracy"}
    metrics = trained.metrics
    known = [
        f"{name} {metrics[key]:.3f}" for key, name in names.items() if metrics[key] is not None
    ]
    return f"On {metrics['pairs']:,} held-out pairs: {', '.join(known) or 'none is causal'}."


def summary_lines(trained: Trained) -> list[str]:
    return [
        f"Model: {without_secrets(trained.model)}",
        held_out_line(trained),
        f"Report: {without_secrets(trained.report)}",
    ]
