"""How prepared rows become the learners' columns."""

from dataclasses import dataclass, field

from causal_core.boost.basis.sources import Sources
from causal_core.boost.preparation.plan import Preparation
from causal_core.boost.preparation.variables import Variables
from causal_core.selection import Selection


@dataclass(frozen=True)
class Basis:
    """The plan for any rows of the table.

    Attributes:
        smooth: Whether there are curved and joint learners.
        near: Every lag up to this is among the ``lags``. Those past it were picked by a search.
        searched: The longest lag that the search tried; 0 if there was none.
        far: The (series, lag) that it picked. No other series is offered at such a lag.
        selection: The rows that count as effects.
    """

    preparation: Preparation
    sources: Sources
    smooth: bool
    lags: tuple[int, ...]
    near: int
    searched: int = 0
    far: tuple[tuple[int, int], ...] = ()
    selection: Selection = field(default_factory=Selection)

    @property
    def variables(self) -> Variables:
        return self.preparation.variables
