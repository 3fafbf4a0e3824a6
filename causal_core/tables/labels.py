"""Cells that name something: the levels of a categorical series, or the runs of a panel."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causal_core.tables.frames import as_floats, is_number
from causal_core.tables.names import natural_key
from causal_core.tables.numbers import NO_VALUE


def could_label(column: pd.Series) -> bool:
    """Whether a column could tell groups of rows apart: text or whole numbers, that repeat."""
    if column.dtype.kind == "f":
        numbers = as_floats(column)
        if any((part > np.floor(part)).any() for part in (numbers[:50], numbers)):
            return False
    return column.dtype.kind != "b" and 1 < column.nunique() <= len(column) / 2


def label_text(label: object) -> str:
    whole = isinstance(label, float) and label.is_integer()
    return unicodedata.normalize("NFKC", f"{label:.0f}" if whole else str(label)).strip()


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the texts, the last of which is "" for no value."""
    codes, found = pd.factorize(column)
    return codes, [*map(label_text, found.tolist()), ""]


def label_texts(column: pd.Series) -> pd.Series:
    """Cells as text, with alike ones in their commonest spelling."""
    codes, texts = _factorize(column)
    usual = {_level_key(text): text for text in reversed(_commonest_first(codes, texts))}
    spelled = pd.array([usual[_level_key(text)] for text in texts], dtype="str")
    return pd.Series(spelled[codes], index=column.index)


def _commonest_first(codes: np.ndarray, texts: list[str]) -> list[str]:
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    return [text for _, text in sorted(zip(-counts, texts, strict=True))]


def run_codes(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the sorted labels, -1 where it has none, and those labels."""
    if is_number(column):
        codes, numbers = pd.factorize(column, sort=True)
        return codes, numbers.to_numpy()
    codes, texts = _factorize(column)
    keys = np.array([_level_key(text) for text in texts], dtype=object)
    labels, places = np.unique(keys, return_inverse=True)
    return places[codes] - 1, labels[1:]


def number_labels(parts: list[np.ndarray]) -> np.ndarray:
    """Each label's place among those of all the pieces, as text if any piece has text."""
    labels = np.concatenate(parts)
    if len({part.dtype == object for part in parts}) > 1:
        labels = np.array([label_text(label) for label in labels.tolist()], dtype=object)
    return np.unique(labels, return_inverse=True)[1]


def _level_key(text: str) -> str:
    """ "Wet" and "wet." are one level. Short codes, such as the genotypes AA and Aa, keep case."""
    return text.casefold().rstrip(".") if len(text) > 2 else text


def _is_missing(text: str, declared: tuple[str, ...]) -> bool:
    return text.lower() in declared or re.fullmatch(NO_VALUE, text.lower()) is not None


def sorted_levels(texts: Iterable[str]) -> tuple[str, ...]:
    """One level for each set of alike texts, spelled as the first of them."""
    levels: dict[str, str] = {}
    for text in texts:
        levels.setdefault(_level_key(text), text)
    return tuple(levels[key] for key in sorted(levels, key=natural_key))


def find_levels(column: pd.Series, missing: tuple[str, ...]) -> tuple[str, ...]:
    """A column's levels, each in its commonest spelling."""
    ranked = _commonest_first(*_factorize(column))
    return sorted_levels(text for text in ranked if not _is_missing(text, missing))


def surely_more_levels(column: pd.Series, most: int) -> bool:
    """A quick look before `find_levels`, which takes seconds over a million labels."""
    if len(column) <= 2 * most:
        return False
    # Labels that are all different show in the first rows.
    for cells in (column.iloc[: 4 * most], column):
        distinct = cells.drop_duplicates()
        if len(distinct) > 2 * most and len(find_levels(distinct.iloc[: 4 * most], ())) > most:
            return True
    return False


def level_codes(
    column: pd.Series, levels: tuple[str, ...], missing: tuple[str, ...]
) -> tuple[np.ndarray, list[str]]:
    """Positions in ``levels`` as floats, and the texts that are not among the levels."""
    codes, texts = _factorize(column)
    places = {_level_key(level): float(at) for at, level in enumerate(levels)}
    given = [text for text in texts if not _is_missing(text, missing)]
    lookup = {text: places.get(_level_key(text), np.nan) for text in given}
    unseen = sorted(text for text in given if _level_key(text) not in places)
    return np.array([lookup.get(text, np.nan) for text in texts])[codes], unseen
