from pathlib import Path

import pytest

from models.bundle import Bundle
from models.errors import ModelError
from tests.support.bundles import write_tiny_bundle


def test_the_small_bundle_goes_by_its_name_and_has_the_defaults_labels():
    default, small = Bundle.read(None).config, Bundle.read(Path("small")).config

    assert (small.name, small.width) == ("small", default.width // 2)
    assert (small.emotions, small.causes, small.signals) == (
        default.emotions,
        default.causes,
        default.signals,
    )


def test_a_bundle_of_the_users_in_a_folder_of_that_name_comes_first(tmp_path, monkeypatch):
    own = Bundle.read(write_tiny_bundle(tmp_path / "small"))
    monkeypatch.chdir(tmp_path)

    assert Bundle.read(Path("small")).id == own.id


def test_another_name_is_a_missing_folder():
    with pytest.raises(ModelError, match="no model bundle in large"):
        Bundle.read(Path("large"))
