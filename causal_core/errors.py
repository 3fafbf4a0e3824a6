"""The error that users can mend themselves."""


class InputError(ValueError):
    """The data or the settings cannot be used. The message names the cause and the remedy."""
