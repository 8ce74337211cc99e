"""The one error that means "the input is at fault, and the message says how to fix it"."""


class InputError(ValueError):
    """A mistake in a file, a parameter or the set-up. Commands print its message without a traceback."""
