import pytest

from integration_tests.rows.bench import Bench


@pytest.fixture(scope="module")
def bench(make_project, warehouse_name):
    bench = Bench(make_project(warehouse_name).warehouse)
    yield bench
    bench.connection.close()
