"""The library's errors. Each message is fit to show to a user."""


class Error(Exception):
    """Everything that terracut raises."""


class InputError(Error, ValueError):
    """A file or its data cannot be used."""


class ArgumentError(Error, ValueError):
    """An option is out of range, shapes do not match, or a weight is no number."""


class OutputError(Error, OSError):
    """A result cannot be written."""


class MissingLibraryError(Error, RuntimeError):
    """An optional library or program is not installed. The message names it."""
