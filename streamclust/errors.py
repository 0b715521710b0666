"""The errors that streamclust raises on purpose. Each message names the place, cause and remedy."""


class StreamclustError(Exception):
    """A failure with a message fit to show a user. The command line exits with status 1."""


class InputError(StreamclustError, ValueError):
    """The caller's settings or input are at fault. The command line exits with status 2."""


class NotFound(InputError):
    """The cluster or snippet that the caller named is not there."""
