"""All that the default method settles before its pass over the rows."""

from dataclasses import dataclass

import numpy as np

from causal_core.boost.basis.plan import Basis
from causal_core.boost.fit.shortlist import Shortlist
from causal_core.boost.inference.within_step import WithinStep
from causal_core.boost.preparation.deterministic_fit import DeterministicFit
from causal_core.tables.rows import Rows, Span


@dataclass(frozen=True)
class Ending:
    """The sample's deterministic terms as fitted, and the table's last rows, to go on from.

    ``values`` are the adjusted variables in those ``rows``.
    """

    fit: DeterministicFit
    rows: Rows
    values: np.ndarray


@dataclass(frozen=True)
class Profile:
    """The plan of an analysis.

    Attributes:
        spans: The rows of the sample.
        reasons: Why each untestable series is so.
        steady: The series that change too seldom to be tested as effects.
        stuck: The series in which some repeated values were taken as missing.
        within_step: How series move together within a step, if they clearly do.
        shortlists: One for each variable of a long table; none for a short one.
    """

    spans: list[Span]
    basis: Basis
    ending: Ending
    reasons: dict[int, str]
    steady: list[int]
    stuck: list[int]
    within_step: WithinStep | None
    shortlists: tuple[Shortlist, ...] = ()
