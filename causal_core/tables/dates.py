"""Dates and clock times written as text."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_core.errors import InputError
from causal_core.tables.cadence import DAY, filled_share
from causal_core.tables.frames import as_text
from causal_core.tables.numbers import NO_NUMBER

_CLOCK = r"\d{1,2}:\d{2}(?::\d{2})?(?:[.,]\d+)?(?: ?[ap]\.?m\b\.?)?|\b\d{1,2} ?[ap]m\b"
_ZONE = r" ?(?:z\b|utc|gmt|uhr|[a-z]{1,3}[sde]t\b|me[sz]{1,2})? ?(?:[-+]\d{2}(?::?\d{2})?)?"
_OFFSET = r":\d\d(?:\.\d+)? ?(?:[-+Z]|UTC|GMT)"
_WRITTEN_OFFSET = r":\d\d(?:\.\d+)? ?(?:UTC|GMT)?([-+][01]\d):?([0-5]\d)?\s*$"
_CLOCK_PARTS = re.compile(
    r"(\d+)(?::(\d+(?:[.,]\d+)?))?(?::(\d+(?:[.,]\d+)?))?"
    r" ?(?:([ap])\.?m)?[^-+]*(?:([-+])(\d\d):?(\d\d)?)?"
)
# Each is tried on the date's words and numbers, set apart by single spaces.
_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y%m%d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%y %b", "%G w %V %u"),
)
# How months begin in English, German, French, Spanish, Italian, Dutch and Portuguese.
MONTHS = {
    "jan": "jan|jän|ene|gen",
    "feb": "feb|f[eé]v",
    "mar": "m[aä]r|mrz|mrt|maart",
    "apr": "a[pvb]r",
    "may": "ma[yig]|mei",
    "jun": "jun|juin|giu",
    "jul": "jul|juil|lug",
    "aug": "aug|ao[uû]|ago",
    "sep": "se[pt]",
    "oct": "o[cktu]t",
    "nov": "nov",
    "dec": "d[eéi][cz]",
}
_INITIALS = "DJFMAMJJASONDJ"
_FILLER = r"\b((mon|tue|wed|thu|fri|sat|sun)[a-z]*|mo|di|mi|do|fr|sa|so|st|nd|rd|th|t|m|at|of|de)\b"
_TESTED_DATES = 20_000


@dataclass(frozen=True)
class DateFormat:
    """``date`` is ``given``, or one of those above. Two-digit years end by ``last_year``."""

    date: str
    last_year: int = 2068
    given: bool = False


def is_blank(cells: pd.Series) -> np.ndarray:
    return cells.str.lower().str.fullmatch(NO_NUMBER).to_numpy()


def month_number(word: str) -> float:
    """Of a name, a number such as M01, or a season's initials, where DJF stands for January."""
    if number := re.fullmatch(r"[Mm]?(\d\d?)", word):
        return int(number[1])
    if len(word) in (2, 3) and word in _INITIALS:
        return _INITIALS.index(word) + 1
    found = (at for at, starts in enumerate(MONTHS.values(), 1) if re.match(starts, word.lower()))
    return next(found, np.nan)


def find_date_format(column: pd.Series, day_first: bool | None) -> DateFormat | None:
    """The format that reads most of a column, or None if it does not hold dates."""
    head = as_text(column.dropna().iloc[:200])
    if not re.search(r"\d", "".join(head.tolist())):
        return None
    head = head[~is_blank(head)]
    if head.empty or head.str.contains(r"\d\d.*\d|\d.*\d\d|[a-zA-Z]{3}.\d\d").mean() < 0.5:
        return None
    tried = _date_words(_lowered(head).unique())
    fitting = [form for form in _FORMATS if _to_days(tried, form).notna().mean() >= 0.5]
    if not fitting:
        return None
    if fitting == [_FORMATS[0]]:
        return DateFormat(fitting[0])
    spelled = _without_clock(_lowered(as_text(column))).unique()
    spelled = pd.concat([pd.Series(spelled[:_TESTED_DATES]), pd.Series(spelled[-_TESTED_DATES:])])
    spelled = spelled.drop_duplicates()
    readings = {form: _to_days(_date_words(spelled), form) for form in fitting}
    most = max(days.notna().sum() for days in readings.values())
    readings = {form: days for form, days in readings.items() if days.notna().sum() == most}
    forms = {form: DateFormat(form, _last_year(days)) for form, days in readings.items()}
    readings = {form: _in_century(days, forms[form]) for form, days in readings.items()}
    all_day = head.str.contains(_CLOCK).any() and 2 * len(set(tried)) <= len(tried)
    return forms[_settle_order(str(column.name), spelled, readings, day_first, all_day)]


def _settle_order(
    name: str,
    spelled: pd.Series,
    readings: dict[str, pd.Series],
    day_first: bool | None,
    all_day: bool,
) -> str:
    """Choose among formats that all fit: as told, or by custom, or as gives a regular calendar.

    With ``all_day``, there are several times on each date, so regular dates follow day by day.
    """
    if day_first is None and re.search(r"\d\.\d+\.\d", " ".join(spelled.iloc[:3])):
        day_first = True
    asked = [form for form in readings if form.startswith("%d" if day_first else "%m")]
    if day_first is not None and asked:
        return asked[0]
    first, *others = readings
    if all(readings[form].equals(readings[first]) for form in others):
        return first
    shares = {
        form: days.nunique() / ((days.max() - days.min()).days + 1)
        if all_day
        else filled_share(days.dropna().to_numpy())
        for form, days in readings.items()
    }
    best, second = sorted(shares, key=shares.__getitem__, reverse=True)[:2]
    if shares[best] >= 0.6 and shares[second] <= shares[best] / 2:
        return best
    one, other = readings[best], readings[second]
    at = int(np.argmax((one != other) & one.notna() & other.notna()))
    raise InputError(
        f"Day and month cannot be told apart in column {name!r}: {spelled.iloc[at].strip()!r} "
        f"may be {one.iloc[at]:%d %B %Y} or {other.iloc[at]:%d %B %Y}; "
        "say which with --day-first or --month-first."
    )


def _last_year(days: pd.Series) -> int:
    """Two-digit years that run from 68 into 69 are the 1960s, and end where the years break off."""
    years = np.unique(days.dropna().dt.year)
    if not {1969, 2068} <= set(years):
        return DateFormat.last_year
    return int(years[np.argmax(np.diff(years))])


def _in_century(days: pd.Series, form: DateFormat) -> pd.Series:
    if "%y" not in form.date:
        return days
    return days.mask(days.dt.year > form.last_year, days - pd.DateOffset(years=100))


def _lowered(cells: pd.Series) -> pd.Series:
    """In lower case, and with the clock set apart in 20240131T1200 and 31/Jan/2024:12:00:00."""
    cells = cells.str.lower()
    if cells.iloc[:200].str.contains(r"\d{8}[t _]\d{4}|\d{4}:\d\d:\d\d:").any():
        packed = r"(\d{8})[t _](\d\d)(\d\d)(\d\d)?"
        cells = cells.str.replace(packed, r"\1 \2:\3:\4", regex=True)
        cells = cells.str.replace(r"(\d{4}):|:(\D|$)", r"\1 \2", regex=True)
    return cells


def has_offsets(column: pd.Series) -> bool:
    return bool(as_text(column.dropna().iloc[:200]).str.contains(_OFFSET).any())


def first_offset(column: pd.Series) -> str:
    """As "UTC+09:00"; "" if the first time has none."""
    first = "".join(as_text(column.dropna().iloc[:1]).fillna(""))
    found = re.search(_WRITTEN_OFFSET, first)
    return f"UTC{found[1]}:{found[2] or '00'}" if found and int(found[1] + (found[2] or "")) else ""


def _without_clock(cells: pd.Series) -> pd.Series:
    return cells.str.replace(f"(?:{_CLOCK}){_ZONE}", " ", regex=True)


def _date_words(spelled: pd.Series) -> pd.Series:
    """ "Mon, 3rd März 2021" as "3 mar 2021", "2021Q2" as "2021 apr", "2021-W05" as its Monday."""
    text = _without_clock(pd.Series(np.asarray(spelled), dtype="str"))
    text = text.str.replace(r"([0-9]+)", r" \1 ", regex=True).str.replace(_FILLER, " ", regex=True)
    text = text.str.replace(r"[-/.,_'\s年月日]+", " ", regex=True).str.strip()
    if not text.str.contains("[a-z]").any():
        return text
    for month, starts in MONTHS.items():
        text = text.str.replace(rf"(^| )(?:{starts})[a-zéûç]*", rf"\1{month}", regex=True)
    for quarter, month in enumerate(list(MONTHS)[::3], 1):
        text = text.str.replace(rf"\bq {quarter}\b|^{quarter} q\b", month, regex=True)
    return text.str.replace(r"^(\d{4} w \d+)$", r"\1 1", regex=True)


def _to_days(date_words: pd.Series, form: str) -> pd.Series:
    if form == "%Y%m%d":
        date_words = date_words.where(date_words.str.len() == 8)
    days = pd.to_datetime(date_words, format=form, errors="coerce").dt.as_unit("us")
    return days.where(days.dt.year.between(1000, 2999))


def read_dates(column: pd.Series, form: DateFormat, local: bool) -> np.ndarray:
    """Instants, NaT where unreadable: in UTC, or if ``local`` as the clock on the wall shows."""
    cells = as_text(column)
    if form.given:
        cells = cells.str.removesuffix(".0") if column.dtype.kind == "f" else cells
        return _read_given(cells, form.date, local)
    if form.date == _FORMATS[0] and not (local and has_offsets(cells)):
        iso = cells.where(cells.str.match(r"\d{4}-\d\d-\d\d"))
        stamps = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True)
        if (stamps.notna() | (cells == "")).all():
            return stamps.dt.tz_localize(None).to_numpy()
    cells = _lowered(cells)
    codes, spelled = pd.factorize(_without_clock(cells))
    days = _in_century(_to_days(_date_words(spelled), form.date), form).to_numpy()[codes]
    timed = cells.str.contains(_CLOCK)
    clocks = cells.str.replace(f"^.*?((?:{_CLOCK}){_ZONE}).*$", r"\1", regex=True)
    return add_seconds(days, read_clocks(clocks.where(timed, "0:00"), local))


def _read_given(cells: pd.Series, form: str, local: bool) -> np.ndarray:
    if local and form.endswith("%z"):
        cells, form = cells.str.replace(r"(Z|[-+][\d:]+)$", "", regex=True), form[:-2]
    try:
        stamps = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    except ValueError, re.error:
        raise InputError(f"--time-format {form!r} is not one such as '%d.%m.%Y %H:%M'.") from None
    return stamps.dt.tz_localize(None).dt.as_unit("us").to_numpy()


def add_seconds(instants: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return instants + np.round(seconds * 1e6).astype("timedelta64[us]")


def holds_clocks(column: pd.Series) -> bool:
    """Whether a column holds times of day without dates."""
    head = as_text(column.dropna().iloc[:200]).str.lower()
    return bool(len(head)) and head.str.fullmatch(rf"\d?(?:{_CLOCK}){_ZONE}").mean() >= 0.5


def holds_spans(column: pd.Series) -> bool:
    """Whether a column holds time elapsed as pandas writes it: "8 days 07:00:00"."""
    head = as_text(column.dropna().iloc[:200])
    return bool(len(head)) and head.str.match(r"\d+ days? \d\d:").mean() >= 0.5


def read_clocks(column: pd.Series, local: bool = True) -> np.ndarray:
    """Times of day as seconds after midnight, NaN where unreadable."""
    codes, spelled = pd.factorize(as_text(column).str.lower())
    return np.array([_clock_seconds(text, local) for text in spelled], dtype=np.float64)[codes]


def _clock_seconds(text: str, local: bool) -> float:
    if not (parts := _CLOCK_PARTS.match(text)):
        return np.nan
    hour, minute, second, half, sign, zone_hour, zone_minute = parts.groups("0")
    if not minute.isdigit():
        hour, minute, second = "0", hour, minute  # A stopwatch's 01:39.5.
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
    ahead = 0 if local else int(f"{sign}1") * (3600 * int(zone_hour) + 60 * int(zone_minute))
    return 3600 * hours + 60 * int(minute) + float(second.replace(",", ".")) - ahead


def past_midnight(seconds: np.ndarray) -> np.ndarray:
    """Times of day, in order or newest first, with a day added each time they pass midnight."""
    known = ~np.isnan(seconds)
    changes = np.diff(seconds[known])
    days = -np.round(changes / DAY)
    changes += days * DAY
    if (changes > 0).any() and (changes < 0).any():
        return seconds
    unwrapped = seconds.copy()
    unwrapped[np.flatnonzero(known)[1:]] += DAY * np.cumsum(days)
    return unwrapped
