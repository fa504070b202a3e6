import pytest


@pytest.fixture(scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.slow)])
def warehouse_name(request):
    return request.param
