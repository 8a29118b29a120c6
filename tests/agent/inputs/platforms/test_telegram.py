from datetime import UTC, datetime

import pytest

from agent.engine.messages import Message
from agent.inputs.platform import Account, Deletion, News
from agent.inputs.telegram import live as telegram
from tests.support import payloads

ACCOUNT = Account("secret", agents=frozenset({"@Sam_Helps", "7003"}))
GROUP = "telegram:-1001234567890"
CUSTOMER = {"id": 7001, "first_name": "Ana", "type": "private"}
BUSINESS = {"kind": "business_message", "business_connection_id": "bc1", "chat": CUSTOMER}


def read(**fields):
    return telegram.read(payloads.telegram(**fields), ACCOUNT)


def sent_by(**user):
    return {"from": {"id": 7002, "is_bot": False, "first_name": "Sam", **user}}


def test_a_group_post_is_a_users_message():
    time = datetime(2026, 1, 5, 10, tzinfo=UTC)
    assert read().messages == [
        Message(
            GROUP,
            "41",
            "Ana Lima (id7001)",
            "You charged me twice!",
            "user",
            time,
            "7001",
            {"channel": "Support"},
        )
    ]


@pytest.mark.parametrize(
    ("fields", "conversation"),
    [
        ({"message_thread_id": 5, "is_topic_message": True}, f"{GROUP}:5"),
        ({"message_thread_id": 5, "reply_to_message": {"message_id": 5}}, GROUP),
        ({"direct_messages_topic": {"topic_id": 9}}, f"{GROUP}:9"),
        ({"chat": CUSTOMER}, "telegram:7001"),
        (BUSINESS, "telegram:7001:bc1"),
    ],
)
def test_chats_and_topics_are_conversations_and_plain_replies_are_not(fields, conversation):
    assert read(**fields).messages[0].conversation_id == conversation


@pytest.mark.parametrize(
    ("fields", "speaker", "role"),
    [
        (sent_by(username="sam_helps"), "@sam_helps", "agent"),
        (sent_by(id=7003), "Sam (id7003)", "agent"),
        (sent_by(first_name="@Sam_Helps"), "@Sam_Helps (id7002)", "user"),
        (sent_by(is_bot=True, username="shop_bot"), "@shop_bot", "bot"),
        (
            {**sent_by(is_bot=True), "sender_chat": {"id": -1001234567890, "title": "Support"}},
            "Support (id-1001234567890)",
            "agent",
        ),
        ({**sent_by(is_bot=True), "sender_chat": {"id": -1005, "username": "blog"}}, "@blog", "user"),
        ({"sender_chat": {"id": -1005, "username": "news"}, "is_automatic_forward": True}, "@news", "bot"),
        (BUSINESS, "Ana Lima (id7001)", "user"),
        ({**BUSINESS, **sent_by()}, "Sam (id7002)", "agent"),
        ({**BUSINESS, **sent_by(), "is_from_offline": True}, "Sam (id7002)", "bot"),
    ],
)
def test_people_get_their_roles(fields, speaker, role):
    (message,) = read(**fields).messages
    assert (message.speaker, message.role) == (speaker, role)


def test_captions_and_stickers_are_read():
    assert read(text=None, photo=[{"file_id": "f"}], caption="Broken :rage:").messages[0].text == "Broken 😡"
    assert read(text=None, sticker={"file_id": "f", "emoji": "😭"}).messages[0].text == "😭"


def test_the_longest_name_does_not_cost_its_owner_the_message():
    speaker = read(**sent_by(first_name="😀" * 64, last_name="😀" * 64)).messages[0].speaker
    assert speaker.endswith("😀 (id7002)")


@pytest.mark.parametrize(
    "fields",
    [
        {"text": None, "new_chat_members": [{"id": 1, "first_name": "New"}]},
        {"text": None, "pinned_message": {"message_id": 1, "text": "Rules"}},
        {"text": "/start", "entities": [{"type": "bot_command", "offset": 0, "length": 6}]},
        {"kind": "edited_message"},
        {"kind": "channel_post"},
        {"kind": "my_chat_member"},
    ],
)
def test_joins_pins_commands_and_edits_are_not_messages(fields):
    assert not read(**fields).messages


def test_a_business_chats_deletions_name_its_messages():
    news = read(**{**BUSINESS, "kind": "deleted_business_messages"}, message_ids=[41, 42])
    assert news == News(deletions=[Deletion("telegram:7001:bc1", "41"), Deletion("telegram:7001:bc1", "42")])
