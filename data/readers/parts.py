"""What every reader gives: a file as parts, each of which loads by itself."""

import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from lzma import LZMAError
from typing import NamedTuple, Protocol
from zipfile import BadZipFile

import pandas as pd

from causal_core.data.storage import file_name, is_local
from causal_core.errors import InputError
from causal_core.notes import Note
from causal_core.tables.width import Head


class Part(Protocol):
    """Consecutive rows of one file. Small and picklable, unless it is all of a small file."""

    @property
    def url(self) -> str: ...

    @property
    def cells(self) -> int:
        """About how many 8-byte values' worth of memory it loads into."""

    def load(self, wanted: Collection[str] | None) -> pd.DataFrame:
        """The rows. Columns that are not ``wanted`` may be left out."""


class Opened(NamedTuple):
    parts: list[Part]
    notes: list[Note]
    head: Head


class HeldPart:
    """A file that its reader can only load whole, and has."""

    def __init__(self, url: str, frame: pd.DataFrame) -> None:
        self.url, self.frame, self.cells = url, frame, frame.size

    def load(self, wanted: Collection[str] | None) -> pd.DataFrame:
        return self.frame.copy(deep=False)


def changed(url: str) -> InputError:
    return InputError(f"{file_name(url)} changed while it was being read; run again.")


@contextmanager
def reading(url: str, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a reader's complaint into bad input. A store that cannot be reached is not that."""
    local = (OSError,) if is_local(url) else ()
    try:
        yield
    except InputError:
        raise
    except (ValueError, EOFError, BadZipFile, LZMAError, zlib.error, *local, *errors) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise InputError(
            f"{file_name(url)} cannot be read as {kind} ({cause.rstrip('.')}); "
            "check that it is one, complete and open to you."
        ) from error
