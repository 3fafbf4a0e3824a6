"""The stages that give each part of a table a graph, mapped over the engine and cached by part."""

from typing import TYPE_CHECKING, cast

from causal_core.data.store import content_key
from causal_core.tasks.analysis import Analysis
from causal_core.tasks.engine import Engine, until_abandoned
from causal_core.tasks.progress import progress
from causal_core.tasks.scans import TableOnEngine
from causal_core.tasks.stage import stage

if TYPE_CHECKING:
    from causal_core.boost.parts import Part
    from causal_core.boost.stages import Boost
    from causal_core.graph import Graph

_TASKS_A_SLOT = 4


def known_parts(analysis: Analysis) -> "list[Part] | None":
    from causal_core.boost.parts import Part

    return analysis.store.get(_list_key(analysis), list[Part])


def unfinished_parts(analysis: Analysis, parts: "list[Part]") -> "list[Part]":
    return [part for part in parts if not analysis.store.has(_part_key(analysis, part))]


@stage("list parts")
def list_parts(analysis: Analysis, engine: Engine) -> "list[Part]":
    from causal_core.boost.parts import plan_parts

    parts = plan_parts(cast("Boost", analysis.method), TableOnEngine(analysis, engine))
    analysis.store.put(_list_key(analysis), parts)
    return parts


def run_parts(analysis: Analysis, parts: "list[Part]", engine: Engine) -> None:
    """The parts of a batch share the table's preparation."""
    left, keys = unfinished_parts(analysis, parts), {_part_key(analysis, part) for part in parts}
    count = min(len(left), _TASKS_A_SLOT * engine.slots)
    batches = [left[at::count] for at in range(count)]

    def labels(batch: "list[Part]") -> str:
        return f"part {batch[0].label}" + f" and {len(batch) - 1} more" * (len(batch) > 1)

    with progress("Parts", len(parts), lambda: len(analysis.store.keys() & keys)):
        if batches:
            engine.map(examine_parts, batches, analysis, describe=labels)


@stage("parts")
def examine_parts(parts: "list[Part]", analysis: Analysis) -> None:
    from causal_core.boost.parts import examine_part

    given = cast("Boost", analysis.method), analysis.profile(), analysis.sample()
    for part in until_abandoned(unfinished_parts(analysis, parts)):
        analysis.store.put(
            _part_key(analysis, part), examine_part(*given, analysis.lags.read, part)
        )


@stage("merge parts")
def merge_parts(graph: "Graph", analysis: Analysis, parts: "list[Part]") -> "Graph":
    from causal_core.boost.parts import PartFinding, add_parts

    found = [analysis.store.need(_part_key(analysis, part), PartFinding) for part in parts]
    return add_parts(graph, cast("Boost", analysis.method), analysis.profile(), parts, found)


def _list_key(analysis: Analysis) -> str:
    settings = analysis.settings
    return content_key("parts", analysis.profile_key, settings.window, settings.targets)


def _part_key(analysis: Analysis, part: "Part") -> str:
    return content_key("part", analysis.survey_key, part.condition)
