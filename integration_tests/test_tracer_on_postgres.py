from contextlib import closing

import psycopg2

from tests.tracing.casebook import all_cases, trace
from tests.tracing.oracle import Oracle, can_run, faults_in


def test_our_cases_agree_with_postgres(postgres_server):
    with closing(
        psycopg2.connect(host="127.0.0.1", port=postgres_server.port, user="postgres")
    ) as connection:
        # Nothing is committed, so the server is left as it was.
        cursor = connection.cursor()

        def execute(sql):
            cursor.execute(sql)
            return (
                ([column.name for column in cursor.description], cursor.fetchall())
                if cursor.description
                else None
            )

        execute("create type pair as (p int, q int); create type item as (sku int, qty int)")
        oracle = Oracle(execute, "postgres")
        traced = [(case, trace(case.sql, "postgres")) for case in all_cases() if case.dialect == "postgres"]
        faults = {
            case.title: faults_in(case, found, oracle) for case, found in traced if can_run(case, found)
        }

    assert len(faults) > 100
    assert {title: found for title, found in faults.items() if found} == {}
