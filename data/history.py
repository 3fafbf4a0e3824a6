"""What a watched input's graph was at the last run, and which edges came and went since."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec
import pandas as pd

from causal_core.data.files import join_url, read_file, write_together
from causal_core.data.leases import sole_writer
from causal_core.data.out_folder import file_digest
from causal_core.data.spreadsheet import csv_bytes
from causal_core.data.storage import storage_errors
from causal_core.errors import InputError

CHANGES = "changes.csv"
CHANGE_COLUMNS = ("time", "change", "cause", "effect")
_STATE = "watch.json"


@dataclass(frozen=True)
class Seen:
    """``key`` stands for the input, the settings and the code that gave ``edges``.

    ``files`` holds the digest of each result file that they gave.
    """

    key: str
    edges: tuple[tuple[str, str], ...]
    files: dict[str, str] = field(default_factory=dict)
    format_version: int = 1


def is_up_to_date(out: str, key: str) -> bool:
    """Whether the last run had this key, and the folder still holds all that it wrote."""
    with storage_errors("read the results", out):
        seen = _last_seen(out)
        whole = (file_digest(join_url(out, name)) == was for name, was in seen.files.items())
        return seen.key == key and bool(seen.files) and all(whole)


def record_changes(out: str, now: Seen) -> pd.DataFrame:
    """Add the edges that came and went to the folder's log, and return them."""
    time = datetime.now(UTC).isoformat(timespec="seconds")
    with storage_errors("write the results", out), sole_writer(out):
        before = _last_seen(out)
        had, has = set(before.edges), set(now.edges)
        rows = [(time, "came", *edge) for edge in now.edges if edge not in had]
        rows += [(time, "went", *edge) for edge in before.edges if edge not in has]
        changes = pd.DataFrame(rows, columns=list(CHANGE_COLUMNS))
        log = csv_bytes(changes)
        if earlier := read_file(join_url(out, CHANGES)):
            log = earlier + log.partition(b"\n")[2]
        state = msgspec.json.encode(now)
        write_together({join_url(out, _STATE): state, join_url(out, CHANGES): log})
    return changes


def _last_seen(out: str) -> Seen:
    state, changes = (read_file(join_url(out, name)) for name in (_STATE, CHANGES))
    if state is None and changes is None:
        return Seen("", ())
    try:
        return msgspec.json.decode(state or b"", type=Seen)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{out} holds a {CHANGES} or {_STATE} that no watch wrote; choose another folder."
        ) from error
