"""What the published methods have in common: checks, the sample, and the pass over the rows."""

import numpy as np

from causal_core.errors import InputError
from causal_core.method import Method, Sums, Table, with_lead
from causal_core.notes import list_names
from causal_core.pair_table import forbidden_pairs
from causal_core.published.autoregression import Autoregression, Equation
from causal_core.published.lagged import (
    Design,
    Moments,
    complete_rows,
    cross_products,
    plan_design,
    why_left_out,
)
from causal_core.published.results import Finding
from causal_core.settings import Settings
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.threads import one_blas_thread

MOST_LAGGED = 6_000
_SAMPLE_CELLS = 1 << 23
_SAMPLE_STRETCHES = 8


class LaggedMethod[AnyFinding: Finding](Method[Design, AnyFinding]):
    """A method that regresses on the lags of every usable series, over complete rows."""

    profile_type = Design

    def __init__(self, layout: Layout, settings: Settings, auto_lag: int) -> None:
        """``auto_lag`` is the shortest lag that ``max_lag="auto"`` can come to."""
        super().__init__(layout, settings)
        reasons = [why_left_out(column, layout.n_rows) for column in layout.columns]
        self.series = [position for position, reason in enumerate(reasons) if not reason]
        self.lag = auto_lag if settings.max_lag == "auto" else settings.max_lag
        if len(self.series) < 2:
            raise InputError(
                f"{settings.method} needs two series that it can test, but "
                f"{list_names(list(filter(None, reasons)))}."
            )
        if settings.same_time:
            raise InputError(
                f"{settings.method} tests lagged links only; for links within one time step, "
                "use the default method."
            )
        if len(self.series) * self.lag > MOST_LAGGED:
            raise InputError(
                f"{settings.method} takes at most {MOST_LAGGED:,} lagged values, and "
                f"{len(self.series):,} series at lag {self.lag} make more; lower the maximum lag "
                "or use the default method."
            )
        self._check_rows(layout.most_rows_with_history(self.lag), self.lag)

    def _check_rows(self, n_rows: int, lag: int) -> None:
        if n_rows < (needed := len(self.series) * lag + 2):
            raise InputError(
                f"{self.settings.method} needs at least {needed:,} complete rows with their lags "
                f"for {len(self.series):,} series at lag {lag}, and the table has {n_rows:,}; "
                "lower the maximum lag, test fewer series or use the default method."
            )

    def sample_spans(self) -> list[Span]:
        n_rows = self.layout.n_rows
        size = int(np.clip(_SAMPLE_CELLS // len(self.layout.columns), 1 << 13, 1 << 17))
        if n_rows <= size:
            return [Span(0, n_rows)]
        starts = [n_rows * part // _SAMPLE_STRETCHES for part in range(_SAMPLE_STRETCHES)]
        return [Span(start, start + size // _SAMPLE_STRETCHES) for start in starts]

    def profile(self, sample: Rows, table: Table) -> Design:
        return plan_design(self.layout.columns, self.series, sample, self.lag)

    def needs_sums(self, profile: Design) -> bool:
        return True

    def gather(self, profile: Design, rows: Rows, chunk: Span) -> Sums:
        return {"products": cross_products(profile, rows, rows_of_chunk(profile, rows, chunk))}

    def regress(self, design: Design, sums: Sums) -> Autoregression:
        self._check_rows(round(sums["products"][-1, -1]), design.lag)
        with one_blas_thread():
            return Autoregression(design, Moments.from_products(sums["products"]))

    def reasons(self, effect: int, equation: Equation, aliased: np.ndarray) -> tuple[str, ...]:
        """Why each cause of an effect cannot be tested, or ""."""
        names = [self.layout.columns[position].name for position in self.series]
        if equation.foretold:
            return (f"{names[effect]} follows exactly from its own past",) * len(names)
        return tuple(
            f"{name} is collinear with other values in the model" if collinear else ""
            for name, collinear in zip(names, aliased, strict=True)
        )

    def causes(self, effect: int) -> list[int]:
        """The design's numbers of the series to test, for an effect's position in the layout."""
        if effect not in self.series:
            return []
        barred = forbidden_pairs(self.layout, [effect], self.settings)[0]
        return [
            number
            for number, position in enumerate(self.series)
            if position != effect and not barred[position]
        ]


def rows_of_chunk(design: Design, rows: Rows, chunk: Span) -> np.ndarray:
    """The complete rows of ``with_lead(chunk)`` that belong to the chunk itself."""
    at = complete_rows(design, rows)
    return at[np.searchsorted(at, chunk.start - with_lead(chunk).start) :]
