"""The built wheel with the default bundle, outside the checkout. The base encoder is downloaded once."""

import json
import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.processes import ROOT, environment


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Only moodwire itself is installed; its dependencies are this environment's."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT], check=True
    )
    [wheel] = folder.glob("*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, wheel], check=True
    )
    return folder


def test_the_wheel_holds_a_default_bundle_of_at_most_30_mb_and_no_pickle(installed):
    files = list((installed / "models" / "default").iterdir())

    assert {file.suffix for file in files} == {".json", ".safetensors"}
    assert sum(file.stat().st_size for file in files) <= 30_000_000


def test_the_installed_command_finds_feelings_and_causes_beside_a_models_file(installed, tmp_path):
    (tmp_path / "models.py").write_text("raise SystemExit('the wrong models')")
    said = [
        ("shop", "user", "You took the money from my card three times and I want it back!"),
        ("shop", "agent", "Could you give me the invoice number?"),
        ("shop", "user", "it is 2291"),
        ("care", "user", "My grandmother passed away last night and I miss her so much."),
    ]
    lines = [
        json.dumps({"conversation_id": c, "speaker": role, "role": role, "text": text})
        for c, role, text in said
    ]
    (tmp_path / "chat.jsonl").write_text("\n".join(lines))

    run = subprocess.run(
        [installed / "bin" / "moodwire", "replay", "chat.jsonl", "--json"],
        cwd=tmp_path,
        env=environment() | {"PYTHONPATH": os.fspath(installed)},
        capture_output=True,
    )

    assert run.returncode == 0, run.stderr
    events = [json.loads(line) for line in run.stdout.splitlines()]
    emotions, causes = ([e["data"] for e in events if kind in e["type"]] for kind in ("emotion", "cause"))
    assert [data["emotion"] for data in emotions] == ["anger", "neutral", "neutral", "sadness"]
    assert [data["cause"] for data in causes] == ["billing", "billing", "illness_death"]
    assert causes[1]["evidence"][0]["message_id"] == emotions[0]["message_id"]


def without(*modules):
    """The `moodwire` command where these are not installed."""
    program = f"import sys; sys.modules.update(dict.fromkeys({modules})); from agent.cli import main; main()"
    return [sys.executable, "-c", program]


def test_a_command_that_needs_the_training_extra_names_it(tmp_path):
    command = [*without("sklearn", "matplotlib"), "train", "adapt", "--data", tmp_path, "--out", tmp_path]
    run = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert run.returncode == 1
    assert "`moodwire train` needs the `training` extra" in run.stderr


def test_all_that_is_imported_is_declared_and_serving_needs_no_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras, providers = project["optional-dependencies"], packages_distributions()

    def undeclared(package, requirements):
        declared = {canonicalize_name(Requirement(each).name) for each in requirements}
        graph = grimp.build_graph(package, include_external_packages=True, cache_dir=None)
        imported = {name.partition(".")[0] for name in graph.modules} - sys.stdlib_module_names
        return {
            name
            for name in imported - {"agent", "models", "training"}
            if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
        }

    assert undeclared("agent", project["dependencies"]) <= {"aws_msk_iam_sasl_signer"}
    assert undeclared("models", project["dependencies"] + extras["korean"]) == set()
    assert undeclared("training", project["dependencies"] + extras["training"] + extras["baselines"]) == set()
