"""A known graph to score against: from a file of ``cause,effect`` rows, or from Python."""

import csv
import io
import os
from collections.abc import Iterable, Sequence

import pandas as pd

from causal_core.data.files import read_file
from causal_core.data.spreadsheet import as_text
from causal_core.data.storage import storage_errors
from causal_core.errors import InputError
from causal_core.graph import Truth
from causal_core.notes import list_names

Link = tuple[str, str]

_HEADERS = (("cause", "effect"), ("source", "target"), ("from", "to"))
_SEPARATORS = ",;\t| "


def read_truth(url: str, names: Sequence[str], partial: bool = False) -> list[Link]:
    """The links in a CSV file, spelled as in ``names``, without repeats or self-links.

    A link of an unknown series is refused, or left out if ``names`` is only a ``partial`` list.
    """
    with storage_errors("read the truth", url):
        content = read_file(url)
    if content is None:
        raise InputError(f"There is no file {url}.")
    try:
        text = content.decode("utf-8-sig")
        tables = [list(csv.reader(io.StringIO(text, None), delimiter=mark)) for mark in _SEPARATORS]
    except UnicodeDecodeError, csv.Error:
        raise InputError(f"{url} is not UTF-8 text; save it as CSV in UTF-8.") from None
    return _match_names(_find_links(tables, url), names, url, partial)


def resolve_truth(truth: Truth, names: Sequence[str]) -> list[Link]:
    """The links of a file, of a frame with ``cause`` and ``effect``, or of a list of pairs."""
    if isinstance(truth, str | os.PathLike):
        return read_truth(os.fspath(truth), names)
    if isinstance(truth, pd.DataFrame):
        rows = [truth.columns, *truth.itertuples(index=False)]
        table = [list(map(str, row)) for row in rows]
        links = _links_under_header(table, "The truth")
        if links is None:
            raise InputError("The truth needs columns named cause and effect.")
    else:
        pairs = [tuple(map(str, pair)) if pd.api.types.is_list_like(pair) else () for pair in truth]
        if any(len(pair) != 2 for pair in pairs):
            raise InputError("The truth must be a list of (cause, effect) pairs.")
        links = [(pair[0], pair[1]) for pair in pairs]
    return _match_names(links, names, "The truth", partial=False)


def _find_links(tables: list[list[list[str]]], source: str) -> list[Link]:
    """The links under a header, by whichever separator shows one, or in two bare columns."""
    tables = [[row for row in table if "".join(row).strip()] for table in tables]
    for table in tables:
        if (links := _links_under_header(table, source)) is not None:
            return links
    for table in tables:
        if table and all(len(row) == 2 for row in table):
            return [(cause, effect) for cause, effect in table]
    raise InputError(f"{source} needs a header with cause and effect, and then a link on each row.")


def _links_under_header(table: list[list[str]], source: str) -> list[Link] | None:
    for at, row in enumerate(table):
        labels = [_plain(cell) for cell in row]
        for cause, effect in _HEADERS:
            if cause in labels and effect in labels:
                places = labels.index(cause), labels.index(effect)
                return [_link_in(line, places, source) for line in table[at + 1 :]]
    return None


def _link_in(row: list[str], places: tuple[int, int], source: str) -> Link:
    cause, effect = (row[at] if at < len(row) else "" for at in places)
    if not (cause.strip() and effect.strip()):
        raise InputError(f"{source} has a row without a cause or an effect: {','.join(row)}")
    return cause, effect


def _match_names(links: list[Link], names: Sequence[str], source: str, partial: bool) -> list[Link]:
    spelled = _spellings({name for link in links for name in link}, names)
    unknown = sorted({name for link in links for name in link} - spelled.keys())
    if unknown and not (partial and spelled):
        raise InputError(
            f"{source} names {list_names(unknown)}, but the series are {list_names(list(names))}."
        )
    known = [(spelled[a], spelled[b]) for a, b in links if a in spelled and b in spelled]
    return [(cause, effect) for cause, effect in dict.fromkeys(known) if cause != effect]


def _spellings(written: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """The series that each text means: by its exact name, or else the only one spelled alike."""
    exact = {as_text(name): name for name in names} | {name: name for name in names}
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(_plain(name), []).append(name)
    return {
        text: exact[text] if text in exact else alike[_plain(text)][0]
        for text in written
        if text in exact or len(alike.get(_plain(text), ())) == 1
    }


def _plain(text: str) -> str:
    return text.strip().strip('"').casefold()
