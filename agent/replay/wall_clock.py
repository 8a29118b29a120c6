"""The times that a transcript shows."""

import contextlib
from datetime import UTC, datetime, timedelta, timezone

_DAYLIGHT_SAVING = timedelta(hours=1)


class WallClock:
    """Puts one conversation's times on the clock of its first message, so that they never jump about.

    It follows a change of up to an hour after a longer pause, which is how daylight saving arrives.
    """

    def __init__(self) -> None:
        self._last: datetime | None = None

    def shown(self, moment: datetime) -> datetime:
        last = self._last
        change = abs(_offset(moment) - _offset(last)) if last else None
        if last and change and not change <= _DAYLIGHT_SAVING < moment - last:
            moment = self.converted(moment)
        self._last = moment
        return moment

    def converted(self, moment: datetime) -> datetime:
        """For a time that says nothing about anyone's clock."""
        with contextlib.suppress(OverflowError):  # in the first or the last year
            return moment.astimezone(timezone(_offset(self._last)) if self._last else UTC)
        return moment


def _offset(moment: datetime) -> timedelta:
    return moment.utcoffset() or timedelta()
