from datetime import UTC, datetime

import pytest

from agent.engine.messages import MAX_TEXT_CHARACTERS, Message
from agent.inputs.chatwoot import live as chatwoot
from agent.inputs.platform import Account, Deletion, News
from tests.support import payloads

AGENT = {"id": 2, "name": "Sam", "email": "sam@example.com", "type": "user"}


def read(**fields):
    return chatwoot.read(payloads.chatwoot(**fields), Account("secret"))


@pytest.mark.parametrize("created_at", ["2026-01-05T10:00:00.000Z", 1767607200, "2026-01-05 10:00:00 UTC"])
def test_a_contacts_post_is_a_users_message(created_at):
    time = datetime(2026, 1, 5, 10, tzinfo=UTC)
    expected = Message(
        "chatwoot:1:12", "345", "Ana Lima", "You charged me twice!", "user", time, "8", {"inbox": "Website"}
    )
    assert read(created_at=created_at).messages == [expected]


@pytest.mark.parametrize(
    ("fields", "speaker", "role"),
    [
        ({"message_type": "outgoing", "sender": AGENT}, "Sam (agent)", "agent"),
        (
            {"message_type": "outgoing", "sender": {"id": 1, "name": "Aid", "type": "agent_bot"}},
            "Aid (bot)",
            "bot",
        ),
        ({"message_type": "outgoing", "sender": None}, "bot", "bot"),
        (
            {"message_type": "outgoing", "sender": None, "content_attributes": {"external_echo": True}},
            "agent",
            "agent",
        ),
        ({"message_type": "template", "sender": None}, "bot", "bot"),
        ({"sender": {"id": 8, "name": None}}, "customer", "user"),
    ],
)
def test_people_get_their_roles(fields, speaker, role):
    (message,) = read(**fields).messages
    assert (message.speaker, message.role) == (speaker, role)


@pytest.mark.parametrize(
    "fields",
    [
        {"message_type": "outgoing", "sender": AGENT, "private": True},
        {"message_type": "activity", "content": "Conversation was marked resolved"},
        {"content": None, "attachments": [{"id": 1, "file_type": "image"}]},
        {"event": "message_updated", "private": True},
        {"event": "conversation_created", "conversation": None},
    ],
)
def test_private_notes_activity_and_other_events_are_not_messages(fields):
    assert read(**fields) == News()


def test_a_deleted_message_is_erased():
    news = read(
        event="message_updated", content="This message was deleted", content_attributes={"deleted": True}
    )
    assert news == News(deletions=[Deletion("chatwoot:1:12", "345")])


def test_a_text_past_our_limit_is_cut_because_chatwoot_does_not_retry():
    assert len(read(content="a" * 150_000).messages[0].text) == MAX_TEXT_CHARACTERS
