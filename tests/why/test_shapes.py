import pytest

from dbt_provenance.analysis.why.shapes import Use, shape_of


@pytest.mark.parametrize(
    ("sql", "use"),
    [
        ("select * from s.a join s.b using (id)", Use(leads=False)),
        ("select * from s.a left join s.b using (id)", Use(optional=True, leads=False)),
        ("select * from s.b right join s.a using (id)", Use(optional=True)),
        ("select * from s.a full join s.b using (id)", Use(leads=False)),
        ("select * from s.a left join s.b using (id) join s.b as again using (id)", Use(leads=False)),
        (
            "with c as (select id, count(*) from s.b group by 1) select * from s.a left join c using (id)",
            Use(True, True, frozenset({"GROUP_BY"}), leads=False),
        ),
        ("select id from s.a union all select id from s.b", Use(collapsed=True)),
        ("select id from s.a where id in (select id from s.b)", Use(collapsed=True, leads=False)),
        ("select id, sum(x) over () from s.b", Use()),
    ],
)
def test_how_a_table_is_used(sql, use):
    assert shape_of(sql, "duckdb").uses["s.b"] == use


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("def model(dbt, session): (", "duckdb"),
        ("select 1", "unheard_of"),
        pytest.param(f"select {'(' * 50_000}1{')' * 50_000}", "duckdb", id="too deep"),
    ],
)
def test_what_cannot_be_read_has_no_shape(sql, dialect):
    assert shape_of(sql, dialect) is None
