"""Each effect in turn: its search on the sample, its fit on all rows, and its tests."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_core.boost.basis.design import Design
from causal_core.boost.fit.boosting import take_in
from causal_core.boost.fit.gathered import Gathered
from causal_core.boost.fit.least_squares import Fit
from causal_core.boost.fit.search import Model, fit_all, fit_own_past, refit_with_changes, search
from causal_core.boost.fit.shortlist import Shortlist, shortlist
from causal_core.boost.inference.describing import describe
from causal_core.boost.inference.finding import Finding, blank_finding, pool_levels
from causal_core.boost.preparation.screening import fewest_rows
from causal_core.boost.profile import Profile
from causal_core.errors import InputError
from causal_core.pair_table import forbidden_pairs, required_pairs
from causal_core.progress import counted
from causal_core.settings import Settings
from causal_core.tables.rows import Layout
from causal_core.threads import one_blas_thread, thread_map

_THREADS_PAY = 2e4
# Among so few series, the searches that drew up the shortlists are kept for the tests.
_MOST_PILOTS = 100
_SEEN_IN_KEPT_ROWS = 50


class Effects:
    """The effects of one table. ``design`` holds its sample, which is all of it unless it is long.

    The ``idle`` series cannot be tested, and are no one's cause.
    """

    def __init__(
        self,
        layout: Layout,
        settings: Settings,
        design: Design,
        is_long: bool,
        idle: Collection[int],
    ) -> None:
        self._layout, self._settings, self.design = layout, settings, design
        self._is_long, self._idle = is_long, list(idle)
        self._series, self._n_series = design.basis.variables.series, len(layout.columns)
        self._pilots: dict[int, Model] = {}

    def shortlists(self, leads: np.ndarray) -> tuple[Shortlist, ...]:
        """``leads`` are those of `find_leads`."""
        leads = leads[np.argsort(-leads[:, 3], kind="stable"), :3].astype(np.int64)

        def draw_up(variable: int) -> Shortlist:
            own = leads[leads[:, 0] == variable]
            places = list(dict.fromkeys(zip(self._series[own[:, 1]], own[:, 2], strict=True)))
            pilot = self._search(variable)
            if self._n_series <= _MOST_PILOTS:
                self._pilots[variable] = pilot
            return shortlist(pilot, self._allowed(variable), places)

        variables = list(filter(self._has_rows, range(len(self._series))))
        return tuple(counted("Shortlists", self._map(draw_up, variables), len(variables)))

    def examine(
        self, profile: Profile, gathered: Gathered | None, effects: Sequence[int]
    ) -> Iterator[Finding]:
        def examine_variable(variable: int) -> Finding:
            if gathered is None:
                return describe(self._search(variable), self._n_series)
            return self._examine_sums(gathered, variable)

        def examine_effect(effect: int) -> Finding:
            variables = np.flatnonzero(self._series == effect).tolist()
            reason = profile.reasons.get(effect, "")
            has_rows = gathered.has_rows if gathered else self._has_rows
            if variables and not has_rows(variables[0]):
                reason = "has too few values with enough history"
            elif variables and effect in profile.steady:
                reason = "changes too seldom to tell what changes it"
            if reason:
                size = self._n_series, len(profile.basis.lags), self.design.groups.width
                return blank_finding(*size, reason)
            return pool_levels([examine_variable(variable) for variable in variables])

        return self._map(examine_effect, effects)

    def _examine_sums(self, gathered: Gathered, variable: int) -> Finding:
        """A series off the shortlist foretells nothing anywhere, and keeps the sample's result."""
        listed, products, rows = gathered.products(variable, self.design)
        fit, own = fit_own_past(products, variable)
        fit = self._keep_required(fit_all(fit, own.fixed), variable)
        model = Model(variable, fit, own, rows, listed.needed, listed.reweighting)
        found = self._with_changes(describe(model, self._n_series), model)
        found = replace(found, shifts=gathered.shifts(variable), stuck=gathered.was_stuck(variable))
        if len(listed.kept) == self._allowed(variable).sum() or not self._has_rows(variable):
            return found
        on_sample = describe(self._search(variable), self._n_series)
        return found.overlay(on_sample, np.isnan(found.p_value))

    def _with_changes(self, found: Finding, model: Model) -> Finding:
        """The sums know no modulation, so where a link changes, the kept rows are fitted instead.

        They speak for every cause that they are enough to see.
        """
        if (changing := refit_with_changes(model)) is None:
            return found
        own = describe(changing, self._n_series)
        if not any(change.kind != "state" for change in own.changes):
            return found
        faint = found.strength * changing.rows.total < _SEEN_IN_KEPT_ROWS
        faint[[change.cause for change in own.changes]] = False
        return replace(own.overlay(found, faint), n_rows=found.n_rows)

    def _map[Result](self, work: Callable[[int], Result], items: Sequence[int]) -> Iterator[Result]:
        with one_blas_thread():
            self.design.share()
            yield from thread_map(work, items, self.design.adjusted.values.size >= _THREADS_PAY)

    def _search(self, variable: int) -> Model:
        found = self._pilots.pop(variable, None)
        model = found or search(self.design, variable, self._allowed(variable), not self._is_long)
        self._keep_required(model.fit, variable)
        return model

    def _keep_required(self, fit: Fit, variable: int) -> Fit:
        required = required_pairs(self._layout, [self._series[variable]], self._settings)
        return take_in(fit, np.flatnonzero(required[0]))

    def _has_rows(self, variable: int) -> bool:
        counts = self.design.counts_for(variable, np.empty(0, np.int64))
        return bool(counts.sum() - self.design.lost_rows(variable) >= fewest_rows(1))

    def _allowed(self, variable: int) -> np.ndarray:
        """The design's groups, less those of causes that are forbidden for this variable."""
        barred = forbidden_pairs(self._layout, [self._series[variable]], self._settings)
        barred[0, self._idle] = True
        return np.r_[True, ~barred[0, self.design.groups.series[1:]]]


def check_rows(usable: int, layout: Layout, lag: int) -> None:
    if usable < fewest_rows(lag):
        remedy = "give more rows" + (" or a smaller maximum lag" if lag > 1 else "")
        raise InputError(
            f"Too few rows for a lag of {lag}: {max(usable, 0)} of the {layout.n_rows:,} have that "
            f"much unbroken history and {fewest_rows(lag)} are needed; {remedy}."
        )


def check_counted(usable: int, lag: int) -> None:
    if usable < fewest_rows(lag):
        raise InputError(
            f"Too few rows match: {usable} with enough history, where a lag of {lag} needs "
            f"{fewest_rows(lag)}."
        )
