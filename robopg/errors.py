"""Errors that a user can act on. The command line prints their message as one line, with no traceback."""


class RobopgError(Exception):
    """A check or a run failed."""

    exit_status = 1


class InputError(RobopgError, ValueError):
    """A file, a setting or an argument is wrong."""

    exit_status = 2
