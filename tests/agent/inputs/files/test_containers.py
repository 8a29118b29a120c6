import io
import json
import zipfile

import pytest

from agent.inputs.drafts import ReadError, Skip
from agent.inputs.files.file import MAX_FILE_BYTES, MAX_RECORD_CHARACTERS
from tests.support.replays import read_paths, write

WHATSAPP = "[15/01/2026, 21:05:00] Ana: Hi\n"


def post(second, text, user="U1", **fields):
    return {"type": "message", "ts": f"176851110{second}.000100", "user": user, "text": text, **fields}


THREAD = {"thread_ts": "1768511103.000100"}
SLACK = {
    "users.json": [
        {"id": "U1", "name": "ana", "profile": {"real_name": "Ana Lee"}},
        {"id": "U2", "name": "ci", "is_bot": True},
    ],
    "channels.json": [{"id": "C1", "name": "도움"}],
    "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
    "integration_logs.json": [{"change_type": "added"}],
    "D1/2026-01-15.json": [post(0, "Built", "U2")],
    "도움/2026-01-15.json": [
        post(2, "<@U2> in <#C1> &amp; <https://example.com|here> :rage:"),
        post(1, "Hello", "W9", user_profile={"real_name": "Guest Gil"}),
        post(3, "Broken", **THREAD),
        post(4, "<@U1> has joined the channel", subtype="channel_join"),
        post(5, "", files=[{"id": "F1"}]),
        post(6, "This message was deleted.", subtype="tombstone"),
    ],
    "도움/2026-01-16.json": [post(7, "Fixed", None, subtype="bot_message", username="Pager", **THREAD)],
}
SLACK_FILES = {name: json.dumps(content) for name, content in SLACK.items()}


def zipped(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def test_a_slack_export_gives_channels_threads_and_direct_conversations(read):
    result = read("export.zip", zipped(SLACK_FILES))
    assert [(m.conversation_id, m.speaker, m.role, m.text) for m in result.messages] == [
        ("Ana Lee, ci", "ci", "bot", "Built"),
        ("도움", "Guest Gil", "user", "Hello"),
        ("도움", "Ana Lee", "user", "@ci in #도움 & here 😡"),
        ("도움/1768511103.000100", "Ana Lee", "user", "Broken"),
        ("도움/1768511103.000100", "Pager", "bot", "Fixed"),
    ]
    assert result.skipped == {Skip.SYSTEM: 1, Skip.MEDIA: 1, Skip.DELETED: 1}


def test_a_slack_export_reads_the_same_unpacked_repacked_or_with_unflagged_names(read, tmp_path):
    expected = read("export.zip", zipped(SLACK_FILES)).messages
    for name, content in SLACK_FILES.items():
        write(tmp_path / "unpacked" / name, content)
    repacked = {f"export/{name}": content for name, content in SLACK_FILES.items()}
    unflagged = zipped({name.replace("도움", "XXXXXX"): content for name, content in SLACK_FILES.items()})
    assert read_paths(tmp_path / "unpacked").messages == expected
    assert read("mac.zip", zipped(repacked | {"__MACOSX/export/._users.json": "\0"})).messages == expected
    assert read("slack.zip", unflagged.replace(b"XXXXXX", "도움".encode())).messages == expected


def test_one_day_of_slack_can_be_read_alone(read):
    assert read("2026-01-15.json", [post(0, "Hi :tada:")]).said == [("U1", "Hi 🎉")]


def test_files_that_people_sent_in_an_export_are_not_read_as_chats(read):
    result = read("Chat with Ana.zip", zipped({"_chat.txt": WHATSAPP, "1.jpg": "x", "list.csv": "a,b"}))
    assert (result.said, result.each("conversation_id")) == ([("Ana", "Hi")], ["Chat with Ana"])
    assert "2 other files" in result.notes


def test_two_files_with_one_conversation_id_merge_only_when_asked(tmp_path):
    row = "chat,user,text,time\nc1,Ana,{},2026-01-15 {}\n"
    write(tmp_path / "a.csv", row.format("Later", "11:00"))
    write(tmp_path / "b.csv", row.format("Earlier", "10:00"))
    apart, merged = read_paths(tmp_path), read_paths(tmp_path, merge=True)
    assert apart.each("conversation_id") == ["c1", "c1 (b.csv)"] and "--merge" in apart.notes
    assert [(m.conversation_id, m.text) for m in merged.messages] == [("c1", "Earlier"), ("c1", "Later")]


def test_files_of_one_name_in_different_folders_stay_apart(tmp_path):
    paths = [write(tmp_path / folder / "chat.txt", "Ana: Hi") for folder in "abc"]
    assert len(set(read_paths(*paths).each("conversation_id"))) == 3


def test_a_later_file_gets_other_message_ids_so_that_a_worker_does_not_drop_it(read):
    assert read("chat.txt", "Ana: Hi").each("message_id") != read("chat.txt", "Ana: Bye").each("message_id")


def test_the_format_can_be_named(read):
    text = "15/01/2026 21:05 - Ana: <Media omitted>"
    with pytest.raises(ReadError, match="read as whatsapp"):
        read("a.txt", text)
    assert read("a.txt", text, format="transcript").said == [("Ana", "<Media omitted>")]


@pytest.mark.parametrize(
    ("name", "make", "complaint"),
    [
        ("bomb.zip", lambda: zipped({"a.json": " " * 33 * 2**20}), "limit of 500 times"),
        ("bomb.xlsx", lambda: zipped({"xl/workbook.xml": " " * 33 * 2**20}), "limit of 500 times"),
        ("cut.zip", lambda: zipped(SLACK_FILES)[:200], "damaged or incomplete"),
        ("bad.xlsx", lambda: zipped({"xl/workbook.xml": "<"}), "workbook is damaged"),
        ("html.zip", lambda: zipped({"messages.html": "<html>"}), "export as JSON"),
        ("line.jsonl", lambda: "{" + " " * MAX_RECORD_CHARACTERS + "}", "limit of 16 MiB"),
        ("record.json", lambda: "[{" + " " * (MAX_RECORD_CHARACTERS + 2**17) + "}]", "limit of 16 MiB"),
        ("old.xls", lambda: b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        ("messages.html", lambda: "<!DOCTYPE html>", "export the chat as JSON"),
        ("photo.png", lambda: b"\x89PNG" + bytes(100), "not text"),
        ("essay.txt", lambda: "Once upon a time.", "--format"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, name, make, complaint):
    with pytest.raises(ReadError, match=f"{name}.*{complaint}"):
        read(name, make())


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ReadError, match="limit of 2 GiB"):
        read_paths(tmp_path / "huge.csv")
