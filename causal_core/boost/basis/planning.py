"""The choice of a table's sources and lags."""

from dataclasses import replace

import numpy as np

from causal_core.boost.basis.groups import lay_out_groups
from causal_core.boost.basis.lags import choose_order, far_places, lags_to_search
from causal_core.boost.basis.leads import NO_LEADS, LeadSearch, find_leads, scan_leads
from causal_core.boost.basis.plan import Basis
from causal_core.boost.basis.sources import plan_sources
from causal_core.boost.fit.shortlist import has_room_for_all
from causal_core.boost.preparation.adjusted import Adjusted
from causal_core.boost.preparation.plan import Preparation
from causal_core.boost.tiles import Sampling
from causal_core.method import Table
from causal_core.selection import Selection
from causal_core.settings import Settings


def plan_basis(
    settings: Settings,
    selection: Selection,
    sampling: Sampling,
    preparation: Preparation,
    adjusted: Adjusted,
    table: Table,
) -> tuple[Basis, np.ndarray]:
    """The basis, and the leads of all rows, where they choose the lags or the shortlists."""
    smooth, near = settings.method == "boost", 1 if settings.max_lag == "auto" else settings.max_lag
    sources = plan_sources(preparation.variables, adjusted, smooth)
    counted = selection.counted(adjusted.rows)
    searched = lags_to_search(adjusted, int(counted.sum())) if settings.max_lag == "auto" else 0
    near = choose_order(adjusted, searched) if searched else near
    basis = Basis(
        preparation,
        sources,
        smooth,
        tuple(range(1, near + 1)),
        near,
        searched,
        selection=selection,
    )
    search, leads = (
        LeadSearch(preparation, near, searched or near, sampling.n_rows, selection),
        NO_LEADS,
    )
    if not sampling.is_long:
        if searched > near:
            rows = replace(adjusted.rows, values=adjusted.values, weight=1.0 * counted)
            leads = find_leads(rows, adjusted.missing, search)
    elif searched > near or not has_room_for_all(lay_out_groups(basis)):
        leads = np.vstack([NO_LEADS, *table.scan("Lags", scan_leads, search).values()])
    far = far_places(leads, near, preparation.variables.series)
    lags = basis.lags + tuple(sorted({lag for _, lag in far}))
    return replace(basis, lags=lags, far=far), leads
