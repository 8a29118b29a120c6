"""A bundle that 426a258 adapted, with a memory and readings that it wrote, on the tiny encoder."""

import json
import shutil
from pathlib import Path

import pytest

from models.analyser import Analyser
from models.bundle import Bundle
from models.errors import ModelError
from tests.support.bundles import write_tiny_encoder
from training.dialogues import Line

RELEASED = Path(__file__).with_name("released")
EXPECTED = json.loads((RELEASED / "expected.json").read_text())
LINES = [Line(*line) for line in EXPECTED["lines"]]


def opened(folder, **architecture):
    shutil.copytree(RELEASED / "adapted", folder / "bundle")
    described = json.loads((folder / "bundle/bundle.json").read_text())
    described["encoder"]["name"] = str(write_tiny_encoder(folder / "encoder"))
    described["architecture"] |= architecture
    (folder / "bundle/bundle.json").write_text(json.dumps(described))
    return Analyser.load(folder / "bundle", "cpu")


def test_it_keeps_its_id_so_that_conversations_keep_their_memory():
    assert Bundle.read(RELEASED / "adapted").id == EXPECTED["id"]


@pytest.mark.parametrize("doubt", [0.0, 0.4])
def test_it_goes_on_from_a_released_memory_with_the_readings_of_the_undoubted_release(tmp_path, doubt):
    memory = (RELEASED / "memory-after-three").read_bytes()

    [readings], _ = opened(tmp_path, doubt=doubt).advance([LINES[3:]], [memory])

    emotions = [list(reading.emotions.values()) for reading in readings]
    causes = [list(reading.window.causes.values()) for reading in readings if reading.window]
    for found, expected in zip(emotions + causes, EXPECTED["emotions"] + EXPECTED["causes"], strict=True):
        assert found == pytest.approx(expected, abs=2e-3)
    assert all(reading.signals == {} and reading.risk is None for reading in readings)


def test_a_memory_of_a_later_format_is_refused(tmp_path):
    with pytest.raises(ModelError, match="format 9: upgrade"):
        opened(tmp_path).advance([LINES], [b"\x09"])
