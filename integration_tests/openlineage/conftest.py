import pytest

from integration_tests.harness.collector import Collector


@pytest.fixture
def collector():
    with Collector() as server:
        yield server
