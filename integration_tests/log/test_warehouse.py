"""The connection that commands and the hook share."""

import pytest

from dbt_provenance.errors import WarehouseError
from integration_tests.harness.session import session_of


@pytest.fixture(scope="module")
def connection(session):
    return session.warehouse


def test_a_transaction_is_undone_whole_whatever_came_before(connection):
    connection.execute("create table numbers (number integer)")
    for failure in ("select no_such_column", "select 1 from no_such_table"):
        with pytest.raises(WarehouseError), connection.transaction():
            connection.execute("insert into numbers values (1)")
            with connection.transaction():
                connection.execute("insert into numbers values (2)")
            list(connection.stream("select * from numbers"))
            connection.call_macro("version")
            connection.execute(failure)
        assert connection.query("select * from numbers") == []
    with pytest.raises(KeyboardInterrupt), connection.transaction():
        connection.execute("insert into numbers values (3)")
        raise KeyboardInterrupt
    assert connection.query("select * from numbers") == []


def test_a_stream_outlasts_other_statements(connection):
    rows = connection.stream("select * from generate_series(1, 40000)")
    first = next(rows)
    assert connection.query("select 1 as one") == [{"one": 1}]
    assert (first, sum(1 for _ in rows)) == ((1,), 39999)


def test_a_lock_is_held_until_its_work_is_done(postgres_project):
    def holders():
        return postgres_project.warehouse.value(
            "select count(*) from pg_locks where locktype = 'advisory' "
            "and database = (select oid from pg_database where datname = current_database())"
        )

    with session_of(postgres_project) as session:
        session.warehouse.execute("select 1")
        assert session.warehouse.call_macro("with_lock", name="test", macro=holders) == 1
        with session.unchecked_store.lock("test"):
            assert holders() == 1
        assert holders() == 0


def test_statements_from_macros_are_undone_whole(connection):
    with pytest.raises(WarehouseError):
        connection.call_macro(
            "run_statements", statements=["create table half (n integer)", "select nothing"]
        )
    connection.execute("create table half (n integer)")
