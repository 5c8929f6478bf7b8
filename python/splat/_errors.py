class Error(Exception):
    """Work that could not be done. The message is written for the user."""


class FileError(Error, OSError):
    """A file that cannot be read, understood or written."""


class UsageError(Error, ValueError):
    """Wrong arguments or settings."""


class SplatWarning(UserWarning):
    """What the command would print as a warning or a note."""
