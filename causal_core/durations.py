"""Lengths of time as people say them."""

# Each unit's next larger one, how many make it, and from how many the larger one reads better.
_LARGER = {
    "nanosecond": ("microsecond", 1000, 1000),
    "microsecond": ("millisecond", 1000, 1000),
    "millisecond": ("second", 1000, 1000),
    "second": ("minute", 60, 120),
    "minute": ("hour", 60, 120),
    "hour": ("day", 24, 72),
}


def spell_duration(count: float, unit: str) -> str:
    """Exactly, in larger units where the count is long: "3 days 23 hours 30 minutes"."""
    if unit not in _LARGER or count < _LARGER[unit][2]:
        return f"{count:g} {unit}{'' if count == 1 else 's'}"
    larger, size, _ = _LARGER[unit]
    if size == 1000:
        return spell_duration(count / size, larger)
    whole, rest = divmod(round(count, 6), size)
    return spell_duration(whole, larger) + f" {spell_duration(rest, unit)}" * bool(rest)
