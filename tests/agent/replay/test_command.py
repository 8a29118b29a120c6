import csv
import io
import json
import re
import time
from collections import Counter

import pytest
from click.testing import CliRunner

from agent.cli import main
from agent.engine.messages import parse_message
from agent.replay import analysing, cache
from agent.sample import SAMPLE
from models.analyser import Analyser
from tests.support.bundles import write_tiny_bundle
from tests.support.processes import run_moodwire
from tests.support.replays import write

SAMPLE_MESSAGES = [parse_message(line) for line in SAMPLE.read_bytes().splitlines()]
EVERY_USER = '[[rules]]\nname = "any"\nroles = ["user"]\ncooldown = "{}"\n'


@pytest.fixture
def replay(tiny_bundle, tmp_path):
    def replay(*arguments, stdin=None, status=0, **variables):
        settings = {"MOODWIRE_MODEL": str(tiny_bundle), "MOODWIRE_CACHE_DIR": str(tmp_path / "cache")}
        environment = {**settings, "COLUMNS": "110", **variables}
        result = CliRunner().invoke(
            main, ["replay", *map(str, arguments)], stdin, environment, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return replay


def events(result, kind=""):
    return [event for event in map(json.loads, result.stdout.splitlines()) if kind in event["type"]]


def line(conversation="c", text="Hi", **fields):
    return json.dumps({"conversation_id": conversation, "speaker": "Ana", "text": text, **fields}) + "\n"


def test_json_is_events_in_the_order_of_the_file_and_nothing_else(replay):
    result = replay("--sample", "--json")
    places = [(event["subject"], event["data"]["message_id"]) for event in events(result, "emotion")]
    assert places == [(message.conversation_id, message.message_id) for message in SAMPLE_MESSAGES]
    assert len(events(result, "cause")) == sum(message.role == "user" for message in SAMPLE_MESSAGES)
    assert f"Read {len(SAMPLE_MESSAGES)} messages in 12 conversations" in result.stderr


def test_conversations_that_span_batches_give_the_same_results(replay, monkeypatch):
    whole = events(replay("--sample", "--json", "--no-cache"), "emotion")
    monkeypatch.setattr(analysing, "BATCH_MESSAGES", 4)
    for expected, event in zip(
        whole, events(replay("--sample", "--json", "--no-cache"), "emotion"), strict=True
    ):
        assert (event["id"], event["data"]["turn"]) == (expected["id"], expected["data"]["turn"])
        assert event["data"]["scores"] == pytest.approx(expected["data"]["scores"], abs=0.01)


@pytest.mark.parametrize("columns", [40, 110])
def test_the_view_shows_one_conversation_at_a_time_within_the_terminals_width(replay, columns):
    lines = replay("--sample", COLUMNS=str(columns)).stdout.splitlines()
    headings = [each.split()[0] for each in lines if "2026" in each]
    assert headings == list(dict.fromkeys(message.conversation_id for message in SAMPLE_MESSAGES))
    assert sum(bool(re.match(r"\d\d:\d\d .* \d+%", each)) for each in lines) == len(SAMPLE_MESSAGES)
    assert max(map(len, lines)) <= columns


def test_a_terminal_gets_colour_but_no_control_codes_from_the_text(replay):
    hostile = "\x1b]0;owned\x07\x1b[2J\x9b1m[bold]x[/bold]\u202e"
    rules = {"stdin": line(hostile, hostile, speaker=hostile), "FORCE_COLOR": "1", "TERM": "xterm"}
    output = replay("-", **rules).output
    assert "\x1b[1m" in output and "[bold]x[/bold]" in output
    assert not re.search("\x1b]|\x07|\x1b\\[2J|\x9b|\u202e", output)


def test_standard_input_is_recognised_like_a_file_and_skips_are_counted(replay):
    result = replay(
        "--json",
        "--agent",
        "sam,kim",
        stdin="15/01/2026, 21:05 - Sam: Hi\n15/01/2026, 21:06 - Kim: <Media omitted>\n",
    )
    assert [(event["subject"], event["data"]["role"]) for event in events(result)] == [("stdin", "agent")]
    assert "Skipped 1 (media placeholders: 1)." in result.stderr


def test_csv_has_a_row_a_message_and_no_formulas(replay, tmp_path):
    texts = ["=1+1", " @SUM(A1)", "-2", "+x", "\t=1", 'a;=1,"b"\nc']
    replay("-", "--csv", tmp_path / "out.csv", stdin="".join(line("=c", text) for text in texts))
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in texts[:-1]), texts[-1]]
    assert all(row["conversation_id"] == "'=c" and -1 <= float(row["valence"]) <= 1 for row in rows)


def test_the_conversations_csv_has_a_row_for_each(replay):
    rows = list(csv.DictReader(io.StringIO(replay("--sample", "--conversations-csv", "-").stdout)))
    sizes = Counter(message.conversation_id for message in SAMPLE_MESSAGES)
    assert {row["conversation_id"]: int(row["messages"]) for row in rows} == sizes


def test_two_outputs_cannot_share_a_place(replay, tmp_path):
    for place in ("-", tmp_path / "out.csv"):
        replay("--sample", "--csv", place, "--conversations-csv", place, status=2)


def test_the_csv_can_be_replayed_again(replay):
    again = replay("--json", stdin=replay("--sample", "--csv", "-").stdout_bytes)
    assert again.stdout == replay("--sample", "--json").stdout


def test_the_report_holds_the_transcripts_and_the_summary(replay, tmp_path):
    replay("--sample", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "You charged me twice" in page and f"Read {len(SAMPLE_MESSAGES)} messages" in page


def test_rules_are_tried_on_the_recorded_times(replay, tmp_path):
    recording = "".join(line("busy", timestamp=f"2026-01-05T{hour}:00:00Z") for hour in (10, 11, 12, 13))
    recording += line("quiet", role="agent")
    for cooldown, alerts in (("90m", 2), ("1d", 1)):
        rules = write(tmp_path / "rules.toml", EVERY_USER.format(cooldown))
        output = replay("-", "--rules", rules, stdin=recording).stdout
        assert re.search(rf"any +{alerts} +{alerts * 50}\.0 +1: busy", output)
        assert output.count("WARNING any") == alerts and "quiet" not in output


def test_other_rules_on_the_same_recording_do_not_run_the_models_again(replay, tmp_path, monkeypatch):
    rules = write(tmp_path / "rules.toml", EVERY_USER.format("1m"))
    expected = replay("--sample", "--json", "--rules", rules, "--no-cache").stdout
    assert not (tmp_path / "cache").exists()
    replay("--sample", "--json")
    monkeypatch.setattr(Analyser, "load", None)
    assert replay("--sample", "--json", "--rules", rules).stdout == expected
    assert "The models did not run" in replay("--sample").stderr


def test_the_cache_is_private_and_holds_no_text_or_names(replay, tmp_path):
    replay("-", stdin=line("ticket-xyzzy", "my secret", speaker="Zebedee"))
    (kept,) = (tmp_path / "cache" / "replay").iterdir()
    assert not re.search(b"secret|Zebedee|xyzzy", kept.read_bytes()) and not kept.stat().st_mode & 0o077


def test_the_cache_is_not_used_for_other_text_roles_or_weights(replay, tmp_path):
    bundle = write_tiny_bundle(tmp_path / "bundle")
    runs = [replay("--model", bundle, stdin=line(message_id=1))]
    runs.append(replay("--model", bundle, stdin=line(text="Ho", message_id=1)))
    runs.append(replay("--model", bundle, "--agent", "ana", stdin=line(message_id=1)))
    runs.append(replay("--model", write_tiny_bundle(bundle, seed=1), stdin=line(message_id=1)))
    assert not any("did not run" in run.stderr for run in runs)


def test_a_damaged_or_unwritable_cache_changes_no_result(replay, tmp_path):
    expected = replay("--sample", "--json").stdout
    (kept,) = (tmp_path / "cache" / "replay").iterdir()
    kept.write_bytes(kept.read_bytes()[:9000])
    assert replay("--sample", "--json").stdout == expected
    result = replay("--sample", "--json", "--cache-dir", kept)
    assert result.stdout == expected and "could not be cached" in result.stderr


def test_the_cache_drops_its_oldest_results_beyond_its_limit(replay, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    for text in ("one", "two"):
        replay(stdin=line(text=text))
    assert len(list((tmp_path / "cache" / "replay").iterdir())) == 1
    assert "did not run" in replay(stdin=line(text="two")).stderr


def test_speed_plays_the_conversations_together_at_their_recorded_pace(replay, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    times = [("a", "10:00"), ("a", "12:00"), ("b", "11:00")]
    recording = "".join(line(name, timestamp=f"2026-01-05T{at}:00Z") for name, at in times)
    result = replay("--json", "--speed", 2, stdin=recording)
    assert [event["subject"] for event in events(result, "emotion")] == ["a", "b", "a"]
    assert waits == pytest.approx([0, 1800, 3600], abs=60)


def test_the_printed_default_rules_are_a_rules_file(replay, tmp_path):
    rules = write(tmp_path / "rules.toml", replay("--show-rules").stdout)
    assert replay("--sample", "--json", "--rules", rules).stdout == replay("--sample", "--json").stdout


def test_a_bad_line_stops_the_replay_before_any_output(replay, tmp_path):
    result = replay(write(tmp_path / "a.jsonl", line() + "{oops\n"), "--json", status=1)
    assert not result.stdout and re.fullmatch(
        r"Error: .*a\.jsonl:2: this is not valid JSON.*\n", result.stderr
    )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["gone.csv"], "gone.csv: No such file"),
        (["a.csv", "--model", "nowhere"], "no model bundle in nowhere"),
        (["a.csv", "--csv", "a.csv"], "would be overwritten"),
        (["a.csv", "--report", "nowhere/r.html"], "cannot write nowhere/r.html"),
        (["a.csv", "--to-kafka"], "no Kafka broker is set"),
    ],
)
def test_a_mistake_is_one_line(replay, tmp_path, monkeypatch, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.csv", "user,text\nAna,Hi\n")
    (only_line,) = replay(*arguments, status=1).stderr.splitlines()
    assert complaint in only_line


def test_to_kafka_sends_the_messages_without_loading_a_model(kafka):
    result = run_moodwire(
        "replay", "--sample", "--to-kafka", kafka=kafka.servers, prefix=kafka.prefix, model="nowhere"
    )
    assert (result.returncode, result.stdout) == (0, "")
    assert f"Sent {len(SAMPLE_MESSAGES)} messages to {kafka.prefix}.messages." in result.stderr


def test_with_no_input_at_all_it_points_to_the_sample(replay):
    assert "--sample" in replay(stdin="", status=2).stderr
