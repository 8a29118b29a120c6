from datetime import UTC, datetime, timedelta

import pytest

from agent.engine.messages import Message, parse_message
from agent.errors import UserError
from agent.stream.playback import Pace, feed
from tests.support import verifier
from tests.support.chatter import chatter

START = datetime(2026, 1, 5, tzinfo=UTC)


def at(seconds):
    return Message(
        "c",
        f"m{seconds}",
        "s",
        "hi",
        timestamp=None if seconds is None else START + timedelta(seconds=seconds),
    )


@pytest.mark.parametrize(
    ("recorded", "due"),
    [
        ([0, 10, 30], [0, 5, 15]),
        ([None, None, None], [0, 0.5, 1]),
        ([100, 110, 0, 10], [0, 5, 5, 10]),  # the second conversation of the file began earlier
    ],
)
def test_speed_divides_the_recorded_gaps(recorded, due):
    pace = Pace(speed=2)
    assert [pace.due(at(seconds)) for seconds in recorded] == due


def test_a_message_is_not_sent_before_it_is_due(kafka):
    feed(kafka, [at(0), at(60)], speed=100)
    first, second = verifier.read_topic(kafka, "messages")
    assert second.timestamp - first.timestamp >= 590


def test_what_comes_before_a_bad_line_is_sent_in_order_under_its_conversations_key(kafka):
    messages = chatter(1_200)

    def lines():
        yield from messages
        raise UserError("line 1201")

    with pytest.raises(UserError, match="line 1201"):
        feed(kafka, lines())
    records = verifier.read_topic(kafka, "messages")
    assert [(record.key, parse_message(record.value)) for record in records] == [(b"c0", m) for m in messages]
