"""What a watched input's graph was at the last run, and how its links have changed since."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec
import pandas as pd

from causal_core.data.alerts import Held, Sighting, hold_links
from causal_core.data.files import join_url, read_file, write_together
from causal_core.data.leases import sole_writer
from causal_core.data.out_folder import file_digest
from causal_core.data.spreadsheet import csv_bytes
from causal_core.data.storage import storage_errors
from causal_core.errors import InputError
from causal_core.graph import Graph

CHANGES = "changes.csv"
CHANGE_COLUMNS = ("time", "change", "cause", "effect")
_STATE = "watch.json"


@dataclass(frozen=True)
class Seen:
    """``key`` stands for the input, the settings and the code that gave ``edges``.

    ``undecided`` holds the links with no direction, and ``files`` each result file's digest.
    """

    key: str
    edges: tuple[tuple[str, str], ...]
    files: dict[str, str] = field(default_factory=dict)
    undecided: tuple[tuple[str, str], ...] = ()
    sightings: tuple[Sighting, ...] = ()
    format_version: int = 1


def is_up_to_date(out: str, key: str) -> bool:
    """Whether the last run had this key, and the folder still holds all that it wrote."""
    with storage_errors("read the results", out):
        seen = _last_seen(out)
        whole = (file_digest(join_url(out, name)) == was for name, was in seen.files.items())
        return seen.key == key and bool(seen.files) and all(whole)


def record_changes(out: str, key: str, graph: Graph, files: dict[str, str]) -> pd.DataFrame:
    """Add the changes since the last run to the folder's log, and return them."""
    time = datetime.now(UTC).isoformat(timespec="seconds")
    with storage_errors("write the results", out), sole_writer(out):
        before = _last_seen(out)
        known = Held(before.edges, before.undecided, before.sightings) if before.key else None
        held = hold_links(graph, known)
        now = Seen(key, held.edges, files, held.undecided, held.sightings)
        rows = [(time, *change) for change in _only_in(now, before, "came", "linked")]
        rows += [(time, *change) for change in _only_in(before, now, "went", "unlinked")]
        changes = pd.DataFrame(rows, columns=list(CHANGE_COLUMNS))
        log = csv_bytes(changes)
        if earlier := read_file(join_url(out, CHANGES)):
            log = earlier + log.partition(b"\n")[2]
        state = msgspec.json.encode(now)
        write_together({join_url(out, _STATE): state, join_url(out, CHANGES): log})
    return changes


def _only_in(one: Seen, other: Seen, edge: str, link: str) -> Iterator[tuple[str, str, str]]:
    """What ``one`` has and ``other`` lacks, each under the word for its kind.

    An edge is "decided" if it is an undecided link in ``other``, and ``link`` is for an undecided
    link whose pair has no link at all there.
    """
    edges, undecided = set(other.edges), set(map(frozenset, other.undecided))
    linked = undecided.union(map(frozenset, edges))
    for pair in one.edges:
        if pair not in edges:
            yield "decided" if frozenset(pair) in undecided else edge, *pair
    for pair in one.undecided:
        if frozenset(pair) not in linked:
            yield link, *pair


def describe_changes(changes: pd.DataFrame) -> str:
    n = Counter(changes["change"])
    text = f"Edges since the last run: {n['came']} came, {n['went']} went"
    if n["decided"]:
        text += f"; {n['decided']} gained a direction"
    if n["linked"] or n["unlinked"]:
        text += f". Undecided links: {n['linked']} came, {n['unlinked']} went"
    return f"{text}."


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
