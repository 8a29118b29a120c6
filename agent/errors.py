"""Failures that the person running moodwire can mend."""

import difflib
from collections.abc import Sequence


class UserError(Exception):
    """The CLI prints its text as one line and exits with status 1, without a traceback."""


def choices(wrong: str, known: Sequence[str]) -> str:
    """Advice for a name that is not among the known ones."""
    close = difflib.get_close_matches(wrong, known, n=1, cutoff=0.7)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(known)}"
