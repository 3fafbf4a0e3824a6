"""The default method, stage by stage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import lay_out_groups
from causal_core.boost.basis.lags import choose_order, far_lags, lags_to_search
from causal_core.boost.basis.leads import NO_LEADS, LeadSearch, find_leads, scan_leads
from causal_core.boost.basis.plan import Basis
from causal_core.boost.basis.sources import plan_sources
from causal_core.boost.effects import Effects, check_rows
from causal_core.boost.fit.gathered import Gathered
from causal_core.boost.fit.shortlist import has_room_for_all
from causal_core.boost.fit.sums import SumPlan
from causal_core.boost.inference.finding import Finding
from causal_core.boost.inference.within_step import measure_within_step
from causal_core.boost.merging import merge_findings
from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.course import find_course
from causal_core.boost.preparation.plan import Preparation, plan_preparation
from causal_core.boost.preparation.screening import find_stuck, screen
from causal_core.boost.preparation.seasons import Calendar
from causal_core.boost.preparation.stocks import find_stocks
from causal_core.boost.preparation.variables import Variables
from causal_core.boost.profile import Ending, Profile
from causal_core.boost.tiles import Sampling, take_census
from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.method import HeldTable, Method, Sums, Table
from causal_core.settings import Settings
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.threads import one_blas_thread

_MOST_LAGGED = 60_000
_FEWEST_CHANGES = 8


class Boost(Method[Profile, Finding]):
    """`boost`, and `linear`, which is the same with straight lines only.

    The estimator is the same at every length. A short table is its own sample, and its products
    are worked out as boosting asks for them. Those of a long one are gathered in one pass.
    """

    version = 2
    profile_type = Profile
    finding_type = Finding

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__(layout, settings)
        self._reach = 1 if settings.max_lag == "auto" else settings.max_lag
        check_rows(layout.most_rows_with_history(self._reach), layout, self._reach)
        if len(layout.columns) * self._reach > _MOST_LAGGED:
            raise InputError(
                f"{len(layout.columns):,} series at a lag of {self._reach} make more than "
                f"{_MOST_LAGGED:,} lagged values; use fewer series, a smaller lag or 'auto'."
            )
        self._sampling = Sampling(layout, self._reach)
        self._held: tuple[Rows, Effects] | None = None

    @property
    def effects(self) -> list[int]:
        """Same-time links are judged given every series, so all are examined for them."""
        return list(range(len(self.layout.columns))) if self.settings.same_time else super().effects

    def sample_spans(self) -> list[Span]:
        return self._sampling.even_spans()

    def held_spans(self, profile: Profile) -> list[Span]:
        return profile.spans

    def profile(self, sample: Rows, table: Table) -> Profile:
        layout, sampling = self.layout, self._sampling
        if not sampling.is_long:
            table = HeldTable(layout, sample)
        census = sampling.census(table.scan("Census", take_census, sampling.size))
        if (spans := sampling.spans_for(census)) != self.sample_spans():
            sample = table.read(spans)
        check_rows(int(sample.has_history(self._reach).sum()), layout, self._reach)

        with one_blas_thread():
            variables, reasons = screen(layout, sample)
            preparation, adjusted = self._prepare(variables, sample, table)
            if stocks := find_stocks(variables, adjusted):
                variables, reasons = screen(layout, sample, stocks)
                preparation, adjusted = self._prepare(variables, sample, table)
            basis, leads = self._plan_basis(preparation, adjusted, table)
            design = Design(basis, lay_out_groups(basis), adjusted)
            last = Span(len(sample) - max(basis.lags) - 1, len(sample))
            profile = Profile(
                spans,
                basis,
                Ending(
                    adjusted.fit,
                    sample.cut(last),
                    adjusted.values[:, last.start :],
                ),
                reasons,
                steady=np.flatnonzero(census[:, 1].sum(axis=0) < _FEWEST_CHANGES).tolist(),
                stuck=find_stuck(variables, adjusted),
                within_step=measure_within_step(
                    adjusted, variables, basis.lags, len(layout.columns)
                ),
            )
            self._held = sample, Effects(layout, self.settings, design)
            if not sampling.is_long:
                return profile
            return replace(profile, shortlists=self._held[1].shortlists(leads))

    def needs_sums(self, profile: Profile) -> bool:
        return bool(profile.shortlists)

    def gather(self, profile: Profile, rows: Rows, chunk: Span) -> Sums:
        return self.sum_plan(profile).gather(rows, chunk)

    def sum_plan(self, profile: Profile) -> SumPlan:
        return SumPlan(profile.basis, profile.shortlists, self.layout.n_rows)

    def count_lists(self, profile: Profile, effect: int) -> int:
        return len(self.layout.columns) - 1

    def examine(
        self,
        profile: Profile,
        sample: Rows,
        sums: Sums,
        effects: Sequence[int],
        block_weights: np.ndarray | None = None,
    ) -> Iterator[Finding]:
        """``block_weights`` say how much each block of the ``sums`` counts."""
        if not (self._held and self._held[0] is sample):
            basis = profile.basis
            with one_blas_thread():
                design = Design(
                    basis, lay_out_groups(basis), basis.preparation.adjust_sample(sample)
                )
            self._held = sample, Effects(self.layout, self.settings, design)
        gathered = (
            Gathered(self.sum_plan(profile), sums, block_weights) if profile.shortlists else None
        )
        return self._held[1].examine(profile, gathered, effects)

    def merge(self, profile: Profile, findings: Sequence[Finding]) -> Graph:
        targets = super().effects
        with one_blas_thread():
            examined = dict(zip(self.effects, findings, strict=True))
            return merge_findings(self.layout, self.settings, targets, profile, examined)

    def _prepare(
        self, variables: Variables, sample: Rows, table: Table
    ) -> tuple[Preparation, Adjusted]:
        detrend, calendar = self.settings.detrend, Calendar.of(self.layout.step)
        course = find_course(self.layout, variables, table) if detrend else None
        return plan_preparation(variables, course, calendar, sample, self._sampling.size, detrend)

    def _plan_basis(
        self, preparation: Preparation, adjusted: Adjusted, table: Table
    ) -> tuple[Basis, np.ndarray]:
        """The basis, and the leads of all rows, where they choose the lags or the shortlists."""
        smooth, near = self.settings.method == "boost", self._reach
        sources = plan_sources(preparation.variables, adjusted, smooth)
        searched = lags_to_search(adjusted) if self.settings.max_lag == "auto" else 0
        near = choose_order(adjusted, searched) if searched else near
        basis = Basis(preparation, sources, smooth, tuple(range(1, near + 1)), near, searched)
        search, leads = (
            LeadSearch(preparation, near, searched or near, self.layout.n_rows),
            NO_LEADS,
        )
        if not self._sampling.is_long:
            if searched > near:
                rows = replace(adjusted.rows, values=adjusted.values)
                leads = find_leads(rows, adjusted.missing, search)
        elif searched > near or not has_room_for_all(lay_out_groups(basis)):
            leads = np.vstack([NO_LEADS, *table.scan("Lags", scan_leads, search).values()])
        return replace(basis, lags=basis.lags + far_lags(leads, near)), leads
