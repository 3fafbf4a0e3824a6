"""All that the default method settles on the sample, before the pass over the rows."""

from dataclasses import dataclass

from causal_core.boost.encoding import Encoding
from causal_core.boost.fast_paths import FastPaths
from causal_core.boost.sums import Shortlist


@dataclass(frozen=True)
class Profile:
    """The plan of an analysis.

    Attributes:
        reasons: Why each untestable series is so.
        steady: The series that change too seldom to be tested as effects.
        steps: The sample's rows at which a level shifts.
        fast_paths: How series move together within a step, if they clearly do.
        shortlists: One for each line of a long table; none for a short one.
    """

    encoding: Encoding
    reasons: dict[int, str]
    steady: list[int]
    steps: list[int]
    fast_paths: FastPaths | None
    shortlists: tuple[Shortlist, ...] = ()
