"""Statements that are very long, wide or deep."""

import cProfile
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dbt_provenance import trace_sql
from dbt_provenance.tracing.ctes import MAX_ROUNDS
from dbt_provenance.tracing.parsing import MAX_CHARACTERS, MAX_DEPTH
from tests.tracing.casebook import trace

DEEPEST = MAX_DEPTH - 1


def inputs_of(lineage):
    assert lineage.status == "resolved", lineage.reason
    return [{source.column for source in column.inputs} for column in lineage.columns]


def chain(first, step, length, last):
    steps = (f"c{n + 1} as ({step.replace('@', f'c{n}')})" for n in range(length))
    return f"with c0 as ({first}), {', '.join(steps)} select {last} from c{length}"


def test_a_chain_of_500_ctes():
    lineage = trace(chain("select * from t", "select a + b as a, b, c from @ where c > 0", 500, "a, b"))
    assert inputs_of(lineage) == [{"a", "b"}, {"b"}]
    assert [source.column for source in lineage.rows] == ["c"]


def test_a_union_of_1000_branches():
    tables = {f"t{n}": {f"c{n}": "int"} for n in range(1000)}
    lineage = trace_sql(" union all ".join(f"select * from {table}" for table in tables), "duckdb", tables)
    assert inputs_of(lineage) == [{f"c{n}" for n in range(1000)}]


@pytest.mark.parametrize("join", ["join t@ using (k)", "natural join t@", "join t@ on c@ = c0"])
def test_a_chain_of_joins_takes_steps_in_proportion_to_its_length(join):
    def steps(length):
        tables = {f"t{n}": dict.fromkeys(["k", f"c{n}", f"d{n}"], "int") for n in range(length)}
        joins = " ".join(join.replace("@", str(n)) for n in range(1, length))
        with cProfile.Profile() as profile:
            lineage = trace_sql(f"select d0 + d{length - 1} as w from t0 {joins}", "postgres", tables)
        assert inputs_of(lineage) == [{"d0", f"d{length - 1}"}]
        return sum(entry.callcount for entry in profile.getstats())

    assert steps(400) < 5 * steps(100)


def test_2000_columns_and_a_sum_of_them_all():
    names = [f"c{n}" for n in range(2000)]
    lineage = trace_sql(
        f"select *, {' + '.join(names)} as total from t", "duckdb", {"t": dict.fromkeys(names, "int")}
    )
    assert inputs_of(lineage) == [*({name} for name in names), set(names)]


@pytest.mark.parametrize(
    ("first", "step", "last", "expected"),
    [
        ("select * from t", "select l.a + r.b as a, l.b from @ l join @ r on l.b = r.b", "a", {"a", "b"}),
        ("select {'p': a, 'q': b} as s from t", "select s from @ union all select s from @", "s.p", {"a"}),
        ("select a as s from t", "select {'p': s, 'q': s} as s from @", "s.p.q", {"a"}),
    ],
)
def test_diamonds_with_more_paths_than_could_be_walked(first, step, last, expected):
    assert inputs_of(trace(chain(first, step, 100, last))) == [expected]


@pytest.mark.parametrize(
    "sql",
    [
        "select * from (" * DEEPEST + "select a from t" + ")" * DEEPEST,
        "select " + "coalesce(" * DEEPEST + "a" + ", 0)" * DEEPEST + " as w from t",
        "select " + "case when true then 0 else " * DEEPEST + "a" + " end" * DEEPEST + " as w from t",
        "select a" + "::int" * 2000 + " as w from t",
    ],
    ids=["subqueries", "calls", "cases", "casts"],
)
def test_deep_nesting_on_several_threads_leaves_the_recursion_limit_alone(sql):
    limit = sys.getrecursionlimit()
    with ThreadPoolExecutor(2) as pool:
        assert [inputs_of(lineage) for lineage in pool.map(trace, [sql, sql])] == [[{"a"}]] * 2
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("select " + "(" * 20_000 + "a" + ")" * 20_000 + " from t", "deeper than the limit of 200"),
        ("select " + "not " * 20_000 + "a from t", "deeper than the limit of 200"),
        ("select a from t" + " " * MAX_CHARACTERS, "longer than the limit of 5,000,000"),
        ("select 1 from t" + " join u" * 40, "limit of steps"),
    ],
    ids=["parentheses", "prefixes", "length", "backtracking"],
)
def test_past_a_limit_the_statement_is_declined(sql, reason):
    lineage = trace(sql)
    assert (lineage.status, lineage.columns) == ("unresolved", ())
    assert reason in lineage.reason


def test_recursion_that_does_not_settle_is_unresolved():
    names = [f"c{n}" for n in range(MAX_ROUNDS + 2)]
    rotated = ", ".join([*names[1:], names[0]])
    sql = f"with recursive r as (select * from t union all select {rotated} from r) select c0 from r"
    lineage = trace_sql(sql, "duckdb", {"t": dict.fromkeys(names, "int")})
    assert lineage.status == "unresolved"
    assert "more than 200 columns" in lineage.reason
