import pytest

from integration_tests.harness.session import session_of


@pytest.fixture(scope="module")
def session(make_project, warehouse_name):
    with session_of(make_project(warehouse_name), may_create=True) as session:
        yield session
