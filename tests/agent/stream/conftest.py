import contextlib
import itertools

import pytest
from click.testing import CliRunner

from agent.cli import main
from tests.support.faulty_worker import FaultyWorker
from tests.support.processes import environment
from tests.support.records import EVERY_FEW_MESSAGES


@pytest.fixture
def settings(stream_settings, tiny_bundle, tmp_path):
    (tmp_path / "rules.toml").write_text(EVERY_FEW_MESSAGES)
    return stream_settings | {"model": tiny_bundle, "rules": tmp_path / "rules.toml", "data_dir": tmp_path}


@pytest.fixture
def start_worker(settings, tmp_path):
    """Its switches are in `tmp_path`."""
    numbers = itertools.count()

    def start(*arguments, is_ready=True, **changes):
        worker = FaultyWorker(
            tmp_path / f"worker{next(numbers)}.log", tmp_path, *arguments, **settings | changes
        )
        stack.callback(worker.start().kill)
        return worker.wait_until_ready() if is_ready else worker

    with contextlib.ExitStack() as stack:
        yield start


@pytest.fixture
def moodwire(settings):
    """Runs a command in this process, which spares its imports."""

    def run(*arguments, **changes):
        variables = environment(**settings | changes)
        return CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)

    return run
