"""Sending recorded messages to Kafka, at once or at their recorded pace."""

import asyncio
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from agent.engine.messages import Message
from agent.errors import UserError
from agent.stream.kafka import MESSAGES, Kafka, Outgoing
from agent.stream.producer import Producer, message_record

UNTIMED_GAP = 1.0  # recorded seconds before a message that has no timestamp
HISTORY_AGE = timedelta(hours=1)  # an older message is analysed and shown, but pages nobody
_MOST_MESSAGES, _MOST_CHARACTERS = 1000, 1_000_000  # in flight at once


class Pace:
    """When each message is due, in seconds from the start. Files may go back in time; the pace does not."""

    def __init__(self, speed: float) -> None:
        self._speed = speed
        self._due: float | None = None
        self._previous: datetime | None = None

    def due(self, message: Message) -> float:
        if message.timestamp is None:
            gap = UNTIMED_GAP
        else:
            gap = max((message.timestamp - (self._previous or message.timestamp)).total_seconds(), 0)
            self._previous = message.timestamp
        self._due = 0.0 if self._due is None else self._due + gap / self._speed
        return self._due


def feed(kafka: Kafka, messages: Iterable[Message], speed: float | None = None, again: bool = False) -> int:
    """Send the messages in order and return their number. `speed` 1 is the recorded pace.

    Those that are sent `again` count as written at their timestamps, so an erasure since then covers them.
    """
    return asyncio.run(_feed(kafka, messages, Pace(speed) if speed else None, again))


async def _feed(kafka: Kafka, messages: Iterable[Message], pace: Pace | None, again: bool) -> int:
    batch: list[Message] = []
    sent = characters = 0
    start: float | None = None

    def clock() -> float:
        """Starts once the first messages are out, so that connecting does not shorten the first gap."""
        return 0 if start is None else time.monotonic() - start

    async def flush() -> None:
        nonlocal batch, sent, characters, start
        sending, batch, characters = batch, [], 0
        await producer.send(_record(message, again) for message in sending)
        sent += len(sending)
        start = start or time.monotonic()

    async with Producer(kafka, [MESSAGES], timeout=30) as producer:
        try:
            for message in messages:
                if pace and (due := pace.due(message)) > clock():
                    await flush()
                    await asyncio.sleep(due - clock())
                batch.append(message)
                characters += len(message.text)
                if len(batch) >= _MOST_MESSAGES or characters >= _MOST_CHARACTERS:
                    await flush()
        except UserError:  # a bad line: all that came before it is sent, as a plain replay shows it
            if batch:
                await flush()
            raise
        await flush()
    return sent


def _record(message: Message, again: bool) -> Outgoing:
    if not (moment := message.timestamp):
        return message_record(message)
    written = round(moment.timestamp() * 1000) if again else None
    return message_record(message, datetime.now(UTC) - moment > HISTORY_AGE, written)
