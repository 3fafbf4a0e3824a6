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
    """The options of ``gbc-linear`` and ``gbc-tree``; the defaults are the paper's.

    Attributes:
        rate: The learning rate.
        depth: A tree's depth.
        leaf_size: The fewest rows in a tree's leaf.
        bins: The quantile bins of each series that trees split on.
        threshold: The largest p that passes.
        stage_error: Whether a stage's error is that of its whole fit, or that left after the rate.
        early_stop: Whether to skip a pair's other orders once one passes.
        orders: How many orders to sample for each pair; all, if left out.
        seed: The seed of that sample.
    """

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
    """What to test and how.

    Stored results are read back through these checks, so a later release may only loosen them.

    Attributes:
        max_lag: The longest delay to test, in rows, or "auto" to find the delays that matter.
        method: How links are tested.
        alpha: The false discovery rate over all pairs.
        targets: The series whose causes are sought; all, if left out.
        forbidden: Links known not to exist, each as a cause and its effect.
        same_time: Whether to seek links within one step too; if left out, wherever the method can.
        published: The options of gbc-linear and gbc-tree.
        detrend: Whether to take out trends, seasons and level shifts.
        required: Links known to exist, each as a cause and its effect.
        tiers: Lists of series, earliest first, of which none drives one in an earlier list.
        exogenous: The series that nothing in the table drives, such as the weather.
        when: Conditions that an effect's row must all meet to count, such as month=12,1,2.
        by: A column or a calendar part, such as season, for each value of which a graph is found.
        window: The length of sliding windows that each get a graph, such as 500 or 5years.
    """

    max_lag: int | Literal["auto"] = "auto"
    method: MethodName = "boost"
    alpha: float = 0.05
    targets: tuple[str, ...] | None = None
    forbidden: tuple[tuple[str, str], ...] = ()
    same_time: bool | None = None
    published: PublishedOptions = PublishedOptions()
    detrend: bool = True
    required: tuple[tuple[str, str], ...] = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    exogenous: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    by: str | None = None
    window: str | None = None

    @property
    def seeks_same_time(self) -> bool:
        """`same_time`, or the method's default."""
        if self.same_time is None:
            return self.method in ("boost", "linear")
        return bool(self.same_time)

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
        self._check_parts()
        if self.published != PublishedOptions() and not self.method.startswith("gbc-"):
            defaults = vars(PublishedOptions())
            given = [
                name for name, value in vars(self.published).items() if value != defaults[name]
            ]
            raise InputError(
                f"Only the methods gbc-linear and gbc-tree take {list_names(given)}; "
                f"{self.method} does not."
            )

    def _check_parts(self) -> None:
        for name, value in (("by", self.by), ("window", self.window)):
            object.__setattr__(self, name, None if value in (None, "") else str(value))
        if self.when != ():
            from causal_core.conditions import as_conditions

            object.__setattr__(self, "when", as_conditions(self.when))
        if self.by and self.window:
            raise InputError("Give --by or --window, not both; --when goes with either.")
        if self.when or self.by or self.window:
            self.check_takes_parts()

    def check_takes_parts(self) -> None:
        if self.method not in ("boost", "linear"):
            raise InputError(
                f"Only the methods boost and linear take --when, --by and --window; "
                f"{self.method} does not."
            )
