"""Model-written files in shapes that have broken other chat parsers."""

import json
from pathlib import Path

import pytest

from agent.inputs.platform import Account
from agent.inputs.platforms import PLATFORMS
from tests.support.replays import read_paths

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_an_awkward_input_gives_the_right_messages(name):
    if name.endswith(".webhook.json"):
        messages = PLATFORMS[name.split("-")[0]].read((CASES / name).read_bytes(), Account("secret")).messages
    else:
        messages = read_paths(CASES / name).messages
    expected = EXPECTED[name]["messages"]
    found = [
        {"speaker": m.speaker, "text": m.text, "role": m.role, "timestamp": m.timestamp.isoformat()}
        for m in messages
    ]
    assert [{field: each[field] for field in expected[0]} for each in found] == expected
