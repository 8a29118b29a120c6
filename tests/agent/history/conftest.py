import contextlib

import pytest

from agent.history.database import FILE_NAME, connect


@pytest.fixture
def db(tmp_path):
    with contextlib.closing(connect(tmp_path / FILE_NAME)) as db:
        db.execute("BEGIN")  # or each statement would wait for the disk
        yield db
