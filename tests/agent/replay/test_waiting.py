import json

from click.testing import CliRunner

from agent.cli import main
from agent.engine.messages import Message, encode_message
from tests.support.readings import minute
from tests.support.replays import write


def test_replay_finds_waits_from_the_timestamps_with_and_without_its_cache(tmp_path, tiny_bundle):
    said = [
        *[("late", "user", 0), ("late", "agent", 30)],
        *[("prompt", "user", 0), ("prompt", "agent", 9)],
        ("never", "user", 5),
        ("just now", "user", 25),
    ]
    messages = [Message(chat, role, role, "hello", role, minute(at)) for chat, role, at in said]
    chats = write(tmp_path / "chats.jsonl", b"\n".join(map(encode_message, messages)))
    rules = write(tmp_path / "rules.toml", '[[rules]]\nname = "slow"\nwaiting = "10m"\n')
    options = ["--json", "--rules", rules, "--model", tiny_bundle, "--cache-dir", tmp_path / "cache"]

    first, cached = (CliRunner().invoke(main, ["replay", *map(str, [chats, *options])]) for _ in range(2))

    alerts = [event for event in map(json.loads, first.stdout.splitlines()) if "rule" in event["data"]]
    assert [(event["subject"], event["time"][11:16]) for event in alerts] == [
        ("late", "10:10"),
        ("never", "10:15"),
    ]
    assert cached.stdout == first.stdout and "The models did not run" in cached.stderr
