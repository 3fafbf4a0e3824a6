"""Parameters as Prefect may store them: a URL's password and query stay in this process."""

import os
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass, replace
from typing import Any

from causal_core.errors import InputError
from causal_core.redaction import without_secrets

_MARK = "#withheld"
_VARIABLE = "GBCAUSAL_SECRET"


def withhold(parameters: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The parameters without secrets, and the environment from which `restore` takes those."""
    environment = {}

    def hide(variable: str, text: str) -> str:
        if without_secrets(text) == text:
            return text
        environment[variable] = text
        return without_secrets(text) + _MARK

    return _map_texts(hide, dict(parameters), _VARIABLE), environment


def restore(parameters: Mapping[str, Any]) -> dict[str, Any]:
    def reveal(variable: str, text: str) -> str:
        if not text.endswith(_MARK):
            return text
        whole = os.environ.get(variable, "")
        if without_secrets(whole) + _MARK != text:
            raise InputError(
                f"The password or query of {text.removesuffix(_MARK)} was not stored; "
                f"give the whole URL again, or set {variable} to it where the run starts."
            )
        return whole

    return _map_texts(reveal, dict(parameters), _VARIABLE)


def _map_texts(change: Callable[[str, str], str], value: Any, path: str) -> Any:
    """``change`` is given each text, after its place: GBCAUSAL_SECRET_CACHE_URL."""
    if isinstance(value, str | os.PathLike):
        return change(path, os.fspath(value))
    if isinstance(value, dict):
        return {k: _map_texts(change, item, f"{path}_{k}".upper()) for k, item in value.items()}
    if isinstance(value, list):
        return [_map_texts(change, item, f"{path}_{at}") for at, item in enumerate(value, 1)]
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **_map_texts(change, vars(value), path))
    return value
