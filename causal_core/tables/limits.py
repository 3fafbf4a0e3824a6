"""How large a table may be."""

from causal_core.errors import InputError

MOST_SERIES = 10_000
# More than a spreadsheet has, as one may be saved with all its empty columns.
MOST_COLUMNS = 20_000
# The most values held in memory at once: by a part, or by a table that cannot be streamed.
MOST_CELLS = 150_000_000


def too_wide(count: int, what: str = "series", most: int = MOST_SERIES) -> InputError:
    return InputError(
        f"The table has {count:,} {what}, and the limit is {most:,}; pick some with --columns."
    )
