"""The default method, stage by stage."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.basis.groups import lay_out_groups
from causal_core.boost.basis.planning import plan_basis
from causal_core.boost.counting import no_match
from causal_core.boost.effects import Effects, check_counted, check_rows
from causal_core.boost.fit.gathered import Gathered
from causal_core.boost.fit.sums import SumPlan
from causal_core.boost.history import keep_history
from causal_core.boost.inference.finding import Finding, blank_finding
from causal_core.boost.merging import merge_findings
from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.course import find_course
from causal_core.boost.preparation.plan import Preparation, plan_preparation
from causal_core.boost.preparation.screening import find_stuck, is_constant, screen
from causal_core.boost.preparation.seasons import Calendar
from causal_core.boost.preparation.stocks import find_stocks
from causal_core.boost.preparation.variables import Variables
from causal_core.boost.profile import Ending, Profile
from causal_core.boost.structure.survey import Structure, survey
from causal_core.boost.tiles import Sampling, take_census
from causal_core.boost.windows import window_size
from causal_core.errors import InputError
from causal_core.graph import Graph
from causal_core.method import HeldTable, Method, Sums, Table, gather_sums, settle
from causal_core.pair_table import forbidden_pairs
from causal_core.selection import Condition, plan_selection
from causal_core.settings import Settings
from causal_core.tables.rows import Layout, Rows, Span
from causal_core.threads import one_blas_thread

_MOST_LAGGED = 60_000
_FEWEST_CHANGES = 8
_IDLE = "is constant in these rows"
_MOST_BESIDE_TARGETS = 500


class Boost(Method[Profile, Finding]):
    """`boost`, and `linear`, which is the same with straight lines only.

    The estimator is the same at every length. A short table is its own sample, and its products
    are worked out as boosting asks for them. Those of a long one are gathered in one pass.
    """

    version = 6
    profile_type = Profile
    finding_type = Finding
    survey_type = Structure | None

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
        self.selection = plan_selection(layout, settings)
        if settings.window:
            window_size(layout, settings.window)
        self._whole: tuple[Rows, Design] | None = None
        self._held: tuple[Rows, Effects] | None = None

    @property
    def effects(self) -> list[int]:
        """A link is judged beside the others, so the targets alone are examined only among many."""
        count = len(self.layout.columns)
        return list(range(count)) if count <= _MOST_BESIDE_TARGETS else self.targets

    def sample_spans(self) -> list[Span]:
        return self._sampling.even_spans()

    def held_spans(self, profile: Profile) -> list[Span]:
        return profile.spans

    def profile(self, sample: Rows, table: Table) -> Profile:
        layout, sampling = self.layout, self._sampling
        if not sampling.is_long:
            table = HeldTable(layout, sample)
        census = self._census(table)
        selective = self.selection.weights(sample) is not None
        if selective and not census.any():
            raise no_match(table, self.selection)
        if (spans := sampling.spans_for(census, selective)) != self.sample_spans():
            sample = table.read(spans)
        check_rows(int(sample.has_history(self._reach).sum()), layout, self._reach)

        with one_blas_thread():
            variables, reasons = screen(layout, sample)
            preparation, adjusted = self._prepare(variables, sample, table)
            if stocks := find_stocks(variables, adjusted):
                variables, reasons = screen(layout, sample, stocks)
                preparation, adjusted = self._prepare(variables, sample, table)
            basis, leads = plan_basis(
                self.settings, self.selection, sampling, preparation, adjusted, table
            )
            design = Design(basis, lay_out_groups(basis), adjusted)
            last = Span(len(sample) - max(basis.lags) - 1, len(sample))
            profile = Profile(
                spans,
                basis,
                Ending(
                    adjusted.fit,
                    sample.cut(last),
                    adjusted.values[:, last.start :],
                    keep_history(adjusted, basis.near),
                ),
                reasons,
                find_stuck(variables, adjusted),
            )
            self._whole = sample, design
            profile = self._narrow(profile, sample, census)
            if not sampling.is_long:
                return profile
            return replace(profile, shortlists=self._hold(profile, sample).shortlists(leads))

    def within(
        self, part: Condition, profile: Profile, sample: Rows, table: Table
    ) -> tuple[Boost, Profile, Rows, Sums]:
        """The method for a part of the rows, and all that its `examine` takes.

        A short table's parts share its preparation. Those of a long one have their own samples.
        """
        if not profile.shortlists:
            self._design(profile, sample)
        own = copy(self)
        own.selection, own._held = self.selection.within(part), None
        if not profile.shortlists:
            census = own._census(HeldTable(self.layout, sample))
            return own, own._narrow(profile, sample, census), sample, {}
        profile, sample = settle(own, table)
        return own, profile, sample, gather_sums(own, profile, table)

    def needs_sums(self, profile: Profile) -> bool:
        return bool(profile.shortlists)

    def gather(self, profile: Profile, rows: Rows, chunk: Span) -> Sums:
        return self.sum_plan(profile).gather(rows, chunk)

    def sum_plan(self, profile: Profile) -> SumPlan:
        return SumPlan(profile.basis, profile.shortlists, self.layout.n_rows, profile.n_counted)

    def count_lists(self, profile: Profile, effect: int) -> int:
        return len(self.layout.columns) - 1

    def examine(
        self, profile: Profile, sample: Rows, sums: Sums, effects: Sequence[int]
    ) -> Iterator[Finding]:
        gathered = Gathered(self.sum_plan(profile), sums) if profile.shortlists else None
        return self._hold(profile, sample).examine(profile, gathered, effects)

    def survey(
        self, profile: Profile, sample: Rows, findings: Sequence[Finding]
    ) -> Structure | None:
        design, every = self._hold(profile, sample).design, self.for_all(profile, findings)
        with one_blas_thread():
            return survey(
                design, every, partial(forbidden_pairs, self.layout, settings=self.settings)
            )

    def merge(
        self, profile: Profile, findings: Sequence[Finding], structure: Structure | None
    ) -> Graph:
        chosen, every = (self.targets, self.effects), self.for_all(profile, findings)
        with one_blas_thread():
            return merge_findings(self.layout, self.settings, *chosen, profile, every, structure)

    def for_all(self, profile: Profile, findings: Sequence[Finding]) -> list[Finding]:
        """A finding for every series, blank for those that were not examined."""
        count, basis = len(self.layout.columns), profile.basis
        blank = blank_finding(count, len(basis.lags), basis.sources.most_columns)
        found = dict(zip(self.effects, findings, strict=bool(findings)))
        return [found.get(series, blank) for series in range(count)]

    def _census(self, table: Table) -> np.ndarray:
        plan = self._sampling.size, self.selection
        return self._sampling.census(table.scan("Census", take_census, plan))

    def _narrow(self, profile: Profile, sample: Rows, census: np.ndarray) -> Profile:
        """With what depends on the rows that count."""
        steady = census[:, 1].sum(axis=0) < _FEWEST_CHANGES
        profile = replace(
            profile, steady=np.flatnonzero(steady).tolist(), n_counted=self.layout.n_rows
        )
        if (weights := self.selection.weights(sample)) is None:
            return profile
        design, places = self._design(profile, sample).select(weights)
        check_counted(int(np.count_nonzero(design.counts)), profile.basis.near)
        rows = design.adjusted.rows
        steady |= is_constant(rows.values[:, design.reach :][:, design.counts > 0])
        idle = dict.fromkeys(
            np.flatnonzero(is_constant(rows.values[:, design.counts.argmax() :])).tolist(), _IDLE
        )
        profile = replace(
            profile,
            reasons=idle | profile.reasons,
            steady=np.flatnonzero(steady).tolist(),
            n_counted=int(census[:, 0].max(axis=1).sum()),
            places=places,
        )
        self._held = sample, self._effects(profile, design)
        return profile

    def _design(self, profile: Profile, sample: Rows) -> Design:
        """That of all the sample's rows."""
        if not (self._whole and self._whole[0] is sample):
            basis = profile.basis
            with one_blas_thread():
                adjusted = basis.preparation.adjust_sample(sample)
                self._whole = sample, Design(basis, lay_out_groups(basis), adjusted)
        return self._whole[1]

    def _hold(self, profile: Profile, sample: Rows) -> Effects:
        if not (self._held and self._held[0] is sample):
            design = self._design(profile, sample)
            if (weights := self.selection.weights(sample)) is not None:
                design = design.select(weights)[0]
            self._held = sample, self._effects(profile, design)
        return self._held[1]

    def _effects(self, profile: Profile, design: Design) -> Effects:
        return Effects(self.layout, self.settings, design, self._sampling.is_long, profile.reasons)

    def _prepare(
        self, variables: Variables, sample: Rows, table: Table
    ) -> tuple[Preparation, Adjusted]:
        detrend, calendar = self.settings.detrend, Calendar.of(self.layout.step)
        course = find_course(self.layout, variables, sample, table) if detrend else None
        return plan_preparation(variables, course, calendar, sample, self._sampling.size, detrend)
