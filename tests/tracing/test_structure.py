"""Join keys, optional sides, grain and predicates."""

import pytest

from dbt_provenance.tracing.structure import BaseColumns, Use
from dbt_provenance.tracing.trace import describe_sql
from tests.tracing.casebook import all_cases, tables_for, trace


def describe(sql, dialect="duckdb"):
    return describe_sql(sql, dialect, tables_for(dialect), default_database="db", default_schema="raw")


def names(origins):
    return " ".join(sorted(f"{table[-1]}.{column}" for table, column in origins.columns))


@pytest.mark.parametrize(
    ("sql", "use"),
    [
        ("select * from t join u using (k)", Use(leads=False)),
        ("select * from t, u", Use(leads=False)),
        ("select * from t left join u using (k)", Use(optional=True, leads=False)),
        ("select * from u right join t using (k)", Use(optional=True)),
        ("select * from t full join u using (k)", Use(leads=False)),
        ("select * from t left join u using (k) join u as again using (k)", Use(leads=False)),
        (
            "with c as (select k, count(*) from u group by 1) select * from t left join c using (k)",
            Use(True, True, frozenset({"GROUP_BY"}), leads=False),
        ),
        ("select k from t union all select k from u", Use(collapsed=True)),
        ("select k from t where k in (select k from u)", Use(collapsed=True, leads=False)),
        ("select k, sum(x) over () from u", Use()),
        ("select sum(x) from u", Use(collapsed=True)),
        ("from (select *, row_number() over (partition by k) as n from u) where n = 1", Use(collapsed=True)),
    ],
)
def test_how_a_table_is_used(sql, use):
    assert describe(sql).uses["db.raw.u"] == use


def test_joins_have_their_kind_text_and_keys():
    structure = describe(
        """with people as (select lower(x) as email, k as id from u)
        select 1 from t left join people p on p.email = t.a and t.b + 1 = p.id anti join v using (k), n"""
    )
    found = [
        (
            join.kind,
            join.sql.lower(),
            [(names(key.left), names(key.right), key.is_alone) for key in join.keys],
        )
        for join in structure.joins
    ]
    assert found == [
        (
            "left",
            "left join people as p on p.email = t.a and t.b + 1 = p.id",
            [("u.x", "t.a", False), ("", "u.k", False)],
        ),
        ("anti", "anti join v using (k)", [("t.k", "v.k", True)]),
        ("cross", "cross join n", []),
    ]
    assert structure.joins[0].keys[0].left.normalizations == {"lower"}


def test_filters_and_subqueries_equate_columns_too():
    structure = describe("select a from t where b in (select x from u) and exists (from v where v.z = t.c)")
    assert [(names(each.left), names(each.right)) for each in structure.equalities] == [
        ("t.b", "u.x"),
        ("v.z", "t.c"),
    ]


def test_the_columns_whose_value_an_output_keeps():
    origins = describe(
        """select coalesce(cast(a as int), b, 0) as kept, a as mixed, null as empty from t
        union all select upper(trim(x)), y + 1, k from u"""
    ).origins
    t, u = "db.raw.t", "db.raw.u"
    assert origins == {
        "kept": BaseColumns({(t, "a"), (t, "b"), (u, "x")}, False, {"integer", "upper"}),
        "mixed": BaseColumns({(t, "a")}, is_computed=True),
        "empty": BaseColumns({(u, "k")}),
    }


def test_predicates_are_in_the_names_of_their_table():
    structure = describe(
        """with fees as (select k, x as kind, y * 2 as twice from u)
        select 1 from t join fees f on f.k = t.k and f.kind = 'fee' join t as again on again.a = t.b
        where (t.a > 0 or t.b > 0) and twice > 1"""
    )
    assert structure.predicates == {"db.raw.u": ("x = 'fee'",), "db.raw.t": ("a > 0 OR b > 0",)}


TOTALS = (
    "with s as (select k, sum(x) as x from u group by k), m as (select k, max(y) as y from u group by k) "
)


@pytest.mark.parametrize(
    ("sql", "grain", "table"),
    [
        ("select a, b as w, sum(c) from t group by 2, a having sum(c) > 0 limit 5", ("a", "w"), None),
        ("select a, sum(c) from t group by a, b", None, None),
        ("select a, sum(c) from t group by rollup (a)", None, None),
        ("select a, unnest(list(c)) from t group by a", None, None),
        ("select count(*) from t", (), None),
        ("select distinct a, b from t", ("a", "b"), None),
        ("select distinct on (a) a, b from t", ("a",), None),
        ("select a from t union select x from u", ("a",), None),
        ("select a from t union all select x from u", None, None),
        ("select * from t qualify row_number() over (partition by k order by a) = 1", ("k",), None),
        ("select * from t qualify rank() over (partition by k order by a) = 1", None, "db.raw.t"),
        ("from (select k, row_number() over (partition by k) as n from t) where n = 1", ("k",), None),
        ("select a from t where b > 0", None, "db.raw.t"),
        ("select a from t join u using (k)", None, None),
        ("select id from n, unnest(nums)", None, None),
        (TOTALS + "select a, x from t left join s on s.k = t.k", None, "db.raw.t"),
        (TOTALS + "select a, x from t left join s on s.x = t.k", None, None),
        (TOTALS + "select s.k, y from s join m on s.k = m.k", ("k",), None),
        (TOTALS + "select s.k, y from s join m on s.k = m.y", None, None),
    ],
)
def test_grain(sql, grain, table):
    structure = describe(sql)
    assert (structure.grain, structure.grain_table) == (grain, table)


@pytest.mark.parametrize(("sql", "dialect"), [("def model(dbt): (", "duckdb"), ("select 1", "unheard_of")])
def test_what_cannot_be_read_has_no_structure(sql, dialect):
    assert describe_sql(sql, dialect) is None


def test_every_case_that_is_traced_is_described():
    traced = [case for case in all_cases() if trace(case.sql, case.dialect).columns]
    assert [str(case) for case in traced if describe(case.sql, case.dialect) is None] == []
