import pytest

from integration_tests.explorer.shop import build_history
from integration_tests.harness.server import Server
from integration_tests.harness.waiting import PATIENCE_SECONDS


@pytest.fixture(scope="session")
def shop(make_project):
    return build_history(make_project("duckdb"))


@pytest.fixture(scope="module")
def server(shop):
    with Server(shop) as running:
        yield running


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for a whole file, since each costs a process. It notes its requests and its faults."""
    tab = browser.new_page(viewport={"width": 1440, "height": 900})
    tab.set_default_timeout(PATIENCE_SECONDS * 1000)
    tab.faults, tab.requests = [], []
    tab.on("pageerror", lambda error: tab.faults.append(str(error)))
    tab.on("request", lambda request: tab.requests.append(request.url))
    return tab


@pytest.fixture
def page(tab):
    tab.faults.clear()
    tab.requests.clear()
    yield tab
    assert not tab.faults
