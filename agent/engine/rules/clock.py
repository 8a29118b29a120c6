"""A conversation's own time, in milliseconds. It follows the timestamps, but never stops or goes back."""

from datetime import UTC, datetime, timedelta

import msgspec

UNTIMED_STEP = 30_000  # what a message counts for when its timestamp says nothing
_MAX_LEAD = 600_000
_SOURCES = 3
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Source(msgspec.Struct, array_like=True, gc=False):
    """One of the clocks that stamp the messages, as last seen."""

    timestamp: int
    time: int  # the conversation's, then
    repeats: int = 0


class Clock(msgspec.Struct, array_like=True):
    """Clocks that disagree are followed apart, so their difference passes once and not at every turn."""

    now: int = 0
    sources: list[Source] = []

    def advance(self, timestamp: int | None, may_be_stuck: bool = True) -> None:
        source = None if timestamp is None else self._source_of(timestamp)
        if timestamp is None or source is None:
            self.now += UNTIMED_STEP
            if timestamp is not None:
                self.sources = [*self.sources, Source(timestamp, self.now)][-_SOURCES:]
            return
        if timestamp == source.timestamp:
            source.repeats += may_be_stuck
        else:
            # Time that was guessed is given back, or an export with whole minutes would run ever faster.
            source.time = max(source.time + timestamp - source.timestamp, self.now - _MAX_LEAD)
            source.timestamp, source.repeats = timestamp, 0
        self.now = max(self.now, source.time + source.repeats * UNTIMED_STEP)
        self.sources = [*(other for other in self.sources if other is not source), source]

    def time_at(self, timestamp: int) -> int:
        source = self._source_of(timestamp)
        return max(self.now, source.time + timestamp - source.timestamp) if source else self.now

    def timestamp_at(self, time: int) -> int:
        """By the clock that is furthest ahead, so that a slow one makes nobody seem to wait."""
        source = max(self.sources, key=lambda each: each.timestamp)
        return source.timestamp + max(time - source.time, 0)

    def _source_of(self, timestamp: int) -> Source | None:
        behind = (source for source in self.sources if source.timestamp <= timestamp)
        return max(behind, key=lambda source: source.timestamp, default=None)


def to_timestamp(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def to_datetime(timestamp: int) -> datetime:
    return _EPOCH + min(max(timestamp, _EARLIEST), _LATEST) * _MILLISECOND


_EARLIEST, _LATEST = (to_timestamp(end.replace(tzinfo=UTC)) for end in (datetime.min, datetime.max))
