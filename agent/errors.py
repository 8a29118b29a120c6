"""Failures that the person running moodwire can mend."""


class UserError(Exception):
    """The CLI prints its text as one line and exits with status 1, without a traceback."""
