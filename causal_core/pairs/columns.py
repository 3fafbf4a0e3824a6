"""Check two columns as users give them, and find their kinds."""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.pairs.sample import Column, Kind
from causal_core.tables.cells import is_nested, plain_column
from causal_core.tables.containers import as_columns
from causal_core.tables.labels import find_levels, level_codes, surely_more_levels

MOST_CATEGORIES = 1000
Kinds = Sequence[str | None] | None


class LabelledPair(NamedTuple):
    """Complete columns, and the truth: 1 (a causes b), -1 (b causes a) or 0 (neither)."""

    a: Column
    b: Column
    label: int


def complete_columns(a: Any, b: Any, kinds: Kinds = None) -> tuple[Column, Column]:
    """Read two columns, and keep the rows in which both have a value."""
    kind_a, kind_b = _checked(kinds)
    a, b = as_columns([a, b])
    first, second = read_column(a, kind_a, "a"), read_column(b, kind_b, "b")
    check_lengths(first, second, "The columns")
    return complete_rows(first, second)


def check_lengths(a: Column, b: Column, subject: str) -> None:
    if len(a.values) != len(b.values):
        raise InputError(
            f"{subject} have different lengths, {len(a.values):,} and {len(b.values):,}; "
            "give one value of each for every observation."
        )


def complete_rows(a: Column, b: Column) -> tuple[Column, Column]:
    whole = np.isfinite(a.values) & np.isfinite(b.values)
    return _narrowed(a, whole), _narrowed(b, whole)


def read_column(values: Any, kind: str | None, name: str) -> Column:
    """Numbers or category codes, with NaN where a value is missing."""
    series = plain_column(_as_series(values, name))
    if is_nested(series):
        raise _not_single(name)
    numbers = None if kind in ("categorical", "binary") else _numbers(series, kind, name)
    if numbers is not None:
        dated = pd.api.types.infer_dtype(series) in ("datetime64", "datetime", "date")
        return Column(numbers, "numeric", start=str(series.dropna().min()) if dated else "")
    try:
        many = surely_more_levels(series, MOST_CATEGORIES)
        labels = () if many else find_levels(series, ())
    except TypeError:
        raise _not_single(name) from None
    count = f"over {MOST_CATEGORIES:,}" if many else f"{len(labels):,}"
    if kind == "binary" and (many or len(labels) > 2):
        raise InputError(
            f"Column {name!r} has {count} different values, so it is not binary; "
            "call it categorical or numeric."
        )
    if many or len(labels) > min(MOST_CATEGORIES, max(len(series) / 2, 40)):
        raise InputError(
            f"Column {name!r} has {count} different labels in {len(series):,} rows, too "
            "many for categories; group them, or leave the column out."
        )
    return Column(level_codes(series, labels, ())[0], "categorical", labels)


def _not_single(name: str) -> InputError:
    return InputError(f"Column {name!r} must hold one number or label a row.")


def _checked(kinds: Kinds) -> Sequence[str | None]:
    if kinds is None:
        return (None, None)
    known = (*get_args(Kind), None)
    if not isinstance(kinds, tuple | list) or len(kinds) != 2 or any(k not in known for k in kinds):
        raise InputError(
            f"The kinds must be two of 'numeric', 'categorical' and 'binary', not {kinds!r}."
        )
    return kinds


def _as_series(values: Any, name: str) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    # Spark's Column answers for any attribute, with another Column.
    flat = isinstance(ndim := getattr(values, "ndim", 1), int) and ndim == 1
    if not (flat and pd.api.types.is_list_like(values, allow_sets=False)):
        raise InputError(f"Column {name!r} must be a one-dimensional array or list of values.")
    return pd.Series(values)


def _numbers(series: pd.Series, kind: str | None, name: str) -> np.ndarray | None:
    """The column as floats, or None if it holds labels."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        if kind is None:
            return None
        series = series.astype(object)
    series = series.infer_objects()
    if pd.api.types.infer_dtype(series) == "date":
        series = pd.to_datetime(series)
    if series.dtype.kind == "c":
        raise InputError(f"Column {name!r} holds complex numbers; give real ones.")
    if series.dtype.kind in "mM":
        return (series - series.min()).dt.total_seconds().to_numpy(float, na_value=np.nan)
    if series.dtype.kind in "biuf":
        return series.to_numpy(float, na_value=np.nan)
    try:
        numbers = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    except OverflowError:
        raise InputError(f"Column {name!r} holds numbers past 1e308; scale them down.") from None
    words = series[np.isnan(numbers) & series.notna() & ~series.isin([""])]
    if words.empty:
        return numbers
    # Many different numbers with a few words among them are no categories.
    if kind == "numeric" or (len(words) < len(series) / 2 and len(np.unique(numbers)) > 20):
        raise InputError(
            f"Column {name!r} has {str(words.iloc[0])[:40]!r} among its numbers; "
            "mark such values as missing, or call the column categorical."
        )
    return None


def _narrowed(column: Column, rows: np.ndarray) -> Column:
    """Keep these rows. A column of two values is binary, whatever they are."""
    values = column.values[rows]
    if len(values) and np.all((values == values.min()) | (values == values.max())):
        return Column((values > values.min()).astype(float), "binary")
    return Column(values, column.kind)
