"""The error that users can mend themselves."""

from causal_core.redaction import RedactedError


class InputError(RedactedError, ValueError):
    """The data or the settings cannot be used. The message names the cause and the remedy."""
