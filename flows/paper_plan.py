"""How much of the paper to redo."""

from dataclasses import dataclass
from typing import Literal, get_args

from causal_core.errors import InputError
from causal_core.flows.options import OUT

Part = Literal["accuracy", "rows", "workers", "levels"]
REPRODUCE_OUT = f"{OUT}/reproduce"
FEWEST_ROWS, MOST_ROWS = 1_000, 10_000_000
MOST_SEEDS = 1_000


@dataclass(frozen=True)
class Plan:
    """Which parts to redo, and at what size.

    Attributes:
        full: Whether to use the paper's own sizes, up to 10 million rows.
        seeds: The draws of each system, for the accuracy table.
        parts: The accuracy table, and the timings by rows, by workers and by level of parallelism.
        rows: Sizes of your own, which replace those of every part.
        retime: Whether to measure stored timings again.
    """

    full: bool = False
    seeds: int = 5
    parts: tuple[Part, ...] = get_args(Part)
    rows: tuple[int, ...] = ()
    retime: bool = False

    def __post_init__(self) -> None:
        known = ", ".join(get_args(Part))
        if not self.parts:
            raise InputError(f"Choose at least one part of {known}.")
        for part in set(self.parts) - set(get_args(Part)):
            raise InputError(f"There is no part {part!r}; choose from {known}.")
        if not 1 <= self.seeds <= MOST_SEEDS:
            raise InputError(
                f"The number of seeds must be from 1 to {MOST_SEEDS:,}, not {self.seeds:,}."
            )
        for rows in self.rows:
            if not FEWEST_ROWS <= rows <= MOST_ROWS:
                raise InputError(
                    f"The rows must be from {FEWEST_ROWS:,} to {MOST_ROWS:,}, not {rows:,}."
                )

    def sizes(self, part: Part) -> list[int]:
        """The paper's sizes if ``full``; otherwise such as take a few minutes in all."""
        if self.rows:
            return sorted(set(self.rows))
        if part == "levels" and not self.full:
            return [10_000]
        if part in ("rows", "workers") and self.full:
            return [100_000, 1_000_000, 10_000_000]
        return [100_000, 1_000_000]

    @property
    def level_targets(self) -> tuple[str, ...] | None:
        """An MLlib fit takes about a second however small, so a short run tests one effect."""
        return None if self.full else ("x4",)
