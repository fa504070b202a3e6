from datetime import datetime, timezone

import pytest

from dbt_provenance.exchange.ingest.log_formats import LogColumns
from tests.ingest.bench import Taken
from tests.ingest.events import as_lines

INSERT = "insert into archive select id, email from orders"
UNDONE = "insert into archive (key) select total from mart.sales"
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
        (f"begin; {INSERT}; savepoint a; {UNDONE}; rollback to savepoint a; commit", INSERTED),
        (f'begin; {INSERT}; SAVEPOINT A; {UNDONE}; savepoint b; rollback work to "a"; commit', INSERTED),
        (f"begin; savepoint a; {INSERT}; savepoint a; {UNDONE}; rollback to a; commit", INSERTED),
        (f"begin; savepoint a; {INSERT}; savepoint a; release a; rollback to a; commit", set()),
        (f"begin; savepoint a; {UNDONE}; rollback to a; {UNDONE}; rollback to a; {INSERT}; end", INSERTED),
        (f"begin; {INSERT}; savepoint a; rollback to a; rollback", set()),
        (f"begin; {INSERT}; commit and chain; {UNDONE}; rollback and chain; {UNDONE}; rollback", INSERTED),
        (f"begin; savepoint a; set search_path to mart; rollback to a; {INSERT}; commit", INSERTED),
        (
            "begin; create temp table t as select id k, email from orders; savepoint a;"
            "insert into t select total, null from mart.sales; rollback to a;"
            "insert into archive select * from t; commit",
            INSERTED,
        ),
        (f"create function f() returns void as $$ select 1; {INSERT}; $$ language sql", set()),
        ("insert into archive values (1, 'a'); vacuum; grant select on archive to bob", set()),
        (
            "set search_path to mart; create view v as select a from t",
            {"db.mart.t > db.mart.v", "db.mart.t.a > db.mart.v.a"},
        ),
        (
            "create temp table t as select 1 k, email from orders; truncate t;"
            "insert into t select total, null from mart.sales; insert into archive select * from t",
            {"db.mart.sales > archive", "db.mart.sales.total > archive.key"},
        ),
        (
            "create temp table t as select total from mart.sales; drop table if exists u, t;"
            "insert into archive (key) select a from t",
            {"t > archive", "t.a > archive.key"},
        ),
        (
            "create table t (selected int); insert into t select id from orders",
            {"orders > t", "orders.id > t.selected"},
        ),
        (
            "alter table archive rename to old",
            {"archive > old", "archive.key > old.key", "archive.mail > old.mail"},
        ),
        (f"\\set ON_ERROR_STOP on\n\\timing\n{INSERT}", INSERTED),
        (f"prepare p as insert into archive values ($1,$2); {INSERT}", INSERTED),
        (f"/* a /* nested; */ {UNDONE}; */ {INSERT}", INSERTED),
        (
            "create temp table t (like orders); insert into t table orders;"
            "insert into archive select id, email from t",
            INSERTED,
        ),
        ("select id, email into temp t from orders; insert into archive select * from t", INSERTED),
        (
            "create temp table t as select total from mart.sales; delete from t;"
            "insert into archive (key) select total from t",
            set(),
        ),
        (
            "alter table if exists mart.sales rename to old",
            {"db.mart.sales > db.mart.old", "db.mart.sales.total > db.mart.old.total"},
        ),
        (
            "create temp table t (primary key (a), a int check (a > 0) no inherit, b text) on commit drop;"
            "insert into t select id, email from orders; insert into archive select * from t",
            INSERTED,
        ),
        (
            "alter table only mart.sales rename to old",
            {"db.mart.sales > db.mart.old", "db.mart.sales.total > db.mart.old.total"},
        ),
        (
            "create temp table t as select id, email from orders; alter table t rename to u;"
            "insert into archive select * from u",
            INSERTED,
        ),
        (
            "begin; create temp table t on commit drop as select id, email from orders;"
            "insert into archive select * from t; commit",
            INSERTED,
        ),
        (
            "create materialized view t as select id from orders WITH NO DATA",
            {"orders > t", "orders.id > t.id"},
        ),
        (
            "create view t as select id from orders with local check option",
            {"orders > t", "orders.id > t.id"},
        ),
        (f"create table if not exists archive (mail text, key int); {INSERT}", INSERTED),
        (f"create table if not exists archive as select total from mart.sales; {INSERT}", INSERTED),
        (f"create table if not exists archive (key int); {INSERT}", INSERTED),
        ("create table if not exists archive as select id as key, email as mail from orders", INSERTED),
        (
            "drop table public.archive; create table if not exists archive as select id from orders",
            {"orders > archive", "orders.id > archive.id"},
        ),
        ("create table if not exists t as select id from orders", {"orders > t", "orders.id > t.id"}),
        (
            f"create table archive (old int, key int, mail text); alter table archive drop old; {INSERT}",
            INSERTED,
        ),
        (
            f"create table archive (old int, mail text); alter table archive rename old to key; {INSERT}",
            INSERTED,
        ),
        (f"create table archive (key int); alter table archive add column mail text; {INSERT}", INSERTED),
        (
            "create table t (a int); alter table t owner to ann; insert into t select id from orders",
            {"orders > t", "orders.id > t.a"},
        ),
        ("create table m__dbt_tmp as select id from orders", set()),
        (f'/* {{"app": "dbt", "node_id": "model.shop.m"}} */ {INSERT}', set()),
    ],
)
def test_edges_of_a_sql_file(sql, edges):
    taken = Taken(sql, "sql")
    assert (taken.edges, taken.refusals) == (edges, [])


@pytest.mark.parametrize(
    ("before", "dialect", "schema"),
    [
        ("set search_path = MART", "postgres", "db.mart"),
        ('set search_path to "$user", "My-Mart"', "postgres", "db.My-Mart"),
        ("select set_config('search_path', 'mart', false)", "postgres", "db.mart"),
        ("set schema 'mart'", "postgres", "db.mart"),
        ("begin; set search_path to mart; commit", "postgres", "db.mart"),
        ("begin; set local search_path to mart", "postgres", "db.mart"),
        ("begin; set local search_path to mart; commit", "postgres", "db.public"),
        ("begin; set search_path to mart; rollback", "postgres", "db.public"),
        ("set search_path to mart; set search_path to default", "postgres", "db.public"),
        ("set search_path to mart; reset search_path", "postgres", "db.public"),
        ("set search_path to mart; discard all", "postgres", "db.public"),
        ("use mart", "duckdb", "db.mart"),
        ("use lake.mart", "duckdb", "lake.mart"),
        ("use database lake; use schema mart; use warehouse big", "snowflake", "LAKE.MART"),
    ],
)
def test_a_bare_name_is_where_the_session_says(before, dialect, schema):
    taken = Taken(f"{before}; create table t as select id from db.public.orders", "sql", dialect=dialect)
    [written] = taken.column("report_datasets", "dataset_fqn")
    assert written.rpartition(".")[0] == schema


KEYED = {"orders > archive", "orders.id > archive.key"}
FROM_T = "insert into archive (key) select id from t"
SALES_AS_ORDERS = "create temp table orders as select total id from mart.sales"
FROM_ORDERS = "insert into archive (key) select id from orders"


@pytest.mark.parametrize(
    "sql",
    [
        f"{SALES_AS_ORDERS}; insert into archive (key) select id from public.orders",
        f"{SALES_AS_ORDERS}; discard all; {FROM_ORDERS}",
        f"{SALES_AS_ORDERS}; discard temp; {FROM_ORDERS}",
        "begin; create temp table orders on commit drop as select total id from mart.sales; end;"
        + FROM_ORDERS,
        f"create temp table orders as select id from orders; {FROM_ORDERS}",
        f"create temp table archive (like archive); {FROM_ORDERS};"
        "insert into public.archive (key) select archive.key from (select 1) one, archive",
        "create temp table t as select id from orders; insert into archive (key) select id from pg_temp.t",
        f"create temp table t as select id from orders; drop table public.t; {FROM_T}",
        f"set search_path to mart; select id into temp t from public.orders; reset search_path; {FROM_T}",
        f"set search_path to mart, public; create temp table t as select id from orders; {FROM_T}",
        f"create temp table t as select total id from mart.sales; with t as (table orders) {FROM_T}",
        f"create temp table t as select id k, 0 id from orders; update t set id = k; {FROM_T}",
        f"create temp table t as select id k from orders; alter table t rename column k to id; {FROM_T}",
        f"select id into temp t from orders union all select 1; {FROM_T}",
    ],
)
def test_a_temporary_table_is_told_from_its_namesakes(sql):
    taken = Taken(sql, "sql")
    assert (taken.edges, taken.refusals) == (KEYED, [])


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "with x as (delete from orders returning id) insert into archive (key) table x"),
        ("postgres", "with x as (insert into archive (key) select id from orders returning key) table x"),
        ("postgres", f"with t as (select id from orders), x as ({FROM_T}) select 1"),
        ("postgres", f"begin; {UNDONE}; begin; rollback; {FROM_ORDERS}"),
        ("postgres", f"explain {UNDONE}; explain analyze {FROM_ORDERS}"),
        ("redshift", "select id into #t from orders; insert into archive (key) select id from #t"),
        (
            "redshift",
            "create table #t as select total id from mart.sales; truncate #t;"
            "insert into #t select id from orders; insert into archive (key) select id from #t",
        ),
        ("bigquery", f"begin {FROM_ORDERS}; end"),
        ("bigquery", f"if true then {FROM_ORDERS}; end if"),
        (
            "bigquery",
            "create temp table t as select id from orders; insert archive (key) select id from _SESSION.t",
        ),
        ("databricks", "replace table archive as select id as key from orders"),
        ("databricks", "create table archive using delta select id as key from orders"),
    ],
)
def test_a_write_is_found_however_it_is_written(dialect, sql):
    taken = Taken(sql, "sql", dialect=dialect)
    assert (taken.edges, taken.refusals) == (KEYED, [])


def test_a_temporary_table_hides_its_full_name_where_it_is_in_a_usual_schema():
    sql = """create volatile table t as select id from orders;
        create or replace temp table t as select id from t;
        insert into archive (key) select id from public.t"""
    edges = Taken(f"use db.public; {sql}", "sql", dialect="snowflake").edges
    assert {edge.lower().replace("db.public.", "") for edge in edges} == KEYED


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("bigquery", "create table mart.old copy mart.sales"),
        ("databricks", "alter table mart.sales rename to mart.old"),
    ],
)
def test_a_copied_or_moved_table_comes_from_the_first(dialect, sql):
    assert "db.mart.sales.total > db.mart.old.total" in Taken(sql, "sql", dialect=dialect).edges


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "insert into archive select * from unknown_function()"),
        ("snowflake", "alter table archive swap with orders"),
        ("redshift", "alter table archive append from orders"),
    ],
)
def test_a_write_whose_tables_cannot_be_found_is_refused(dialect, sql):
    taken = Taken(f"insert into gone values (1); {sql}", "sql", dialect=dialect)
    assert (taken.edges, len(taken.refusals)) == (set(), 1)


def test_a_name_is_sought_along_the_search_path():
    sql = f"""set search_path to mart, public;
        {INSERT};
        create table orders as select total from sales;
        insert into archive (key) select total from orders;
        insert into archive (key) select id from gone;
        select * from pg_class"""
    taken = Taken(sql, "sql")
    assert taken.edges == INSERTED | {
        "db.mart.sales > db.mart.orders",
        "db.mart.sales.total > db.mart.orders.total",
        "db.mart.orders > archive",
        "db.mart.orders.total > archive.key",
    }
    assert taken.refusals == ["line 5: no schema on the search path has the table gone"]


def test_sql_that_cannot_be_parsed_is_refused_with_its_line():
    taken = Taken(f"select 1;\n\nselect from where 'secret';\n{INSERT}", "sql")
    assert taken.edges == INSERTED
    assert taken.refusals[0].startswith("line 3: cannot parse")
    assert "secret" not in taken.refusals[0]


@pytest.mark.parametrize("severity", ["ERROR", "FATAL"])
def test_a_statement_that_failed_gives_nothing(severity):
    failure = logged(INSERT, error_severity=severity, message="permission denied", statement=INSERT)
    assert Taken(as_lines(logged(INSERT), logged("select 1", "b"), failure)).rows == {}
    assert Taken(as_lines(logged(INSERT), failure | {"session_id": "b"})).edges == INSERTED


@pytest.mark.parametrize(("after", "edges"), [(["rollback to a", "commit"], INSERTED), (["commit"], set())])
def test_a_savepoint_saves_what_came_before_a_failure(after, edges):
    failure = logged(UNDONE, error_severity="ERROR", message="permission denied", statement=UNDONE)
    before = map(logged, ["begin", INSERT, "savepoint a", UNDONE])
    assert Taken(as_lines(*before, failure, *map(logged, after))).edges == edges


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


def test_a_named_query_column_may_hold_a_space():
    text = f'time,The SQL\n2025-03-01,"{INSERT}"\n'
    assert Taken(text, "csv", columns=LogColumns(query="The SQL")).edges == INSERTED


def test_any_csv_of_time_user_and_query():
    text = f'Log\nWhen;User Name;Query\r\n2025-03-01T06:00:00Z;ann;"{INSERT}"\r\n\r\nnoon;ann;select 1\r\n'
    taken = Taken(text, "csv", columns=LogColumns(time="when"))
    assert (taken.edges, taken.column("dataset_reads", "reader")) == (INSERTED, ["ann"])
    assert taken.refusals[0].startswith("line 5: When must be a time")
    assert Taken(text, "csv").refusals == [
        "line 2: no column is named time. Name the right one with --time-column"
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "copy (select email from orders) to stdout with (format csv)",
        "declare c no scroll cursor with hold for select email from orders",
        "select email from orders where email in ($1,$2)",
    ],
)
def test_a_query_inside_another_statement_is_a_read(sql):
    taken = Taken(as_lines(logged(sql)))
    assert (taken.column("dataset_reads", "column_names"), taken.refusals) == ([("email",)], [])


def test_a_long_script_keeps_its_lines_and_a_quote_that_is_not_closed_is_refused():
    filler = f"comment on table orders is '{'x;' * 30_000}';\n" * 3 + f"select '{';' * 250_000}';\n"
    taken = Taken(f"{filler}select from where;\n{INSERT};\n\ncomment on table orders is 'a;\n{UNDONE}", "sql")
    assert taken.edges == INSERTED
    assert [refusal[:20] for refusal in taken.refusals] == ["line 5: cannot parse", "line 8: cannot parse"]
    assert taken.refusals[1].endswith("is not closed")


@pytest.mark.parametrize(
    "sql",
    [
        *("copy (", "copy", "use", "set", "delete from", "drop table", "create", "/*", "\\"),
        *(
            "create temp table",
            "alter table t rename to",
            "with x as (insert",
            "select 1 into",
            "drop table #",
        ),
    ],
)
def test_half_a_statement_gives_nothing(sql):
    assert Taken(f"{INSERT}; {sql}", "sql").edges == INSERTED


def test_a_header_may_quote_its_delimiter():
    text = f'"Duration, ms",time,user,query\n12,2025-03-01,ann,"{INSERT}"\n'
    taken = Taken(text, "csv")
    assert (taken.edges, taken.column("dataset_reads", "reader"), taken.refusals) == (INSERTED, ["ann"], [])


def test_a_users_table_may_begin_with_pg():
    sql = """create table pg_orders as select id from orders;
        insert into archive (key) select id from pg_orders;
        select relname from pg_class"""
    taken = Taken(sql, "sql")
    assert {"orders.id > pg_orders.id", "pg_orders.id > archive.key"} <= taken.edges
    assert taken.column("dataset_reads", "dataset_fqn") == ["db.public.orders", "db.public.pg_orders"]
