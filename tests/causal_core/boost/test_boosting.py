"""The boosting loop beside a slow twin, which refits by least squares at every step."""

import numpy as np
import pytest
from scipy.stats import chi2

from causal_core.boost.fit.boosting import boost, prune
from causal_core.boost.fit.candidates import Candidates
from causal_core.boost.fit.least_squares import Fit
from causal_core.boost.fit.products import RowProducts
from causal_core.data.synthetic.systems import make_system
from tests.causal_core.boost.tables import design_of, profiled


class SlowBoosting:
    """``groups`` is shaped (groups, width, rows). ``series`` gives each group's one or two."""

    def __init__(self, groups, target, submodels, series, n_singles, n_lags):
        self.groups, self.target, self.submodels, self.series = groups, target, submodels, series
        self.n_singles, self.n_lags = n_singles, n_lags

    def fit(self, chosen):
        columns = np.vstack([self.groups[group, :size] for group, size in chosen.items()]).T
        slopes, _, rank, _ = np.linalg.lstsq(columns, self.target, rcond=1e-7)
        return ((self.target - columns @ slopes) ** 2).sum(), rank

    def penalty(self, group, chosen, added):
        known = {series for each in chosen for series in self.series[each]}
        rivals = self.n_singles ** len(self.series[group])
        if len(self.series[group]) == 1 and self.series[group][0] in known:
            rivals = min(3 * self.n_lags, rivals)
        return chi2.isf(0.1 / rivals / (1 if added == 1 else 4), added)

    def grow(self, chosen):
        while True:
            (rss, rank), best, most = self.fit(chosen), None, 0
            for group, last in np.argwhere(self.submodels > 0).tolist():
                wider = {**chosen, group: max(last + 1, chosen.get(group, 0))}
                new_rss, new_rank = self.fit(wider)
                if added := new_rank - rank:
                    evidence = (len(self.target) - rank - added / 2 - 1) * np.log(rss / new_rss)
                    if (profit := evidence - self.penalty(group, chosen, added)) > most + 1e-6:
                        best, most = wider, profit
            if best is None:
                return chosen
            chosen = best

    def prune(self, chosen):
        while len(chosen) > 2:
            (rss, rank), margins = self.fit(chosen), {}
            for group in chosen.keys() - {0}:
                new_rss, new_rank = self.fit({g: size for g, size in chosen.items() if g != group})
                evidence = (len(self.target) - rank) * np.log(new_rss / rss)
                margins[group] = evidence - chi2.isf(0.01, rank - new_rank)
            if min(margins.values()) > 0:
                break
            chosen = {g: size for g, size in chosen.items() if g != min(margins, key=margins.get)}
        return chosen


@pytest.mark.parametrize("family", ["nonlinear", "joint", "long-memory"])
@pytest.mark.parametrize("seed", range(3))
def test_boosting_and_pruning_choose_what_refitting_would(family, seed):
    frame = make_system("random", seed=seed, family=family, n_series=4, n_edges=6).frame(700)
    frame["x4"] = frame["x4"].round()  # Ties leave some of its cosines idle.
    _, _, sample, profile = profiled(frame.drop(index=range(300, 310)), max_lag=2)
    design = design_of(profile, sample)
    pairs = np.array([[1, 2], [1, 3], [2, 4], [3, 4]])
    candidates = Candidates(design, np.arange(len(design.groups.lag)), pairs)
    used = design.counts > 0
    groups = candidates.read(np.arange(len(candidates) * candidates.width))[:, used]
    series = [(each,) for each in design.groups.series]
    series += [tuple(pair) for pair in design.groups.series[pairs]]
    for variable in range(4):
        slow = SlowBoosting(
            groups.reshape(len(candidates), candidates.width, -1),
            design.target(variable)[used],
            candidates.submodels,
            series,
            n_singles=2 * len(profile.basis.sources),
            n_lags=2,
        )
        products = RowProducts(candidates, design.target(variable), design.counts, used.sum())
        fit = boost(Fit(products, {0: 1}), np.ones(len(candidates), bool))
        assert fit.terms == slow.grow({0: 1})
        assert fit.rss == pytest.approx(slow.fit(fit.terms)[0])
        assert prune(fit, {0: 1}).terms == slow.prune(fit.terms)
