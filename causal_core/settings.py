"""The choices that shape an analysis, checked once for the library and the flows."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from causal_core.errors import InputError
from causal_core.notes import list_names

MethodName = Literal["boost", "linear", "gbc-linear", "gbc-tree", "var"]
LONGEST_LAG = 400


@dataclass(frozen=True)
class PublishedOptions:
    """The options of ``gbc-linear`` and ``gbc-tree``; the defaults are the paper's."""

    rate: float = 0.1
    depth: int = 6
    leaf_size: int = 10
    bins: int = 32
    threshold: float = 0.0
    stage_error: Literal["unshrunk", "shrunk"] = "unshrunk"
    early_stop: bool = False
    orders: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Settings:
    """What to test and how. ``forbidden`` holds (cause, effect) pairs known not to be links.

    Without ``detrend``, trends, seasons and level shifts are left in.

    Stored results are read back through these checks, so a later release may only loosen them.
    """

    max_lag: int | Literal["auto"] = "auto"
    method: MethodName = "boost"
    alpha: float = 0.05
    targets: tuple[str, ...] | None = None
    forbidden: tuple[tuple[str, str], ...] = ()
    same_time: bool = False
    published: PublishedOptions = PublishedOptions()
    detrend: bool = True

    def __post_init__(self) -> None:
        if self.method not in get_args(MethodName):
            known = ", ".join(get_args(MethodName))
            raise InputError(f"There is no method {self.method!r}; choose one of {known}.")
        if self.max_lag != "auto":
            whole = isinstance(self.max_lag, Integral) and not isinstance(self.max_lag, bool)
            if not whole or not 1 <= int(self.max_lag) <= LONGEST_LAG:
                raise InputError(
                    f"The maximum lag must be 'auto' or a whole number from 1 to {LONGEST_LAG}, "
                    f"not {self.max_lag!r}."
                )
            object.__setattr__(self, "max_lag", int(self.max_lag))
        if not isinstance(self.alpha, Real) or not 0 < self.alpha < 1:
            raise InputError(f"Alpha must lie between 0 and 1, not {self.alpha!r}.")
        object.__setattr__(self, "alpha", float(self.alpha))
        if self.published != PublishedOptions() and not self.method.startswith("gbc-"):
            defaults = vars(PublishedOptions())
            given = [
                name for name, value in vars(self.published).items() if value != defaults[name]
            ]
            raise InputError(
                f"Only the methods gbc-linear and gbc-tree take {list_names(given)}; "
                f"{self.method} does not."
            )
