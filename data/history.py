"""What a watched input's graph was at the last run, and which edges came and went since."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
import pandas as pd

from causal_core.data.files import join_url, write_together
from causal_core.data.results import RUN
from causal_core.data.spreadsheet import csv_bytes
from causal_core.data.storage import filesystem, storage_errors
from causal_core.errors import InputError

CHANGES = "changes.csv"
CHANGE_COLUMNS = ("time", "change", "cause", "effect")
_STATE = "watch.json"


@dataclass(frozen=True)
class Seen:
    """``key`` stands for the input, the settings and the code that gave ``edges``."""

    key: str
    edges: tuple[tuple[str, str], ...]
    format_version: int = 1


def last_seen(out: str) -> Seen:
    state, changes, run = (_read(out, name) for name in (_STATE, CHANGES, RUN))
    if state is None and changes is None:
        return Seen("", ())
    try:
        seen = msgspec.json.decode(state or b"", type=Seen)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{out} holds a {CHANGES} or {_STATE} that no watch wrote; choose another folder."
        ) from error
    # Results that someone has deleted are made again.
    return seen if run else Seen("", seen.edges)


def record_changes(out: str, before: Seen, now: Seen) -> pd.DataFrame:
    """Add the edges that came and went to the folder's log, and return them."""
    time = datetime.now(UTC).isoformat(timespec="seconds")
    had, has = set(before.edges), set(now.edges)
    rows = [(time, "came", *edge) for edge in now.edges if edge not in had]
    rows += [(time, "went", *edge) for edge in before.edges if edge not in has]
    changes = pd.DataFrame(rows, columns=list(CHANGE_COLUMNS))
    log = csv_bytes(changes)
    if earlier := _read(out, CHANGES):
        log = earlier + log.partition(b"\n")[2]
    with storage_errors("write the results", out):
        state = msgspec.json.encode(now)
        write_together({join_url(out, _STATE): state, join_url(out, CHANGES): log})
    return changes


def _read(out: str, name: str) -> bytes | None:
    with storage_errors("read the results", out), suppress(FileNotFoundError):
        fs, path = filesystem(join_url(out, name))
        return fs.cat_file(path)
    return None
