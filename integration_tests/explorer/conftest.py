import pytest

from integration_tests.explorer.browsers import open_tab
from integration_tests.explorer.shop import build_history
from integration_tests.harness.server import Server


@pytest.fixture(scope="session")
def shop(make_project):
    return build_history(make_project("duckdb"))


@pytest.fixture(scope="module")
def server(shop):
    with Server(shop) as running:
        yield running


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for a whole file, since each costs a process."""
    return open_tab(browser)


@pytest.fixture
def page(tab):
    # The last test's page may still be polling its server.
    tab.goto("about:blank")
    tab.faults.clear()
    tab.requests.clear()
    yield tab
    assert not tab.faults
