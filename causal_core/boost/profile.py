"""All that the default method settles on the sample, before the pass over the rows."""

from dataclasses import dataclass

from causal_core.boost.basis.plan import Basis
from causal_core.boost.fit.sums import Shortlist
from causal_core.boost.inference.within_step import WithinStep


@dataclass(frozen=True)
class Profile:
    """The plan of an analysis.

    Attributes:
        reasons: Why each untestable series is so.
        steady: The series that change too seldom to be tested as effects.
        shifts: The sample's rows at which a level shifts.
        within_step: How series move together within a step, if they clearly do.
        shortlists: One for each variable of a long table; none for a short one.
    """

    basis: Basis
    reasons: dict[int, str]
    steady: list[int]
    shifts: list[int]
    within_step: WithinStep | None
    shortlists: tuple[Shortlist, ...] = ()
