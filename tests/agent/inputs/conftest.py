import json

import pytest

from tests.support.replays import read_paths, write


@pytest.fixture
def read(tmp_path):
    """Write a file and read it. Content that is not text is written as JSON."""

    def read(name, content, **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        return read_paths(write(tmp_path / name, content), **options)

    return read
