import base64
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.messages import InvalidMessage, Message
from agent.inputs.drafts import ReadError, Skip
from agent.inputs.fields.records import RecordMapping
from agent.inputs.options import ReadOptions

AUTHOR = {"name": "Ana", "type": "customer"}
RECORD = {"ticketId": 7, "body": "Still nothing", "author": AUTHOR, "createdAt": 1767607200000}
WRITTEN, ARRIVED = datetime(2026, 1, 5, 10, tzinfo=UTC), datetime(2026, 2, 1, tzinfo=UTC)
EXPECTED = Message("7", "p0-41", "Ana", "Still nothing", "user", WRITTEN)
CHANGE = {"before": None, "after": RECORD, "source": {"name": "db", "ts_ms": 1}, "op": "c", "ts_ms": 2}
CLOUD_EVENT = {"specversion": "1.0", "type": "chat.message", "source": "/chat", "subject": "tickets"}
ENVELOPES = {
    "bare": RECORD,
    "Connect": {"schema": {"type": "struct", "name": "chat", "fields": []}, "payload": RECORD},
    "Debezium": CHANGE,
    "Debezium in Connect": {"schema": {"name": "chat"}, "payload": CHANGE},
    "Debezium for MongoDB": {
        **CHANGE,
        "after": json.dumps({**RECORD, "createdAt": {"$date": 1767607200000}}),
    },
    "CloudEvents": {**CLOUD_EVENT, "time": "2026-03-01T00:00:00Z", "data": RECORD},
    "CloudEvents in base64": {
        **CLOUD_EVENT,
        "data_base64": base64.b64encode(json.dumps(RECORD).encode()).decode(),
    },
    "an event's name beside it": {"name": "message.created", "message": "ok", "data": RECORD},
    "the ticket outside": {
        "ticket": {"id": 7},
        "message": {k: v for k, v in RECORD.items() if k != "ticketId"},
    },
    "Avro's JSON": {**RECORD, "body": {"string": "Still nothing"}, "createdAt": {"long": 1767607200000}},
}


def mapped(record, told=None, **options):
    value = record if isinstance(record, bytes | None) else json.dumps(record).encode()
    mapping = RecordMapping(ReadOptions(**options), ([] if told is None else told).append)
    return mapping.message(value, "p0-41", ARRIVED)


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_fields_are_found_in_any_envelope_of_a_topic_or_a_file(read, envelope):
    assert mapped(ENVELOPES[envelope]) == EXPECTED
    (message,) = read("a.jsonl", json.dumps(ENVELOPES[envelope])).messages
    assert (message.conversation_id, message.text, message.timestamp) == ("7", "Still nothing", WRITTEN)


@pytest.mark.parametrize("prefix", [b"\0\0\0\0\7", b"\0\0\0{{", b"\1" + bytes(16), b"\xef\xbb\xbf"])
def test_a_serializers_prefix_is_left_out(prefix):
    assert mapped(prefix + json.dumps(RECORD).encode()) == EXPECTED


@pytest.mark.parametrize("start", ["payload.", ""])
def test_fields_are_named_by_path_with_or_without_the_envelope(start):
    record = {
        "schema": {},
        "payload": {"k": 7, "said": {"raw": "Hi"}, "by": {"nick": "Sam", "as": "T2"}, "geo": "EU"},
    }
    paths = {"conversation": "k", "text": "said.raw", "speaker": "by.nick", "role": "by.as"}
    columns = {field: start + path for field, path in paths.items()}
    message = mapped(record, columns=columns, tags={"region": f"{start}geo"}, agents={"t2"})
    assert message == Message("7", "p0-41", "Sam", "Hi", "agent", ARRIVED, tags={"region": "EU"})


def test_the_envelope_gives_what_the_message_lacks():
    data = {
        "chat_id": 7,
        "text": "Hi",
        "from": {"id": 5, "first_name": "Ana", "is_bot": True},
        "tags": {"a": "b"},
    }
    message = mapped({**CLOUD_EVENT, "id": "e1", "time": "2026-01-05T10:00:00Z", "data": data})
    assert message == Message("7", "e1", "Ana", "Hi", "bot", WRITTEN, "5", {"a": "b"})


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (None, Skip.DELETED),
        (b"null", Skip.DELETED),
        ({"schema": None, "payload": None}, Skip.NO_TEXT),
        ({"ticketId": 7, "event": "ticket assigned", "assignee": "Sam"}, Skip.NO_TEXT),
        ({**CLOUD_EVENT, "data": {"ticketId": 7, "description": "Assigned to Sam"}}, Skip.NO_TEXT),
        ({**RECORD, "body": None, "author": {"type": "workflow"}}, Skip.BLANK),
        ({"ticketId": 7, "event": "ticket assigned", "body": None}, Skip.BLANK),
        ({"ticketId": 7, "author": AUTHOR, "description": "Assigned to Sam"}, Skip.NO_TEXT),
        ({"ticketId": 7, "requester": AUTHOR, "subject": "Refund", "event": "assigned"}, Skip.NO_TEXT),
        ({**RECORD, "public": False}, Skip.PRIVATE),
        ({**CHANGE, "op": "u"}, Skip.UPDATE),
        ({"payload": {**CHANGE, "op": "d", "before": RECORD, "after": None}}, Skip.DELETED),
        ({**RECORD, "__deleted": "true"}, Skip.DELETED),
    ],
)
def test_what_is_no_message_is_skipped_with_its_reason(record, reason):
    assert mapped(record) is reason


@pytest.mark.parametrize(
    ("record", "complaint"),
    [
        (b"\0\0\0\0\7\x0e\x1aa secret", "not JSON"),
        (b"\x08\x07\x12\x08a secret", "not JSON"),
        (b'{"body": "a secret', "not JSON"),
        (b'["a secret"]', "not a JSON object"),
        ({"body": "a secret", "author": "Ana"}, "--conversation-column"),
        ({"ticketId": 7, "body": "a secret"}, "--speaker-column"),
        ({**RECORD, "createdAt": "a secret"}, "--time-column"),
        ({**RECORD, "createdAt": "13/01/2026 10:00"}, "--dates dmy"),
        ({**RECORD, "author": {"name": "Ana", "type": "buyer"}}, '"buyer".*--agent'),
    ],
)
def test_a_record_that_cannot_be_mapped_says_why_and_quotes_no_text(record, complaint):
    with pytest.raises(InvalidMessage, match=complaint) as refusal:
        mapped(record)
    assert "secret" not in str(refusal.value)


def test_an_envelopes_id_and_name_are_not_those_of_its_messages():
    message = mapped(
        {"id": 7, "name": "commented", "ticket_id": 7, "comment": {"body": "Hi", "role": "agent"}}
    )
    assert (message.message_id, message.speaker) == ("p0-41", "agent")


def test_a_tickets_description_has_one_id_in_all_its_events():
    ticket = {"ticketId": 7, "requester": "Ana", "description": "Broken"}
    assert mapped({**ticket, "id": "e1"}) == mapped({**ticket, "id": "e2"})


def test_a_mapping_and_a_wrong_one_are_each_told_once():
    told = []
    mapping = RecordMapping(ReadOptions(), told.append)
    for number in range(300):
        for record in ({**RECORD, f"seen_by_{number}": True}, {f"other_{number}": 1}):
            mapping.message(json.dumps(record).encode(), "id", None)
    assert [note.text for note in told] == [
        "columns: text = body, speaker = author.name, role = author.type, conversation = ticketId, "
        "time = createdAt",
        'records are skipped: no `text` among "other_0"; name it with --text-column',
    ]


@pytest.mark.parametrize("field", ["text", "role", "time"])
def test_a_name_that_no_record_of_a_file_has_is_an_error(read, field):
    with pytest.raises(ReadError, match=f'--{field}-column "typo"'):
        read("a.json", [RECORD], columns={field: "typo"})


NAMES = st.sampled_from([*RECORD, *AUTHOR, *CHANGE, "text", "id", "payload", "data", "tags", "speaker"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5) | NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=5),
    max_leaves=8,
)


@given(st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_record_is_a_message_a_skip_or_a_refusal(fields):
    try:
        assert isinstance(mapped({**RECORD, **fields}), Message | Skip)
    except InvalidMessage as refusal:
        assert str(refusal).isprintable()
