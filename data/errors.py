"""The error of a run whose input was sound."""


class RunError(RuntimeError):
    """A run could not finish. The message says in one sentence what failed and what to do."""
