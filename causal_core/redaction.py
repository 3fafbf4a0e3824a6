"""Taking the secrets out of URLs: a user's name and password, and the query of a signed link."""

import re

# A password may hold "/", "?" or "@" as typed, so after "name:" it runs to the last "@".
# A port, "host:8080/", is no password.
_LOGIN = re.compile(r"(?<=://)(?:[^\s/:@\[]*:(?!\d*/|:)(?:(?!::\w+://)\S)*|[^\s/?]*)@")
# Outside the web, a "?" with no "=" after it belongs to a pattern.
_QUERY = re.compile(
    r"""(\bhttps?://[^\s?]*|://[^\s?]*(?=\?\S*=))\?\S*?(?=['"),;.:]*(?:\s|$))""", re.IGNORECASE
)
_WHOLE_LOGIN = re.compile(r"(?<=://)[^\s/:@\[]*:(?!\d*/|:)(?:(?!::\w+://).)*@", re.DOTALL)
_WHOLE_QUERY = re.compile(r"(\bhttps?://[^?]*|://[^?]*(?=\?.*=))\?.*", re.IGNORECASE | re.DOTALL)


def without_secrets(url: str) -> str:
    """One URL, fit to show and to store. A local path stays as it is."""
    return _WHOLE_QUERY.sub(r"\1", _LOGIN.sub("", _WHOLE_LOGIN.sub("", url)))


def redact(text: str) -> str:
    """Text in which every URL is without its secrets."""
    return _QUERY.sub(r"\1", _LOGIN.sub("", text)) if "://" in text else text


class RedactedError(Exception):
    """An error whose message may be printed, logged and stored."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(redact(arg) if isinstance(arg, str) else arg for arg in args))
