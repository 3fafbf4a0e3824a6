"""Checking the options of the published algorithm."""

from numbers import Integral, Real

from causal_core.errors import InputError
from causal_core.settings import PublishedOptions

# Spark grows no deeper tree, and a bin's number has to fit in a byte.
WHOLE_NUMBERS = {
    "depth": (1, 30),
    "leaf_size": (1, 2**31 - 1),
    "bins": (2, 256),
    "orders": (1, 2**31 - 1),
    "seed": (0, 2**63 - 1),
}


def check_options(options: PublishedOptions) -> None:
    for name, (low, high) in WHOLE_NUMBERS.items():
        value = getattr(options, name)
        if name == "orders" and value is None:
            continue
        if not (_is_a(Integral, value) and low <= value <= high):
            _refuse(name, f"a whole number from {low} to {high:,}", value)
    if not (_is_a(Real, options.rate) and 0 < options.rate <= 1):
        _refuse("rate", "above 0 and at most 1", options.rate)
    if not (_is_a(Real, options.threshold) and 0 <= options.threshold < 1):
        _refuse("threshold", "at least 0 and below 1", options.threshold)
    if options.stage_error not in ("unshrunk", "shrunk"):
        _refuse("stage_error", "'unshrunk' or 'shrunk'", options.stage_error)
    if options.early_stop not in (True, False):
        _refuse("early_stop", "True or False", options.early_stop)


def _is_a(kind: type, value: object) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _refuse(name: str, allowed: str, value: object) -> None:
    raise InputError(f"The option {name} must be {allowed}, not {value!r}.")
