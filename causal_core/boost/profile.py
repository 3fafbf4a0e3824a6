"""All that the default method settles before its pass over the rows."""

from dataclasses import dataclass, field

import numpy as np

from causal_core.boost.basis.plan import Basis
from causal_core.boost.fit.shortlist import Shortlist
from causal_core.boost.history import History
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
    history: History | None = None


@dataclass(frozen=True)
class Profile:
    """The plan of an analysis.

    Attributes:
        spans: The rows of the sample.
        reasons: Why each untestable series is so.
        steady: The series that change too seldom to be tested as effects.
        stuck: The series in which some repeated values were taken as missing.
        n_counted: About how many rows count as effects.
        shortlists: One for each variable of a long table; none for a short one.
        places: Where only some rows count, marks those of the sample that have residuals.
    """

    spans: list[Span]
    basis: Basis
    ending: Ending
    reasons: dict[int, str]
    stuck: list[int]
    steady: list[int] = field(default_factory=list)
    n_counted: int = 0
    shortlists: tuple[Shortlist, ...] = ()
    places: np.ndarray | None = None
