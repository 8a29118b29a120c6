import json

import pytest

from agent.engine.messages import parse_message
from agent.inputs.drafts import ReadError, Skip

OWN = [
    {
        "conversation_id": 7,
        "message_id": 1,
        "speaker": "Agent",
        "text": " Hi ",
        "date": "ignored",
        "data": [1],
    },
    {
        "conversation_id": "7",
        "message_id": "2",
        "speaker": "sam",
        "text": "Yo",
        "role": "agent",
        "timestamp": "2026-01-05T10:00:00+01:00",
    },
]
LINES = "".join(json.dumps(message) + "\n" for message in OWN)
LOG = [
    {"role": "system", "content": "Be kind"},
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Yo"},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.json", LINES),
        ("a", "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n")),
        ("a.json", OWN),
        ("a.jsonl", json.dumps(OWN)),
        ("a.json", {"count": 2, "data": OWN}),
        ("a.json", {"messages": OWN}),
        ("a.json", "".join(json.dumps(message, indent=1) for message in OWN)),
    ],
)
def test_our_own_messages_are_read_as_a_worker_reads_them(read, name, content):
    assert read(name, content).messages == [parse_message(json.dumps(each).encode()) for each in OWN]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"conversation_id": "c", "speaker": "a", "text": "cut', "not valid JSON: Unterminated string"),
        ('{"conversation_id": "c", "text": "t"}', "no `speaker`"),
        ('{"speaker": "a", "text": "t"}', "`conversation_id` is missing"),
        ('{"conversation_id": "c", "speaker": "a", "text": 5}', "`text` must be a string"),
        ('{"conversation_id": null, "speaker": "a", "text": "t"}', "`conversation_id` must be"),
        ('{"conversation_id": "c", "speaker": "a", "text": "t", "role": "boss"}', 'the role "boss"'),
        (
            '{"conversation_id": "c", "speaker": "a", "text": "t", "timestamp": "noon"}',
            '"noon" is not a date',
        ),
        ('{"conversation_id": "c", "speaker": "a", "text": "\\ud83d"}', "half of a surrogate pair"),
        ("42", "must be a JSON object"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_line_is_named_with_its_cause(read, line, complaint):
    with pytest.raises(ReadError, match=rf"a\.jsonl:3: .*{complaint}"):
        read("a.jsonl", LINES + line + "\n" + LINES)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('[\n{"speaker": "a", "text": "t"},\n{"speaker": "a" "text"}\n]', "3: this is not valid JSON"),
        ('{"messages": [\n{"role": "user", "content": "t"},', "2: .*ends too soon"),
        ('[\n{"speaker": "a", "text": "t"},\n{"text": "a"}\n]', "3: no `speaker`"),
        ("[" * 100_000, "1: the JSON is nested too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_in_a_document_is_named_with_its_line(read, content, complaint):
    with pytest.raises(ReadError, match=rf"a\.json:{complaint}"):
        read("a.json", content)


@pytest.mark.parametrize(
    "content",
    [
        f"{json.dumps({'messages': LOG})}\n" * 2,
        [{"messages": LOG}] * 2,
        [LOG, LOG],
        {"conversations": [{"messages": LOG}] * 2},
    ],
)
def test_each_chat_log_is_a_conversation_between_a_user_and_a_bot(read, content):
    result = read("log.json", content)
    assert result.each("conversation_id") == ["log", "log", "log/2", "log/2"]
    assert (result.each("role"), result.skipped) == (["user", "bot"] * 2, {Skip.SYSTEM: 2})


def test_a_chat_log_may_have_parts_tool_calls_and_its_id_last(read):
    messages = [
        {
            "role": "user",
            "content": [{"type": "image_url", "image_url": {}}, {"type": "text", "text": "Look"}],
        },
        {"role": "assistant", "tool_calls": []},
        {"role": "tool", "name": "search", "content": "{}"},
        {"from": "gpt", "value": "Nice"},
    ]
    result = read("log.json", {"messages": messages, "id": 9})
    assert [(m.conversation_id, m.role, m.text) for m in result.messages] == [
        ("9", "user", "Look"),
        ("9", "bot", "Nice"),
    ]
    assert result.skipped == {Skip.NO_TEXT: 1, Skip.SYSTEM: 1}


def test_other_peoples_records_are_read_by_their_usual_keys(read):
    record = {
        "ticketId": 3,
        "author": {"name": "Sam", "role": "agent"},
        "body": "Hi",
        "createdAt": 1768511100000,
    }
    (message,) = read("a.json", [record]).messages
    assert (message.conversation_id, message.speaker, message.role, message.timestamp.year) == (
        "3",
        "Sam",
        "agent",
        2026,
    )


def telegram(number, name, account, text, **fields):
    return {
        "id": number,
        "type": "message",
        "date": "2026-01-15T22:05:00",
        "from": name,
        "from_id": account,
        "text": text,
        **fields,
    }


def test_a_telegram_chat_keeps_namesakes_apart_and_joins_styled_text(read):
    messages = [
        {"id": 1, "type": "service", "actor": "Alex", "action": "create_group", "text": ""},
        telegram(2, "Alex", "user1", ["See ", {"type": "bold", "text": "this"}], date_unixtime="1768511100"),
        telegram(3, "Alex", "user2", "A caption", photo="1.jpg"),
        telegram(4, None, "user3", "Bye"),
        telegram(5, "Alex", "user1", "", media_type="voice_message"),
    ]
    result = read("result.json", {"id": 1, "messages": messages, "name": "Trip", "type": "private_group"})
    assert result.said == [("Alex", "See this"), ("Alex (2)", "A caption"), ("Deleted Account", "Bye")]
    assert (result.formats, result.skipped) == (["telegram"], {Skip.SYSTEM: 1, Skip.MEDIA: 1})
    assert (result.messages[0].conversation_id, result.times[0]) == ("Trip", "2026-01-15T21:05:00+00:00")


def test_a_whole_telegram_account_gives_a_conversation_a_chat(read):
    def chat(number, name, kind="personal_chat"):
        return {
            "name": name,
            "type": kind,
            "id": number,
            "messages": [telegram(1, name, f"user{number}", "Hi")],
        }

    account = {
        "about": "Your data",
        "contacts": {"about": "", "list": [{"first_name": "Jo"}]},
        "chats": {
            "about": "",
            "list": [chat(1, "Jo"), chat(2, "Jo"), chat(3, "Shop", "bot_chat"), {"id": 5, "messages": []}],
        },
        "left_chats": {"about": "", "list": [chat(4, None)]},
    }
    result = read("result.json", account)
    assert result.each("conversation_id") == ["Jo", "Jo (2)", "Shop", "Deleted Account"]
    assert result.each("role") == ["user", "user", "bot", "user"]


def test_discord_keeps_what_people_and_bots_wrote(read):
    def message(number, content, kind="Default", is_bot=False, **fields):
        author = {
            "id": str(is_bot),
            "name": "ana99",
            "nickname": "Helper" if is_bot else "Ana",
            "isBot": is_bot,
        }
        return {
            "id": str(number),
            "type": kind,
            "timestamp": "2026-01-15T21:05:00.12+02:00",
            "content": content,
            "author": author,
            **fields,
        }

    messages = [
        message(1, "Joined the server.", "GuildMemberJoin"),
        message(2, "<@5> no :rage: <:blob:123>", "Reply", mentions=[{"id": "5", "name": "bo"}]),
        message(3, "", attachments=[{"id": "1"}]),
        message(4, "Done", "20", is_bot=True),
    ]
    result = read(
        "a.json", {"guild": {"id": "1"}, "channel": {"id": "2", "name": "help"}, "messages": messages}
    )
    assert result.said == [("Ana", "@bo no 😡 :blob:"), ("Helper", "Done")]
    assert (result.each("role"), result.each("conversation_id")) == (["user", "bot"], ["help"] * 2)
    assert (result.formats, result.skipped) == (["discord"], {Skip.SYSTEM: 1, Skip.MEDIA: 1})


def test_long_names_of_chats_and_people_are_cut_without_merging(read):
    chats = [
        {"id": n, "name": "가" * 128, "messages": [telegram(1, "나" * 128, "user1", "Hi")]} for n in (1, 2)
    ]
    assert len(set(read("result.json", {"chats": {"list": chats}}).each("conversation_id"))) == 2
