"""Each platform's files, and that they agree with its live messages."""

import json

import pytest

from agent.inputs.chatwoot import live as chatwoot
from agent.inputs.discord import live as discord
from agent.inputs.drafts import ReadError, Skip
from agent.inputs.platform import Account, Deletion, FirstPost
from agent.inputs.slack import live as slack
from agent.inputs.telegram import live as telegram
from tests.support import payloads
from tests.support.replays import read_paths, write

ACCOUNT = Account("secret", agents=frozenset({"777"}))


def essence(messages):
    return [(m.message_id, m.speaker_id, m.role, m.text, m.timestamp) for m in messages]


def rich(*elements):
    return [{"type": "rich_text", "elements": list(elements)}]


def run(text, kind="rich_text_section"):
    return {"type": kind, "elements": [{"type": "text", "text": text}]}


MENTIONS = [
    {"type": "user", "user_id": "U2"},
    {"type": "link", "url": "https://example.com", "text": " look "},
    {"type": "emoji", "name": "rage"},
    {"type": "broadcast", "range": "here"},
]
LAYOUT = [
    {"type": "header", "text": {"type": "plain_text", "text": "New ticket"}},
    {"type": "section", "fields": [{"type": "mrkdwn", "text": "*Broken* &amp; late"}]},
    {"type": "actions", "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Close"}}]},
]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"text": "Once", "blocks": rich(run("Once"))}, "Once"),
        (
            {"text": None, "blocks": rich({"type": "rich_text_section", "elements": MENTIONS})},
            "@U2 look 😡@here",
        ),
        (
            {
                "text": "",
                "blocks": rich(run("a\n"), run("b", "rich_text_quote"), run("c", "rich_text_preformatted")),
            },
            "a\n> b\n```\nc\n```",
        ),
        ({"text": "", "blocks": rich({"type": "rich_text_list", "elements": [run("a"), run("b")]})}, "a\nb"),
        ({"text": "Ping", "blocks": LAYOUT, "bot_id": "B2"}, "New ticket\nBroken & late"),
        ({"text": "", "attachments": [{"title": "Down", "text": "*db*"}], "bot_id": "B2"}, "Down\ndb"),
        ({"text": "", "attachments": [{"text": "What another said", "is_share": True}]}, None),
        ({"text": "[moodwire] Critical", "bot_id": "B2"}, None),
    ],
)
def test_a_slack_message_is_the_same_live_and_exported(read, fields, text):
    body = payloads.slack(**fields)
    live = slack.read(body, ACCOUNT).messages
    other = {"type": "message", "user": "U9", "text": "Last", "ts": "1767607300.000100"}
    assert [message.text for message in live] == [text] * bool(text)
    assert essence(read("a.json", [json.loads(body)["event"], other]).messages[:-1]) == essence(live)


POST = {"type": "message", "user": "U1", "text": "Hi :tada:", "ts": "1767607200.000100"}


@pytest.mark.parametrize(
    ("content", "conversation"),
    [
        ({"ok": True, "messages": [None, POST], "response_metadata": {}}, "a"),
        ({"messages": [{**POST, "type": None, "subtype": "", "blocks": None}]}, "a"),
        ([{"ok": True, "messages": []}, {"ok": True, "messages": [POST]}], "a"),
        ({"messages": [POST], "name": "help", "channel_id": "C1"}, "help"),
        ({"messages": {"total": 1, "matches": [{**POST, "channel": {"id": "C1", "name": "help"}}]}}, "help"),
        (json.dumps({"type": "event_callback", "event": {**POST, "channel": "C1"}}), "C1"),
    ],
)
def test_slack_is_known_however_it_was_saved(read, content, conversation):
    result = read("a.json", content)
    assert (result.formats, result.said) == (["slack"], [("U1", "Hi 🎉")])
    assert result.each("conversation_id") == [conversation]


def test_a_slackdump_folder_has_names_and_a_thread_once(tmp_path):
    first = {**POST, "thread_ts": POST["ts"]}
    reply = {**first, "ts": "1767607260.000100", "subtype": "thread_broadcast", "text": "Yes"}
    dump = {"channel_id": "C1", "messages": [{**first, "slackdump_thread_replies": [first, reply]}, reply]}
    files = {"C1": dump, "users": [{"id": "U1", "name": "ana"}], "channels": [{"id": "C1", "name": "help"}]}
    for name, content in files.items():
        write(tmp_path / f"{name}.json", json.dumps(content))
    result = read_paths(tmp_path)
    assert (result.said, result.skipped) == ([("ana", "Hi 🎉"), ("ana", "Yes")], {Skip.REPEAT: 2})
    assert result.messages[1].conversation_id == f"help/{POST['ts']}"
    assert result.messages[1].tags == {"channel": "help", "channel_id": "C1"}


@pytest.mark.parametrize("key", ["slackdump_thread_replies", "thread_replies", "replies"])
def test_slacks_replies_are_read_inside_their_post_and_pointers_to_them_are_not(read, key):
    pointer = {"user": "U2", "ts": "1767607260.000100"}
    result = read("a.json", {"messages": [{**POST, key: [pointer, None, {**pointer, "text": "Yes"}]}]})
    assert (result.said, result.skipped) == ([("U1", "Hi 🎉"), ("U2", "Yes")], {})


def test_a_slack_reply_asks_for_its_threads_first_post():
    news = slack.read(payloads.slack(thread_ts="1.5"), ACCOUNT)
    assert news.first_posts == [FirstPost("slack:C01", "1.5", "slack:C01:1.5")]


def test_a_slack_member_is_one_person_with_or_without_a_name():
    accounts = [Account("secret", name_of=lambda _, name=name: name) for name in ("Ana", None)]
    assert {slack.read(payloads.slack(), each).messages[0].person_id for each in accounts} == {"U01ANA"}


def test_a_slack_edit_reaches_every_copy_and_one_that_leaves_nothing_erases():
    def edit(text, at):
        message = {**POST, "text": text, "edited": {"ts": at}}
        return slack.read(
            payloads.slack(subtype="message_changed", message=message, previous_message=POST), ACCOUNT
        )

    places = ["slack:C01", f"slack:C01:{POST['ts']}"]
    assert [(each.conversation_id, each.text) for each in edit("*x*", "1").edits] == [
        (at, "x") for at in places
    ]
    assert edit("x", "1").edits[0].control_id != edit("x", "2").edits[0].control_id
    assert edit("", "3").deletions == [Deletion(at, POST["ts"]) for at in places]


def blocks(*given):
    return {"text": None, "rich_message": {"blocks": list(given)}}


def plain(text):
    return {"type": "plain", "text": text}


@pytest.mark.parametrize(
    ("live", "exported", "text"),
    [
        ({"text": None, "sticker": {"emoji": "😡"}}, {"text": "", "sticker_emoji": "😡"}, "😡"),
        (
            {"text": "😡 see FATAL :x: ok", "entities": [{"type": "pre", "offset": 7, "length": 9}]},
            {"text": ["😡 see ", {"type": "pre", "text": "FATAL :x:", "language": ""}, " ok"]},
            "😡 see \n```\nFATAL :x:\n```\n ok",
        ),
        (
            {
                "text": None,
                "caption": "idiot\nhe said",
                "caption_entities": [{"type": "blockquote", "offset": 0, "length": 5}],
            },
            {"text": [{"type": "blockquote", "text": "idiot"}, "\nhe said"]},
            "> idiot\nhe said",
        ),
        (
            blocks(
                {"type": "heading", "text": ["Bad ", {"type": "custom_emoji", "alternative_text": "😡"}]},
                {
                    "type": "list",
                    "items": [{"label": "1", "blocks": [{"type": "paragraph", "text": "late"}]}],
                },
                {"type": "table", "cells": [[{"text": "a"}, {"text": "b"}]]},
                {"type": "pre", "text": "x = 1"},
                {"type": "photo", "photo": [{"file_id": "f"}], "caption": {"text": "cracked"}},
            ),
            blocks(
                {"type": "heading", "text": {"type": "concat", "text": [plain("Bad "), plain("😡")]}},
                {"type": "list", "items": [{"content": "text", "text": plain("late")}]},
                {
                    "type": "table",
                    "title": {"type": "empty"},
                    "rows": [{"cells": [{"text": plain(c)} for c in "ab"]}],
                },
                {"type": "code", "text": plain("x = 1")},
                {"type": "photo", "photo": "1.jpg", "caption": {"text": plain("cracked")}},
            ),
            "Bad 😡\nlate\na\nb\n```\nx = 1\n```\ncracked",
        ),
    ],
)
def test_a_telegram_message_is_the_same_live_and_exported(read, live, exported, text):
    messages = telegram.read(payloads.telegram(**live), ACCOUNT).messages
    record = {
        "id": 41,
        "type": "message",
        "date_unixtime": "1767607200",
        "from": "Ana",
        "from_id": "user7001",
    }
    result = read(
        "result.json", {"name": "Support", "type": "private_supergroup", "messages": [record | exported]}
    )
    assert essence(result.messages) == essence(messages)
    assert (messages[0].text, messages[0].tags) == (text, result.messages[0].tags)


@pytest.mark.parametrize("padding", [0, *range(2**16 - 5, 2**16 + 1)])
def test_telegrams_own_escapes_are_read_wherever_they_fall(read, padding):
    start = '{"messages": [{"type": "message", "from_id": "user1", "from": "A", "text": "'
    text = "a" * max(0, padding - len(start))
    assert read("result.json", start + text + r'\x0C \\x0C \\\x1b"}]}').each("text") == [
        f"{text}\f \\x0C \\\x1b"
    ]


def test_a_telegram_edit_replaces_the_text():
    (edit,) = telegram.read(payloads.telegram("edited_message", text="[gone]"), ACCOUNT).edits
    assert (edit.conversation_id, edit.message_id, edit.text) == ("telegram:-1001234567890", "41", "[gone]")


def email(**parts):
    return {"content": "Fine\n\nOn Monday:\n> Furious", "content_attributes": {"email": parts}}


@pytest.mark.parametrize(
    ("fields", "role", "text"),
    [
        (email(text_content={}, html_content={"quoted": "Fine"}), "user", "Fine"),
        (email(text_content={"quoted": "Away"}, auto_reply=True), "bot", "Away"),
        (email(subject="Re"), "user", "Fine\nOn Monday:\n> Furious"),
        ({"content": "<div>Fine</div><blockquote>Furious</blockquote>"}, "user", "Fine\n> Furious"),
        ({"content": "<p>Fine</p>" + "<b></b>" * 20_000}, "user", "Fine"),
        (
            {"message_type": "outgoing", "content": "Hi", "additional_attributes": {"campaign_id": 1}},
            "bot",
            "Hi",
        ),
    ],
)
def test_a_chatwoot_message_is_the_same_live_and_saved(read, fields, role, text):
    body = payloads.chatwoot(**fields)
    messages = chatwoot.read(body, ACCOUNT).messages
    assert [(each.role, each.text) for each in messages] == [(role, text)]
    saved = json.loads(body) | {"conversation": None, "conversation_id": 12, "created_at": 1767607200}
    saved["message_type"] = ["incoming", "outgoing"].index(saved["message_type"])
    for content in (body, {"meta": {"labels": []}, "payload": [saved]}):
        result = read("a.json", content)
        assert (essence(result.messages), result.each("conversation_id")) == (essence(messages), ["12"])


def test_chatwoots_inbox_team_and_labels_are_tags_that_can_be_taken_off():
    def tags(team, labels):
        conversation = {"id": 12, "labels": labels, "meta": {"team": team}}
        return chatwoot.read(payloads.chatwoot(conversation=conversation), ACCOUNT).messages[0].tags

    assert tags({"id": 1, "name": "billing"}, ["vip", "late"]) == {
        "inbox": "Website",
        "team": "billing",
        "labels": "vip, late",
    }
    assert tags(None, []) == {"inbox": "Website", "team": "", "labels": ""}


def test_a_chatwoot_update_replaces_the_text_and_is_not_analysed():
    news = chatwoot.read(payloads.chatwoot(event="message_updated", content="[gone]"), ACCOUNT)
    assert (news.messages, [edit.text for edit in news.edits]) == ((), ["[gone]"])


def discord_post(number=1, content="Hi", **fields):
    author = {"id": "11", "username": "nora", "discriminator": "0"}
    usual = {"id": str(number), "type": 0, "channel_id": "2", "guild_id": "1", "author": author}
    return {**usual, "timestamp": "2026-01-20T10:01:00+00:00", "content": content, **fields}


def gateway(post, kind="MESSAGE_CREATE", **channel):
    return discord.read(json.dumps({"t": kind, "d": post, "channel": channel}).encode(), ACCOUNT)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("**so** ||bad|| <@5> <@&6> <#7> <a:rage:8>", "so bad @bo @role #channel 😡"),
        ("> you idiot\nhe said", "> you idiot\nhe said"),
        ("look\n>>> one\ntwo", "look\n> one\n> two"),
        ("fails ```py\nx = *a* <@5>``` >:(", "fails ```py\nx = *a* <@5>``` >:("),
    ],
)
def test_a_discord_message_is_the_same_live_saved_and_exported(read, content, text):
    post = discord_post(content=content, mentions=[{"id": "5", "username": "bo"}])
    exported = post | {
        "type": "Default",
        "author": {"id": "11", "name": "nora"},
        "mentions": [{"id": "5", "name": "bo"}],
    }
    messages = gateway(post, name="help").messages
    assert (messages[0].conversation_id, messages[0].text) == ("discord:1:2", text)
    assert essence(read("a.json", [post]).messages) == essence(messages)
    assert essence(
        read("a.json", {"guild": {}, "channel": {"id": "2"}, "messages": [exported]}).messages
    ) == essence(messages)


def test_people_behind_a_bridge_are_users_and_other_webhooks_stay_bots(read):
    def post(number, account, name, content="Hi", discriminator="0000"):
        author = {"id": account, "name": name, "discriminator": discriminator, "isBot": True}
        return {"id": number, "content": content, "author": author}

    messages = [
        post(1, 50, "Nora"),
        post(2, 50, "Ben"),
        post(3, 51, "GitHub"),
        post(4, 52, "Relay", "[irc] <cy> Hi", "1234"),
    ]
    result = read("a.json", {"guild": {}, "channel": {"id": "2"}, "messages": messages})
    assert result.said == [("Nora", "Hi"), ("Ben", "Hi"), ("GitHub", "Hi"), ("cy", "Hi")]
    assert (result.each("role"), len(set(result.each("person_id")))) == (["user", "user", "bot", "user"], 4)


def test_discords_live_events_give_roles_tags_edits_and_deletions():
    news = gateway(discord_post(member={"roles": ["777"]}), name="Crash", parent_name="help", parent_id="9")
    assert (news.messages[0].role, news.messages[0].tags) == ("agent", {"channel": "help"})
    assert news.first_posts == [FirstPost("discord:1:9", "2", "discord:1:2")]
    assert not gateway(discord_post(), "MESSAGE_UPDATE").edits
    assert (
        gateway(discord_post(edited_timestamp="2026-01-20T10:02:00Z"), "MESSAGE_UPDATE").edits[0].text == "Hi"
    )
    deleted = gateway(
        {"ids": ["4", "5"], "channel_id": "2", "guild_id": "1"}, "MESSAGE_DELETE_BULK", parent_name="help"
    )
    assert deleted.deletions == [Deletion("discord:1:2", "4"), Deletion("discord:1:2", "5")]


NOTICES = [
    "Started a call that lasted 1,024 minutes.",
    "Changed the channel name: x",
    "Added Bo to the group.",
]
RULE = "=" * 62


@pytest.mark.parametrize("stamp", ["1/20/2026 10:01\u202fAM", "20.01.2026 10:01", "20-Jan-26 10:01 AM"])
def test_discords_text_and_csv_leave_out_notices_and_attachments(read, stamp):
    said = "**Broken**\n[09:00] log line\nJoined the server."
    entries = [f"{said}\n\n{{Reactions}}\n👍 (2)", "\n\n{Attachments}\nhttps://example.com/1.png", *NOTICES]
    text = "".join(f"[{stamp}] nora (pinned)\n{entry}\n\n\n" for entry in entries)
    text = (
        f"{RULE}\nGuild: Club\nChannel: Text / help\n{RULE}\n\n{text}{RULE}\nExported 5 message(s)\n{RULE}\n"
    )
    rows = "".join(f'"11","nora","{stamp}","{entry}","",""\n' for entry in [said, *NOTICES])
    for name, content in (
        ("a.txt", text),
        ("a.csv", f"AuthorID,Author,Date,Content,Attachments,Reactions\n{rows}"),
    ):
        result = read(name, content)
        assert (result.formats, result.said) == (["discord"], [("nora", said.replace("*", ""))])
        assert (result.times, result.skipped[Skip.SYSTEM]) == (["2026-01-20T10:01:00+00:00"], 3)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.txt",
            "[1/20/2026 10:01 AM] nora\nMy key: **broken**\n\n[1/20/2026 10:02 AM] bo\nLeft the group.\n",
        ),
        (
            "a.csv",
            "Author;Date;Content;Attachments;\nnora;20-Jan-26 10:01 AM;My key: **broken**;;\n"
            "bo;20-Jan-26 10:02 AM;Left the group.;;\n",
        ),
    ],
)
def test_discords_text_without_its_banner_and_its_older_csv_are_known(read, name, content):
    result = read(name, content)
    assert (result.formats, result.said) == (["discord"], [("nora", "My key: broken")])


def meta(*messages, path="inbox/chat_1"):
    records = [
        {"sender_name": "Zoë Li", "timestamp_ms": 1768903260000 - n, **each}
        for n, each in enumerate(messages)
    ]
    chat = {"participants": [], "messages": records, "title": "Café", "thread_path": path}
    return json.dumps(
        json.loads(json.dumps(chat, ensure_ascii=False).encode().decode("latin-1"), strict=False)
    )


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ({"sticker": {"uri": "1.png"}}, Skip.MEDIA),
        ({"content": "Zoë sent an attachment.", "share": {"link": "https://example.com"}}, Skip.MEDIA),
        ({"content": "zoe_li hat einen Anhang gesendet."}, Skip.MEDIA),
        ({"content": "Reacted 😡 to your message "}, Skip.SYSTEM),
        ({"content": "Liked a message"}, Skip.SYSTEM),
        ({"content": "Zoë named the group Trip."}, Skip.SYSTEM),
        ({"content": "Zoë hat dich angerufen.", "call_duration": 0}, Skip.SYSTEM),
        ({"content": "Zoë hat Bo entfernt.", "users": [{"name": "Bo"}]}, Skip.SYSTEM),
        ({"content": "Zoë unsent a message"}, Skip.SYSTEM),
        ({"is_unsent": True}, Skip.DELETED),
    ],
)
def test_messengers_own_words_are_counted_and_its_bytes_become_text(read, message, reason):
    said = "You left the group without a word. 😡😡"
    result = read("message_1.json", meta(message, {"content": said}))
    assert (result.formats, result.said, result.skipped) == (["messenger"], [("Zoë Li", said)], {reason: 1})


def test_metas_download_joins_a_chats_parts_and_leaves_its_other_files(tmp_path):
    write(tmp_path / "inbox/chat_1/message_1.json", meta({"content": "new", "timestamp_ms": 1768909990000}))
    write(tmp_path / "inbox/chat_1/message_2.json", meta({"content": "old"}, {"content": "oldest"}))
    write(tmp_path / "inbox/chat_2/message_1.json", meta({"photos": [{}]}, path="inbox/chat_2"))
    write(tmp_path / "autofill_information.json", '{"FULL_NAME": ["Zoë"]}')
    result = read_paths(tmp_path)
    assert (result.each("text"), set(result.each("conversation_id"))) == (["oldest", "old", "new"], {"Café"})
    assert "chat_2/message_1.json: no messages" in result.notes


@pytest.mark.parametrize(
    ("platform", "record", "text"),
    [
        ("slack", POST, "Hi 🎉"),
        ("discord", discord_post(content="**Hi**"), "Hi"),
        ("telegram", {"type": "message", "from": "A", "date_unixtime": "1767607200", "text": ["Hi"]}, "Hi"),
        ("messenger", json.loads(meta({"content": "😡"}))["messages"][0], "😡"),
    ],
)
def test_a_platform_is_known_without_its_chats_fields_and_after_a_stub(read, platform, record, text):
    records = [{"id": 1, "type": "message"}, record]
    for content in (records, {"messages": records}, "\n".join(map(json.dumps, records))):
        result = read("a.json", content)
        assert (result.formats, result.each("text"), sum(result.skipped.values())) == ([platform], [text], 1)


def test_messengers_encrypted_chats_are_read(read):
    said = {
        "senderName": "Zoë",
        "timestamp": 1768903260000,
        "text": "Ça va 😡",
        "type": "text",
        "isUnsent": False,
    }
    chat = {
        "participants": ["Zoë"],
        "threadName": "Zoë_1",
        "messages": [said, {**said, "type": "placeholder"}],
    }
    assert read("a.json", chat).said == [("Zoë", "Ça va 😡")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", "[]", "it holds no records"),
        ("a.json", [None, {}], r"records without text: 2"),
        ("a.json", {"ok": False, "error": "not_in_channel"}, 'no `text` among "ok", "error"'),
        ("a.json", {"name": "Help", "messages": []}, "it holds no records"),
        ("a.jsonl", '{"who": "Ana", "said": "Hi"}', "--text-column"),
        ("a.csv", "user,text\n", "no rows under the header"),
        ("a.csv", "user,text\nAna,\n", r"blank text: 1"),
        ("a.txt", "15/01/2026, 21:05 - Ana: <Media omitted>", r"read as whatsapp.*media placeholders: 1"),
    ],
)
def test_a_file_with_content_and_no_message_is_an_error_that_says_why(read, name, content, cause):
    with pytest.raises(ReadError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    "empty", [None, {}, {"speaker": "Bo"}, {"conversation_id": 1, "speaker": "Bo", "text": None}]
)
def test_a_record_without_text_is_counted_and_the_rest_is_read(read, empty):
    records = [empty, {"conversation_id": 1, "speaker": "Ana", "text": "Hi"}, empty]
    for content in (records, {"messages": records}, "\n".join(map(json.dumps, records))):
        result = read("a.json", content)
        assert (result.said, sum(result.skipped.values())) == ([("Ana", "Hi")], 2)
