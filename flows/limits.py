"""The limits that a form checks before it starts a run, in JSON Schema's terms.

A key is a field's name in any form, or its group's name and then its own.
The options' own checks have the last word, and a test holds these to them.
"""

from typing import Any

from causal_core.fields.options import MOST_MODES
from causal_core.flows.paper_plan import FEWEST_ROWS, MOST_ROWS, MOST_SEEDS
from causal_core.pairs.recipes import MOST
from causal_core.published.options import WHOLE_NUMBERS
from causal_core.settings import LONGEST_LAG

# A browser holds no larger whole number exactly.
_LARGEST = 2**53 - 1
# Importing this from causal_core.answers would make every flow load the whole method.
_MOST_STEPS = 10_000


def _between(least: int, most: int) -> dict[str, Any]:
    """The words show on a tab, where Prefect's own message does not give the limits."""
    if most > _LARGEST:
        return {"minimum": least}
    return {"minimum": least, "maximum": most, "description": f"From {least:,} to {most:,}."}


LIMITS: dict[str, dict[str, Any]] = {
    "horizon": _between(0, _MOST_STEPS),
    "steps": _between(1, _MOST_STEPS),
    "workers": {"minimum": 1},
    "modes": _between(1, MOST_MODES),
    "max_lag": _between(1, LONGEST_LAG),
    "alpha": {"exclusiveMinimum": 0, "exclusiveMaximum": 1},
    "PublishedOptions.rate": {"exclusiveMinimum": 0, "maximum": 1},
    "PublishedOptions.threshold": {"minimum": 0, "exclusiveMaximum": 1},
    **{f"PublishedOptions.{name}": _between(*ends) for name, ends in WHOLE_NUMBERS.items()},
    **{f"TrainingPlan.{name}": _between(int(name == "trees"), most) for name, most in MOST.items()},
    "CacheOptions.size_gb": {"minimum": 0},
    "Plan.seeds": _between(1, MOST_SEEDS),
    "Plan.rows": _between(FEWEST_ROWS, MOST_ROWS),
}
