"""Taking the secrets out of URLs: a user's name and password, and the query of a signed link."""

import re

# A password may be typed with "/", "?", "@" or a space in it, so after "name:" the login runs to
# the last "@" before a query. A port, "host:8080/", is no password, and what stands before the "@"
# of an archive's member or an Azure container is no login. No search runs on into the next URL,
# which would take quadratic time.
_LOGIN = r"""(?<=\w\w://) (?<!file://) (?<!zip://|tar://) (?<!abfs://) (?<!abfss://) (?:
    [^\s/:?\[]*:(?!\d+[/?\s,;.)'"]|:) (?:(?!\w\w://|@).)*@ (?:(?:(?!\w\w://|\?[\w-]+=){any})*@)?
    | [^\s/?]*@
)"""
# Outside the web, a "?" with no "name=" after it belongs to a pattern.
_QUERY = r"(?: (\bhttps?://(?:(?!\?|://){any})*)\? | \?(?=[\w.%-]+=) ) {rest}"


def _without(text: str, **marks: str) -> str:
    if "://" not in text:
        return text
    flags = re.VERBOSE | re.IGNORECASE | re.DOTALL
    text = re.sub(_LOGIN.format(**marks), "", text, flags=flags)
    return re.sub(_QUERY.format(**marks), r"\1", text, flags=flags)


def without_secrets(url: str) -> str:
    """One URL, fit to show and to store. A local path stays as it is."""
    return url if url.startswith("file://") else _without(url, any=".", rest=".*")


def redact(text: str) -> str:
    """Text in which every URL is without its secrets."""
    return _without(text, any=r"\S", rest=r"""(?:\S*[^\s'"),;.:])?""")


class RedactedError(Exception):
    """An error whose message may be printed, logged and stored."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(redact(arg) if isinstance(arg, str) else arg for arg in args))
