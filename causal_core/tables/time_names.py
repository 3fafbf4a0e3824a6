"""What a column's name suggests about time. Each pattern is matched against `names.words`."""

import re
from functools import lru_cache

from causal_core.tables.cadence import SECONDS_IN
from causal_core.tables.names import words

_SHORT_UNITS = {
    "s": "second",
    "ms": "millisecond",
    "us": "microsecond",
    "μs": "microsecond",
    "ns": "nanosecond",
    "h": "hour",
    "d": "day",
}
_PARTS = {
    "year": r"years?|yr|yyyy|yy|jahr|ann[ée]e|a[ñn]o|(decimal|dec|frac) ?year",
    "quarter": r"quarters?|qtr|quartal",
    "month": r"months?|seas|mon?|mm|mn|monat|mois|mes",
    "week": r"weeks?|wk|kw|woche",
    "day": r"days?|dy|dd|tag|jour|d[ií]a",
    "day of year": r"doy|day ?of ?year|yday|jday|julian ?day",
    "hour": r"hours?|hr|hh|stunde|heure|hora|hour ending",
    "minute": r"minutes?|mins?|mn|mi|mm",
    "second": r"seconds?|secs?|ss",
    "clock": r"time|hhmm|zeit|uhrzeit|heure|hora",
}
_NUMBER = r"no|nr|num|number|index|idx"
_UNITS = "|".join([*_SHORT_UNITS, *_PARTS.values()])
_AFTER = rf"( ({_UNITS}|{_NUMBER}|utc|gmt|local|step|point|in))*"
_DATES = r"dates?|date ?time|time ?stamp|datum|fecha|unix ?(time|epoch)?|yyyymm(dd)?|year ?month"
_TIMES = r"t|ts|ds|times?|zeit|temps|tiempo|timestep|timepoint|elapsed( time)?|epoch"
_COUNTERS = r"step|tick|frame|period|sample|iter|iteration|cycle|obs|observation|wave|lag"
_KINDS = {
    "date": rf"({_DATES}){_AFTER}",
    "time": rf"({_TIMES}){_AFTER}",
    "year": _PARTS["year"],
    "some date": rf"(.* )?({_DATES})( .*)?|\w+ at",
    "counter": rf"({_COUNTERS})( ({_NUMBER}))?|({_UNITS}) ({_NUMBER})|\w+ ({_TIMES}){_AFTER}",
    "calendar": "|".join(_PARTS.values()),
    "row number": r"index|idx|row|row (number|id)|id|no|nr|level 0|unnamed \d+|",
}
_ANY_KIND = re.compile("|".join(f"(?:{form})" for form in _KINDS.values()))
_RESTATES = re.compile(r"year|quarter|mo?nth|week|day|doy|hour|minute|weekday|day ?of ?\w+")


@lru_cache(maxsize=1 << 14)
def kind_of(name: str) -> str | None:
    """The kind of time that a name suggests, if any."""
    if not _ANY_KIND.fullmatch(words(name)):
        return None
    return next((kind for kind, form in _KINDS.items() if re.fullmatch(form, words(name))), None)


def rank(name: str) -> int:
    """Lower for a name that is likelier to be the time."""
    return [*_KINDS, None].index(kind_of(name))


def names_part(name: str, part: str) -> bool:
    return re.fullmatch(_PARTS[part], words(name)) is not None


def restates_time(name: str) -> bool:
    """Whether a name can only be a date, or a part of one."""
    return kind_of(name) == "date" or _RESTATES.fullmatch(words(name)) is not None


def unit_of(name: str) -> float | None:
    """The seconds in the unit that a name ends with: 60 for "time (min)"."""
    last = words(name).rpartition(" ")[2]
    if names_part(name, "day of year"):
        return SECONDS_IN["day"]
    units = (unit for unit in SECONDS_IN if unit in _PARTS and names_part(last, unit))
    unit = _SHORT_UNITS.get(last) or next(units, None)
    return SECONDS_IN[unit] if unit and last != "mm" else None
