"""What a result says beside its figures."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Note:
    """One plain sentence or two for the user.

    ``level`` is "info" for what was done to the data, and "warning" for what changes how the
    result should be read. ``topic`` is a stable key for programs, such as "gaps".
    """

    topic: str
    text: str
    series: tuple[str, ...] = ()
    level: Literal["info", "warning"] = "info"


def list_names(names: tuple[str, ...] | list[str], most: int = 12) -> str:
    """Names as a phrase: "a, b and c", with a count in place of any past ``most``."""
    shown = list(names[:most])
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
