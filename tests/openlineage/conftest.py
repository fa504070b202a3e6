import os

import pytest

from integration_tests.harness.collector import Collector


@pytest.fixture(autouse=True)
def no_configuration(monkeypatch, tmp_path):
    """The developer's own OpenLineage settings must not decide where test events go."""
    for key in [key for key in os.environ if key.startswith("OPENLINEAGE")]:
        monkeypatch.delenv(key)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def collector():
    with Collector() as server:
        yield server
