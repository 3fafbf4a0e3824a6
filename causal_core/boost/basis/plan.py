"""How prepared rows become the learners' columns."""

from dataclasses import dataclass

from causal_core.boost.basis.sources import Sources
from causal_core.boost.preparation.plan import Preparation
from causal_core.boost.preparation.variables import Variables


@dataclass(frozen=True)
class Basis:
    """The plan for any rows of the table.

    Attributes:
        smooth: Whether there are curved and joint learners.
        near: Every lag up to this is among the ``lags``. Those past it were picked by a search.
        searched: The longest lag that the search tried; 0 if there was none.
    """

    preparation: Preparation
    sources: Sources
    smooth: bool
    lags: tuple[int, ...]
    near: int
    searched: int = 0

    @property
    def variables(self) -> Variables:
        return self.preparation.variables
