"""From the tests of ordered pairs to the links between series."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

LINK_VERDICTS = ("edge", "linked")
LINK_TYPES = {
    "a": "str",
    "b": "str",
    "lag": "int64",
    "strength": "float64",
    "direction": "str",
    "reason": "str",
    "stability": "float64",
}
_SAME_STEP_ARROW = "they move together within one step, and the data favour this direction"
_SAME_STEP_LINE = "they move together within one step, so neither comes first"
_LAGGED_LINE = "the delay does not settle the direction"


def found_rows(
    tests: pd.DataFrame, same_time: pd.DataFrame | None, names: Sequence[str]
) -> pd.DataFrame:
    """A row like those of ``tests`` for each arrow and each undecided link, strongest first.

    An undecided link has the verdict "linked", always a reason, and as its ``cause`` the series
    that comes first in ``names``.
    """
    rows = _with_pairs(tests[tests["verdict"].isin(LINK_VERDICTS)], names)
    if same_time is not None and len(same_time):
        # Earlier releases kept the links within one step out of the tests.
        apart = _with_pairs(_as_tests(same_time), names)
        rows = pd.concat([rows, apart[~apart["pair"].isin(rows["pair"])]], ignore_index=True)
    rows = rows.sort_values(["strength", "cause", "effect"], ascending=[False, True, True])
    arrow = rows["verdict"] == "edge"
    rows = rows[arrow | ~(rows["pair"].duplicated() | rows["pair"].isin(rows["pair"][arrow]))]
    line = rows["verdict"] == "linked"
    usual = np.where(rows["lag"] == 0, _SAME_STEP_LINE, _LAGGED_LINE)
    rows = _swap(rows, line & ~rows["forward"])
    rows["reason"] = rows["reason"].mask(line & (rows["reason"] == ""), usual)
    return rows[list(tests.columns)].reset_index(drop=True)


def fold_links(found: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """`Graph.links`, from `found_rows`. Arrows both ways take the stronger one's figures."""
    rows = _with_pairs(found, names)
    foretells = "the past of " + rows["cause"] + " foretells " + rows["effect"]
    usual = foretells.where(rows["lag"] > 0, _SAME_STEP_ARROW)
    rows["reason"] = rows["reason"].mask(rows["reason"] == "", usual)
    weaker = rows["pair"].duplicated()
    links = rows[~weaker]
    back = rows[weaker].set_index("pair")["reason"].reindex(links["pair"]).set_axis(links.index)
    direction = np.select(
        [links["verdict"] == "linked", back.notna(), links["forward"]],
        ["undecided", "both", "a->b"],
        "b->a",
    )
    reason = links["reason"].mask(
        back.notna() & (back != links["reason"]), links["reason"] + "; " + back
    )
    links = _swap(links, ~links["forward"]).rename(columns={"cause": "a", "effect": "b"})
    links = links.assign(direction=direction, reason=reason)
    return links[list(LINK_TYPES)].astype(LINK_TYPES).reset_index(drop=True)


def _with_pairs(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """With a number for each unordered ``pair``, and whether it runs ``forward`` in ``names``."""
    index = pd.Index(names)
    cause, effect = index.get_indexer(rows["cause"]), index.get_indexer(rows["effect"])
    pair = np.minimum(cause, effect) * len(names) + np.maximum(cause, effect)
    rows = rows.astype(dict.fromkeys(("cause", "effect", "reason"), "str"))
    return rows.assign(pair=pair, forward=cause < effect)


def _swap(rows: pd.DataFrame, where: pd.Series) -> pd.DataFrame:
    cause, effect = rows["cause"], rows["effect"]
    return rows.assign(cause=cause.mask(where, effect), effect=effect.mask(where, cause))


def _as_tests(same_time: pd.DataFrame) -> pd.DataFrame:
    """That table has no p-values, so their upper bound, the q-value, stands in."""
    verdict = same_time["verdict"]
    rows = _swap(same_time.rename(columns={"a": "cause", "b": "effect"}), verdict == "b->a")
    return rows.assign(
        lag=0,
        p_value=rows["q_value"],
        verdict=np.where(verdict.isin(["a->b", "b->a"]), "edge", "linked"),
        **dict.fromkeys(("lag_time", "sign", "shape", "reason", "partner"), ""),
    )
