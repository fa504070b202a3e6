from datetime import datetime, timezone

import pytest

from dbt_provenance.exchange.ingest.log_formats import LogColumns
from tests.ingest.bench import Taken
from tests.ingest.events import as_lines

INSERT = "insert into archive select id, email from orders"
INSERTED = {"orders > archive", "orders.id > archive.key", "orders.email > archive.mail"}


def logged(sql, session="a", **fields):
    record = {
        "timestamp": "2025-03-01 07:00:00.000 CET",
        "user": "ann",
        "dbname": "db",
        "session_id": session,
    }
    return record | {"error_severity": "LOG", "message": f"statement: {sql}"} | fields


@pytest.mark.parametrize(
    ("sql", "edges"),
    [
        (f"-- load; nightly\n{INSERT};", INSERTED),
        (
            "create table t as select id from orders where email = 'a;b'",
            {"orders > t", "orders.id > t.id", "orders.email > t"},
        ),
        (
            "merge into archive a using orders o on a.key = o.id when matched then update set mail = o.email",
            {"orders > archive", "orders.id > archive", "orders.email > archive.mail"},
        ),
        (
            "create temp table t as select id k, email from orders; insert into archive select * from t",
            INSERTED,
        ),
        ("create table t (a int); insert into t select id from orders", {"orders > t", "orders.id > t.a"}),
        (f"begin; {INSERT}; rollback", set()),
        (f"begin; {INSERT}; commit; rollback", INSERTED),
        (f"create function f() returns void as $$ select 1; {INSERT}; $$ language sql", set()),
        ("insert into archive values (1, 'a'); vacuum; grant select on archive to bob", set()),
        (
            "set search_path to mart; create view v as select a from t",
            {"db.mart.t > db.mart.v", "db.mart.t.a > db.mart.v.a"},
        ),
        (
            "alter table archive rename to old",
            {"archive > old", "archive.key > old.key", "archive.mail > old.mail"},
        ),
        ("create table m__dbt_tmp as select id from orders", set()),
        (f'/* {{"app": "dbt", "node_id": "model.shop.m"}} */ {INSERT}', set()),
    ],
)
def test_edges_of_a_sql_file(sql, edges):
    taken = Taken(sql, "sql")
    assert (taken.edges, taken.refusals) == (edges, [])


def test_sql_that_cannot_be_parsed_is_refused_with_its_line():
    taken = Taken(f"select 1;\n\nselect from where 'secret';\n{INSERT}", "sql")
    assert taken.edges == INSERTED
    assert taken.refusals[0].startswith("line 3: cannot parse")
    assert "secret" not in taken.refusals[0]


def test_a_statement_that_failed_gives_nothing():
    failure = logged(INSERT, error_severity="ERROR", message="permission denied", statement=INSERT)
    assert Taken(as_lines(logged(INSERT), logged("select 1", "b"), failure)).rows == {}
    assert Taken(as_lines(logged(INSERT), failure | {"session_id": "b"})).edges == INSERTED


def test_reads_tell_who_when_and_which_columns():
    log = as_lines(
        logged("select email from orders where id = 7"),
        logged("", message="duration: 0.2 ms  execute S_1: select email from orders where id = $1"),
        logged("copy archive to stdout", user="bob"),
        logged("select * from orders", application_name="dbt"),
        logged("select * from pg_class join lineage.runs on true"),
        logged("", message="checkpoint starting"),
    )
    at = datetime(2025, 3, 1, 6, tzinfo=timezone.utc)
    reads = [
        (row["dataset_fqn"], row["reader"], row["read_at"], row["column_names"])
        for row in Taken(log).rows["dataset_reads"]
    ]
    assert reads == [
        ("db.public.orders", "ann", at, ("email", "id")),
        ("db.public.archive", "bob", at, ("key", "mail")),
    ]


def test_no_literal_is_stored():
    sql = (
        "create table t as select 'hunter2', concat(email, 'hunter2'), id from orders where email = 'hunter2'"
    )
    taken = Taken(sql, "sql", dialect="duckdb")
    assert "orders.id > t.id" in taken.edges
    assert "hunter2" not in repr(taken.rows)


def test_any_csv_of_time_user_and_query():
    text = f'Log\nWhen;User Name;Query\r\n2025-03-01T06:00:00Z;ann;"{INSERT}"\r\n\r\nnoon;ann;select 1\r\n'
    taken = Taken(text, "csv", columns=LogColumns(time="when"))
    assert (taken.edges, taken.column("dataset_reads", "reader")) == (INSERTED, ["ann"])
    assert taken.refusals[0].startswith("line 5: When must be a time")
    assert Taken(text, "csv").refusals == [
        "line 2: no column is named time. Name the right one with --time-column"
    ]
