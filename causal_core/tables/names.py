"""Column names: making them unique, and matching them to what a user typed."""

import re
import unicodedata
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import lru_cache

from causal_core.errors import InputError
from causal_core.notes import list_names


def unique_names(labels: Iterable[Hashable]) -> list[str]:
    """Labels as distinct strings. A repeated one is numbered: "flow", "flow (2)"."""
    names = [_as_text(label) or f"Unnamed: {at}" for at, label in enumerate(labels)]
    given, copies = set(names), dict[str, int]()
    for at, name in enumerate(names):
        copy = copies.get(name, 0) + 1
        while copy > 1 and (numbered := f"{name} ({copy})") in given:
            copy += 1
        names[at], copies[name] = numbered if copy > 1 else name, copy
    return names


def _as_text(label: Hashable) -> str:
    return " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"Unnamed: \d+", name) is not None


def is_numbered(name: str) -> bool:
    """Whether a name is one that a column without a header is given."""
    return re.fullmatch(r"x\d+", name) is not None


@lru_cache(maxsize=1 << 14)
def words(name: str) -> str:
    """A name as lower-case words: "TimeStamp_UTC" gives "time stamp utc"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def find_name(wanted: str, names: Collection[str]) -> list[str]:
    """The name itself, or else those that differ from it only in case and spacing."""
    if wanted in names:
        return [wanted]
    key = squeezed(wanted)
    return [name for name in names if squeezed(name) == key]


def match_name(wanted: str, names: Collection[str], option: str) -> str:
    """The one column that ``option`` means."""
    close = find_name(wanted, names)
    if len(close) == 1:
        return close[0]
    if close:
        raise InputError(f"{option} {wanted!r} could mean {list_names(close)}; spell it exactly.")
    raise InputError(
        f"There is no column {wanted!r} for {option}; the table has {list_names(list(names))}."
    )


def name_matcher(names: Collection[str], option: str) -> Callable[[str], str]:
    """`match_name` for many names, each of which then takes no search."""
    exact, alike = set(names), dict[str, list[str]]()

    def match(wanted: str) -> str:
        if wanted in exact:
            return wanted
        for name in () if alike else names:
            alike.setdefault(squeezed(name), []).append(name)
        return match_name(wanted, alike.get(squeezed(wanted), names), option)

    return match


def squeezed(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def switched_off(value: str | None, names: Collection[str]) -> bool:
    """Whether an option says "none", and means no column of that name."""
    return value is not None and value.casefold() == "none" and value not in names


def natural_key(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts "part2" before "part10"."""
    parts = re.split(r"([0-9]{1,30})", text.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], text
