"""The error of a run whose input was sound."""

from causal_core.redaction import RedactedError


class RunError(RedactedError, RuntimeError):
    """A run could not finish. The message says in one sentence what failed and what to do."""
