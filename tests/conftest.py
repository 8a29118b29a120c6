import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.servers"]

# Health checks time the generation of examples, and so fail on a busy machine.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    """Keep the tests' int8 graphs out of the user's cache, while sharing its downloaded encoders."""
    from huggingface_hub.constants import HF_HOME

    os.environ["HF_HOME"] = HF_HOME
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def tiny_bundle(tmp_path_factory):
    from tests.support.bundles import write_tiny_bundle

    return write_tiny_bundle(tmp_path_factory.mktemp("bundle"))


@pytest.fixture(scope="session")
def tiny_analyser(tiny_bundle):
    from models.analyser import Analyser

    return Analyser.load(tiny_bundle, "cpu")
