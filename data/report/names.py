"""Users' names, fit to show: on one line, short but still distinct, and in their own direction."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

# The scripts that are written from right to left, and the controls that turn text round.
_LEFTWARDS = (
    "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
    "\u200f\u202a-\u202e"
)
_LEFTWARD_RUN = re.compile(rf"[{_LEFTWARDS}](?:[{_LEFTWARDS}\w]|[ ./-]+(?=[{_LEFTWARDS}]))*")
_LEAST_ROOM, _ROOM_FOR_ENDS = 5, 14


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def isolate(text: str) -> str:
    """Fence in each Hebrew or Arabic phrase, or two of them would swap round an arrow."""
    return text if text.isascii() else _LEFTWARD_RUN.sub("\u2068\\g<0>\u2069", text)


def shorten(name: str, most: int) -> str:
    """A name on one line. A long one loses its middle, as names often differ only at one end."""
    name = one_line(name)
    kept = (most - 1) // 2
    return name if len(name) <= most else f"{name[: most - 1 - kept]}…{name[len(name) - kept :]}"


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """A different label for each name. Those that `shorten` would confuse keep what differs."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shorten(name, most)].append(name)
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for short, group in alike.items():
        apart = len(group) > 1 and most >= _LEAST_ROOM
        wanted = _differences(list(map(one_line, group)), most) if apart else [short] * len(group)
        for name, label in zip(group, wanted, strict=True):
            labels[name], number = label, 1
            while labels[name] in taken:
                number += 1
                labels[name] = f"{label} ({number})"
            taken.add(labels[name])
    return labels


def _differences(texts: list[str], most: int) -> list[str]:
    """The part in which the texts differ, with as much of their common ends as fits."""
    head = _common_start(texts)
    tail = _common_start([text[len(head) :][::-1] for text in texts])[::-1]
    cores = [text[len(head) : len(text) - len(tail)] for text in texts]
    short = short_names(cores, most - 2)
    room = most - max(map(len, short.values()))
    after = max(min(len(tail), room // 2), room - len(head), 1)
    before = max(room - after, 1)
    if room >= _ROOM_FOR_ENDS:
        head, tail = shorten(head, before), shorten(tail, after)
    else:
        head = head if len(head) <= before else f"…{head[len(head) - before + 1 :]}"
        tail = tail if len(tail) <= after else f"{tail[: after - 1]}…"
    return [head + short[core] + tail for core in cores]


def _common_start(texts: list[str]) -> str:
    columns = zip(*texts, strict=False)
    return "".join(first for first, *_ in takewhile(lambda each: len(set(each)) == 1, columns))
