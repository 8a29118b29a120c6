import pytest
import torch

from tests.support import corpora
from tests.support.bundles import write_tiny_encoder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_encoder):
    """A folder with a team's messages, their recipe, and the bundle that `moodwire train` made of them."""
    folder = tmp_path_factory.mktemp("trained")
    data = corpora.write_jsonl(folder / "chats.jsonl", corpora.chats(80))
    recipe = corpora.write_recipe(folder, tiny_encoder)
    arguments = "--data", data, "--out", folder / "bundle", "--work", folder / "work", "--device", "cpu"
    result = corpora.moodwire("train", recipe, *arguments)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    """Models this small gain nothing from more, and lose much on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
