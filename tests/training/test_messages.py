import pytest

from tests.support.corpora import chats, moodwire, write, write_jsonl
from training import datasets
from training.dialogues import Line, TrainingError

CLEAN = """conversation_id,speaker,role,text,emotion,cause
7,ana,user,Kalt und müde,cross,boiler
7,sam,agent,Oh,,
"""
EXPECTED = [
    [Line("Kalt und müde", "ana", "user", {"cross": 1}, frozenset({"boiler"})), Line("Oh", "sam", "agent")]
]


def everything(path):
    return datasets.load("messages", path, "test")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("Oh,,", "Oh,NaN,N/A").replace("boiler", "Ｂoiler."),
        "Labelled in May\n\n" + CLEAN.replace("conversation_id", "Conversation ID") + ",,,,,\n",
        CLEAN.replace("cross", "Cross ").replace("\n7,sam,agent", "\n7.0,sam,Agent"),
    ],
)
def test_a_table_reads_the_same_however_a_spreadsheet_saved_it(tmp_path, text):
    assert everything(write(tmp_path / "chats.csv", text)) == EXPECTED


def test_json_lines_may_interleave_conversations_and_leave_labels_out(tmp_path):
    rows = [
        {"conversation_id": 1, "speaker": "ana", "text": "a", "emotion": 0},
        {"conversation_id": 2, "speaker": "bo", "text": "b", "cause": "rent", "emotion": None},
        {"conversation_id": 1, "speaker": "ana", "text": " "},
        {"conversation_id": "1", "speaker": "ana", "text": "c", "timestamp": "2026-01-05T10:00:00Z"},
    ]
    assert everything(write_jsonl(tmp_path / "chats.jsonl", rows)) == [
        [Line("a", "ana", emotion={"0": 1}), Line("c", "ana")],
        [Line("b", "bo", cause=frozenset({"rent"}))],
    ]


def test_the_csv_of_a_replay_reads_back_even_with_its_rows_sorted(tmp_path, tiny_bundle):
    texts = ["=1+1 is my total", 'two\nlines, "quoted"', "+1"]
    rows = [{"conversation_id": "c", "speaker": "@ana", "text": text} for text in texts]
    table = tmp_path / "labels.csv"
    moodwire("replay", write_jsonl(tmp_path / "chat.jsonl", rows), "--model", tiny_bundle, "--csv", table)
    header, *records = table.read_bytes().splitlines(keepends=True)
    table.write_bytes(b"".join([header, records[-1], *records[:-1]]))
    (dialogue,) = everything(table)
    assert [(line.speaker, line.text) for line in dialogue] == [("@ana", text) for text in texts]
    assert all(line.emotion and line.cause for line in dialogue)


def test_only_the_first_message_with_a_cause_is_taken_to_state_it(tmp_path):
    rows = [{"conversation_id": 1, "text": "x", "cause": cause} for cause in ("rent", "rent", "boiler")]
    (dialogue,) = everything(write_jsonl(tmp_path / "chats.jsonl", rows))
    assert [line.states_cause for line in dialogue] == [True, False, True]


@pytest.mark.parametrize(("count", "set_aside"), [(2, 1), (50, 5)])
def test_a_tenth_of_the_conversations_is_set_aside_as_dev_data(tmp_path, count, set_aside):
    path = write_jsonl(tmp_path / "chats.jsonl", chats(count))
    train, dev = (datasets.load("messages", path, split) for split in ("train", "dev"))
    assert (len(train), len(dev)) == (count - set_aside, set_aside)
    assert not any(dialogue in train for dialogue in dev)


def test_in_a_folder_the_dev_and_test_files_are_never_trained_on(tmp_path):
    for seed, (name, count) in enumerate({"may": 4, "june": 5, "dev": 2, "test": 3}.items()):
        write_jsonl(tmp_path / f"{name}.jsonl", chats(count, seed))
    assert [len(datasets.load("messages", tmp_path, split)) for split in ("train", "dev", "test")] == [
        9,
        2,
        3,
    ]


def test_a_mistyped_label_is_refused_with_its_line(tmp_path):
    rows = [*chats(30), {"conversation_id": "c", "text": "x", "emotion": "crosss"}]
    with pytest.raises(
        TrainingError, match=r"jsonl:181: the emotion 'crosss' is rare and looks like 'cross'"
    ):
        everything(write_jsonl(tmp_path / "chats.jsonl", rows))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", b'\n{"conversation_id": 1, "text": "x"', "a.jsonl:2: this is not valid JSON"),
        ("a.jsonl", b"[1]", "a.jsonl:1: each line must be one JSON object"),
        ("a.jsonl", b"[" * 100_000, "nested too deeply"),
        ("a.jsonl", b'{"text": "x"}', "`conversation_id` is missing"),
        ("a.jsonl", b'{"conversation_id": 1}', "`text` must be a string"),
        ("a.jsonl", b'{"conversation_id": 1, "text": "\\ud83d"}', "surrogate"),
        ("a.jsonl", b'{"conversation_id": 1, "text": "x", "role": "boss"}', "`role` must be"),
        ("a.jsonl", b'{"conversation_id": 1, "text": "x", "emotion": ["a", "b"]}', "one label"),
        ("a.jsonl", b'{"conversation_id": 1, "text": "x", "cause": "\\u001b[2J"}', "printable"),
        ("a.jsonl", b'{"conversation_id": 1, "text": "x"}', "has an `emotion` or a `cause`"),
        ("a.csv", CLEAN.encode("cp1252"), "save it as CSV UTF-8"),
        ("a.csv", b"id,body\n1,x\n", "no row names the columns"),
        (
            "a.csv",
            b"conversation_id,text,emotion\n1,well, no,calm\n",
            "a.csv:2: the header has 3 cells and this row has 4",
        ),
        ("a.csv", b'conversation_id,text\n1,"open\n2,x\n', "unexpected end"),
        ("a.xlsx", b"PK", "save labelled messages as .jsonl or .csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TrainingError, match=cause):
        datasets.load("messages", tmp_path / name, "train")
