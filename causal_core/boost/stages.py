"""The default method, stage by stage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import lay_out_groups
from causal_core.boost.basis.lags import choose_lags, lags_to_search
from causal_core.boost.basis.plan import adjusted_sample, plan_basis
from causal_core.boost.fit.search import Model, fit_all, fit_own_past, search
from causal_core.boost.fit.sums import SumPlan, shortlist
from causal_core.boost.inference.finding import Finding, blank_finding, describe, pool_levels
from causal_core.boost.inference.within_step import measure_within_step
from causal_core.boost.merging import merge_findings
from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.deterministic import has_long_runs
from causal_core.boost.preparation.screening import (
    FEWEST_VALUES,
    find_empty,
    find_redundant,
    find_steady,
)
from causal_core.boost.preparation.variables import plan_variables
from causal_core.boost.profile import Profile
from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.method import Method, Sums, Table, chunk_rows, with_lead
from causal_core.notes import list_names
from causal_core.pair_table import forbidden_pairs
from causal_core.settings import Settings
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.threads import one_blas_thread, thread_map

_BLOCK = 8192
_SMALL_BLOCK = 4096
_MOST_HELD = 32768
_MOST_HELD_OF_LONG_RUNS = 300_000
_MOST_LAGGED = 60_000
_MOST_CELLS = 5e6
_THREADS_PAY = 2e4


class Boost(Method[Profile, Finding]):
    """`boost`, and `linear`, which is the same with straight lines only.

    A short table is its own sample, and needs no sums. On a long one the sample draws up each
    effect's shortlist, and the test is made on the sums of all rows.
    """

    version = 1
    profile_type = Profile
    finding_type = Finding

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__(layout, settings)
        self._reach = 1 if settings.max_lag == "auto" else settings.max_lag
        _check_rows(layout.most_rows_with_history(self._reach), layout, self._reach)
        if len(layout.columns) * self._reach > _MOST_LAGGED:
            raise InputError(
                f"{len(layout.columns):,} series at a lag of {self._reach} make more than "
                f"{_MOST_LAGGED:,} lagged values; use fewer series, a smaller lag or 'auto'."
            )
        self._spans = _plan_sample(layout, self._reach)
        self._block = self._spans[0].stop
        self._is_long = self._block < layout.n_rows
        self._held: tuple[Rows, Adjusted] | None = None

    @property
    def effects(self) -> list[int]:
        """Same-time links are judged given every series, so all are examined for them."""
        return list(range(len(self.layout.columns))) if self.settings.same_time else super().effects

    def sample_spans(self) -> list[Span]:
        return self._spans

    def profile(self, sample: Rows, table: Table) -> Profile:
        with one_blas_thread():
            return self._profile(sample)

    def needs_sums(self, profile: Profile) -> bool:
        return bool(profile.shortlists)

    def gather(self, profile: Profile, rows: Rows, chunk: Span) -> Sums:
        return SumPlan(profile.basis, profile.shortlists).gather(
            rows, chunk.start - with_lead(chunk).start
        )

    def count_lists(self, profile: Profile, effect: int) -> int:
        return len(self.layout.columns) - 1

    def examine(
        self, profile: Profile, sample: Rows, sums: Sums, effects: Sequence[int]
    ) -> Iterator[Finding]:
        with one_blas_thread():
            design = self._design(profile, sample)
        plan = SumPlan(profile.basis, profile.shortlists) if profile.shortlists else None

        def examine_variable(variable: int) -> Finding:
            if plan is None:
                return describe(self._search(design, variable), variable, len(self.layout.columns))
            return self._examine_sums(profile, design, plan, sums, variable)

        def examine_effect(effect: int) -> Finding:
            variables = np.flatnonzero(profile.basis.variables.series == effect).tolist()
            reason = profile.reasons.get(effect, "")
            if variables and not self._has_rows(design, variables[0]):
                reason = "has too few values with enough history"
            elif variables and effect in profile.steady:
                reason = "changes too seldom to tell what changes it"
            if reason:
                size = len(self.layout.columns), len(profile.basis.lags), design.groups.width
                return blank_finding(*size, reason)
            return pool_levels([examine_variable(variable) for variable in variables])

        if sample.values.size < _THREADS_PAY:
            with one_blas_thread():
                yield from map(examine_effect, effects)
        else:
            yield from thread_map(examine_effect, effects)

    def merge(self, profile: Profile, findings: Sequence[Finding]) -> Graph:
        targets = super().effects
        with one_blas_thread():
            examined = dict(zip(self.effects, findings, strict=True))
            return merge_findings(self.layout, self.settings, targets, profile, examined)

    def _profile(self, sample: Rows) -> Profile:
        layout = self.layout
        _check_rows(int(sample.has_history(self._reach).sum()), layout, self._reach)
        reasons = find_empty(layout, sample)
        usable = [i for i in range(len(layout.columns)) if i not in reasons]
        if usable:
            variables = plan_variables(layout.columns, sample.values, usable)
            reasons |= find_redundant(layout, variables, variables.read(sample.values), sample)
        if len(reasons) == len(layout.columns):
            causes = [f"{layout.names[i]} {reason}" for i, reason in sorted(reasons.items())]
            raise InputError(f"No series can be tested: {list_names(causes, 4)}.")
        variables = variables.take(~np.isin(variables.series, list(reasons)))
        basis, adjusted = plan_basis(
            variables, sample, self._block, self.settings.method == "boost"
        )
        self._held = sample, adjusted
        searched, lags = 0, tuple(range(1, self._reach + 1))
        if self.settings.max_lag == "auto":
            searched = lags_to_search(adjusted)
            lags = choose_lags(adjusted, searched)
        within = measure_within_step(adjusted, variables, lags, len(layout.columns))
        profile = Profile(
            replace(basis, lags=lags, searched=searched),
            reasons,
            find_steady(sample),
            adjusted.shifts,
            within,
        )
        if not self._is_long:
            return profile
        design = self._design(profile, sample)
        lists = thread_map(
            lambda variable: shortlist(
                self._search(design, variable), variable, self._allowed(design, variable)
            ),
            [variable for variable in range(len(variables)) if self._has_rows(design, variable)],
        )
        return replace(profile, shortlists=tuple(lists))

    def _design(self, profile: Profile, sample: Rows) -> Design:
        basis = profile.basis
        if self._held and self._held[0] is sample:
            adjusted = self._held[1]
        else:
            adjusted = adjusted_sample(basis, sample, profile.shifts)
        return Design(basis, lay_out_groups(basis), adjusted).share()

    def _has_rows(self, design: Design, variable: int) -> bool:
        weights = design.weights_for(variable, np.empty(0, np.int64))
        return bool(weights.sum() - design.lost_rows >= _fewest_rows(1))

    def _allowed(self, design: Design, variable: int) -> np.ndarray:
        """The design's groups, less those of causes that are forbidden for this variable."""
        barred = forbidden_pairs(
            self.layout, [design.basis.variables.series[variable]], self.settings
        )
        return np.r_[True, ~barred[0, design.groups.series[1:]]]

    def _search(self, design: Design, variable: int) -> Model:
        return search(design, variable, self._allowed(design, variable), weigh=not self._is_long)

    def _examine_sums(
        self, profile: Profile, design: Design, plan: SumPlan, sums: Sums, variable: int
    ) -> Finding:
        """The test on all rows. A series off the shortlist keeps its result on the sample."""
        n_series = len(self.layout.columns)
        index = [each.variable for each in profile.shortlists].index(variable)
        listed = profile.shortlists[index]
        used, weights = design.on_rows(design.weights_for(variable, listed.needed))
        target = used.targets(np.array([variable]))[0]
        fit, own = fit_own_past(plan.products(sums, index, used), variable)
        model = Model(fit_all(fit, own.fixed), own, target, weights, listed.needed)
        found = describe(model, variable, n_series)
        if len(listed.kept) == self._allowed(design, variable).sum():
            return found
        on_sample = describe(self._search(design, variable), variable, n_series)
        return found.overlay(on_sample, np.isnan(found.p_value))


def _plan_sample(layout: Layout, lag: int) -> list[Span]:
    """The whole of a short table. Of a long one, blocks from its first rows to its last."""
    n, n_series = layout.n_rows, len(layout.columns)
    affordable = _MOST_CELLS / (n_series * max(lag / 3, 1))
    # A course that long runs share shows only with all of them in submodel.
    most = _MOST_HELD_OF_LONG_RUNS if has_long_runs(layout) else _MOST_HELD
    held = int(np.clip(affordable, _SMALL_BLOCK, most))
    if n <= held:
        return [Span(0, n)]
    block = min(
        _BLOCK if n > 32 * _BLOCK and held >= 2 * _BLOCK else _SMALL_BLOCK, chunk_rows(n_series)
    )
    count = min(max(n // (24 * block), 4), 2 * min(held, _MOST_HELD) // block, n // block)
    starts = np.linspace(0, n - block, count).astype(np.int64).tolist()
    return [Span(start, start + block) for start in starts]


def _fewest_rows(lag: int) -> int:
    return FEWEST_VALUES + 2 * lag


def _check_rows(usable: int, layout: Layout, lag: int) -> None:
    if usable < _fewest_rows(lag):
        remedy = "give more rows" + (" or a smaller maximum lag" if lag > 1 else "")
        raise InputError(
            f"Too few rows for a lag of {lag}: {max(usable, 0)} of the {layout.n_rows:,} have that "
            f"much unbroken history and {_fewest_rows(lag)} are needed; {remedy}."
        )
