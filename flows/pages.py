"""Copies of runs' reports, which the server of ``gbcausal serve`` hands to the browser.

A link cannot carry the server's password, so each copy has an address that cannot be guessed and
that only its run's page gives.
"""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from causal_core.data.files import read_file

FOLDER_VARIABLE = "GBCAUSAL_PAGES"
ROUTE = "/reports/{token}"
MOST_KEPT = 200
_TOKEN_BYTES = 20


def share_page(url: str) -> str | None:
    """The address of a copy of this page, if the run's server has a folder for them."""
    if not (name := os.environ.get(FOLDER_VARIABLE)) or (page := read_file(url)) is None:
        return None
    folder, token = Path(name), secrets.token_hex(_TOKEN_BYTES)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / f"{token}.html").write_bytes(page)
    with suppress(FileNotFoundError):  # Another run is clearing the same ones.
        for old in sorted(folder.glob("*.html"), key=os.path.getmtime)[:-MOST_KEPT]:
            old.unlink()
    return ROUTE.format(token=token)


def shared_page(token: str) -> bytes | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and re.fullmatch(f"[0-9a-f]{{{2 * _TOKEN_BYTES}}}", token):
        with suppress(FileNotFoundError):
            return Path(folder, f"{token}.html").read_bytes()
    return None
