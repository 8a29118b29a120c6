import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.messages import (
    MAX_ID_BYTES,
    MAX_NESTING,
    MAX_RECORD_BYTES,
    MAX_TEXT_CHARACTERS,
    InvalidMessage,
    Message,
    encode_message,
    fit_tags,
    parse_message,
    why_unreadable,
)

GOOD = {"conversation_id": "c1", "message_id": "m3", "speaker": "ana", "text": "You charged me twice!"}
IDS = st.text(min_size=1, max_size=MAX_ID_BYTES // 4)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def record(**fields):
    return json.dumps(GOOD | fields).encode()


def nested(levels):
    return record()[:-1] + b', "extra": ' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"


@given(
    st.builds(
        Message,
        IDS,
        IDS,
        IDS,
        st.text(),
        st.sampled_from(["user", "agent", "bot"]),
        st.none() | st.datetimes(timezones=st.just(UTC)),
    )
)
def test_any_message_survives_encoding(message):
    assert parse_message(encode_message(message)) == message


@given(
    st.binary()
    | st.builds(
        lambda name, value: record(**{name: value}),
        st.sampled_from([*GOOD, "role", "timestamp", "tags", "speaker_id"]),
        JSON,
    )
    | st.builds(
        lambda at, junk: record()[:at] + junk + record()[at + 1 :], st.integers(0, 99), st.binary(max_size=4)
    )
)
def test_any_bytes_give_a_message_or_a_short_refusal(raw):
    try:
        message = parse_message(raw)
    except InvalidMessage as error:
        assert 0 < len(str(error)) < 200
    else:
        assert parse_message(encode_message(message)) == message


@given(JSON)
def test_other_fields_are_ignored(value):
    assert parse_message(record(extra=value)) == Message(**GOOD)


def test_numbers_serve_as_ids_and_a_time_without_a_zone_is_utc():
    message = parse_message(record(conversation_id=7, role=None, timestamp="2026-01-05T10:00:00"))
    assert (message.conversation_id, message.role) == ("7", "user")
    assert message.timestamp == datetime(2026, 1, 5, 10, tzinfo=UTC)


def test_half_a_surrogate_pair_is_named_in_a_list_of_messages_too():
    body = b"[%s, %s]" % (record(), record(text="cut \ud83d"))
    assert why_unreadable(body, ValueError("truncated")) == "`text` holds half of a surrogate pair"


def test_an_assistant_is_a_bot():
    assert parse_message(record(role="assistant")).role == "bot"


def test_tags_are_read_as_strings_and_a_help_desks_own_list_is_ignored():
    tags = parse_message(record(tags={"team": "billing", "seats": 40, "vip": True, "owner": None})).tags
    assert tags == {"team": "billing", "seats": "40", "vip": "true", "owner": ""}
    assert parse_message(record(tags=["vip"])).tags == {}


@given(st.dictionaries(st.text(max_size=80), st.text(max_size=300), max_size=20))
def test_any_tags_can_be_cut_to_fit(tags):
    assert Message(**GOOD, tags=fit_tags(tags)).tags == fit_tags(fit_tags(tags))


def test_a_message_gets_its_time_of_arrival_only_if_it_has_none():
    first, later = datetime(2026, 1, 5, tzinfo=UTC), datetime(2026, 1, 6, tzinfo=UTC)
    stored = parse_message(encode_message(Message(**GOOD).arrived_at(first)))
    assert (stored.arrived_at(later).timestamp, stored.timed_on_arrival) == (first, True)


@pytest.mark.parametrize(
    "raw",
    [
        record(text="\N{POUTING FACE}" * 40_000),  # Slack's longest, at 12 bytes each when escaped
        record(text="a" * MAX_TEXT_CHARACTERS),
        record(message_id="m" * MAX_ID_BYTES),
        record(text='\\"' + "[{" * 500),
        nested(MAX_NESTING),
    ],
    ids=["slack", "text", "id", "brackets in text", "nesting"],
)
def test_a_message_at_a_limit_is_read(raw):
    assert parse_message(raw).text == json.loads(raw)["text"]


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (b"", "empty"),
        (record(text="a" * (MAX_TEXT_CHARACTERS + 1)), "longer than 100,000"),
        (record(extra="a" * MAX_RECORD_BYTES), "larger than 900,000"),
        (record(message_id="é" * 129), "`message_id` must be 1 to 256 bytes"),
        (record(speaker=""), "`speaker` must be"),
        (nested(MAX_NESTING + 1), "nested more than 64"),
        (b"[" * MAX_RECORD_BYTES, "nested more than 64"),
        (b"[" * 65 + b'"' + b'\\"' * 400_000, "nested more than 64"),
        (record().replace(b"You", b"\xff"), "UTF-8"),
        (record(message_id=None), "message_id"),
        (record(text=5), "text"),
        (record(text="cut off \ud83d"), "`text` holds half of a surrogate pair"),
        (record(speaker="\ude00 ana"), "`speaker` holds half of a surrogate pair"),
        (record(tags={"team": "\ud83dx"}), "`tags` holds half of a surrogate pair"),
        (record(speaker_id="x" * 257), "`speaker_id` must be"),
        (record(tags=dict.fromkeys(map(str, range(17)), "x")), "more than 16 tags"),
        (record(tags={"é" * 33: "x"}), "a name must be 1 to 64 bytes"),
        (record(tags={"team": "x" * 257}), "a value is longer than 256"),
        (record(tags={"team": {"name": "billing"}}), "tags"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_refused_with_its_cause(raw, reason):
    with pytest.raises(InvalidMessage, match=reason):
        parse_message(raw)


@pytest.mark.parametrize("field", ["role", "timestamp", "tags"])
def test_a_refusal_never_quotes_the_record(field):
    with pytest.raises(InvalidMessage, match=field) as refusal:
        parse_message(record(**{field: "my secret"}))
    assert "secret" not in str(refusal.value)
