import json
import os
import subprocess
import sys

import pytest

from models.analyser import Analyser
from models.bundle import Bundle
from models.errors import ModelError
from tests.support.bundles import write_tiny_bundle
from tests.support.processes import free_port


def edit(folder, change):
    described = json.loads((folder / "bundle.json").read_text())
    (folder / "bundle.json").write_text(json.dumps(described | change))


def test_the_id_survives_copying_and_changes_with_the_weights(tmp_path):
    bundle = Bundle.read(write_tiny_bundle(tmp_path / "first"))

    bundle.write(tmp_path / "copy")

    assert Bundle.read(tmp_path / "copy").id == bundle.id
    assert Bundle.read(write_tiny_bundle(tmp_path / "first", seed=1)).id != bundle.id


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "bundle.json").unlink(), "no model bundle in"),
        (lambda folder: (folder / "network.safetensors").write_bytes(b"cut short"), "is damaged"),
        (lambda folder: edit(folder, {"width": 7}), "is damaged"),
        (lambda folder: edit(folder, {"format": 99, "new": True}), "upgrade moodwire"),
        (lambda folder: (folder / "encoder" / "tokenizer.json").unlink(), "tokenizer.json is missing"),
    ],
)
def test_an_unusable_bundle_is_refused_in_one_line(tmp_path, damage, cause):
    damage(write_tiny_bundle(tmp_path))

    with pytest.raises(ModelError, match=cause) as refusal:
        Analyser.load(tmp_path, "cpu")

    assert "\n" not in str(refusal.value)


def test_an_encoder_that_cannot_be_downloaded_gives_one_line(tmp_path):
    no_hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    edit(write_tiny_bundle(tmp_path), {"encoder": {"name": "example/encoder"}})
    command = [f"{sys.prefix}/bin/moodwire", "replay", "--sample", "--model", tmp_path]

    run = subprocess.run(command, env=os.environ | no_hub, capture_output=True, text=True)

    assert run.returncode == 1
    [line] = run.stderr.splitlines()
    assert "cannot download the base encoder example/encoder" in line
