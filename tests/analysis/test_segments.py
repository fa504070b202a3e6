import random

import duckdb
import pytest
from sqlglot import exp

from dbt_provenance.analysis.segments import (
    Cell,
    Segment,
    best_of_counts,
    best_segment,
    candidate_columns,
    tally,
)
from dbt_provenance.warehouses import engine_for
from tests.graph.builders import GraphBuilder

COLUMNS = {"id": "bigint", "Pay Method": "varchar", "store": "integer", "gift": "boolean", "note": "varchar"}


class Payments:
    engine = engine_for("duckdb")

    def __init__(self):
        self.connection = duckdb.connect()
        self.connection.execute(
            """create table payments as select i as id, ['card', 'it''s', null][1 + i % 3] as "Pay Method",
            i % 7 as store, i % 5 = 0 as gift, case when i > 15000 then 'n' || i end as note
            from range(20000) as t(i)"""
        )

    def query(self, sql):
        cursor = self.connection.execute(sql)
        return [
            dict(zip([one[0] for one in cursor.description], row, strict=True)) for row in cursor.fetchall()
        ]


@pytest.fixture(scope="module")
def payments():
    return Payments()


@pytest.mark.parametrize(
    ("affected", "expected"),
    [
        ("id % 3 = 1 and id % 11 = 0", "Pay Method = 'it''s'"),
        ("id % 3 = 2", "Pay Method is null"),
        ("store in (2, 5)", "store is 2 or 5"),
        ("gift or id % 997 = 0", "gift = TRUE"),
        ("id % 11 = 0", "None"),
        ("id = 15001", "None"),
        ("id < 0", "None"),
        ("id >= 0", "None"),
    ],
)
def test_the_segment_and_the_rows_that_it_selects(payments, affected, expected):
    measures = [exp.condition(f"case when {affected} then 1 else 0 end"), exp.convert(1)]
    found = best_of_counts(tally(payments, exp.table_("payments"), measures, COLUMNS))
    assert str(found) == expected
    if found:
        inside = payments.engine.sql(found.condition(payments.engine))
        [row] = payments.query(
            f"select avg(coalesce({inside}, false)::int) as share from payments where {affected}"
        )
        assert row["share"] == pytest.approx(found.share)


def test_rows_picked_by_chance_have_no_segment():
    chance, found = random.Random(1), 0
    for _ in range(300):
        share, cells = chance.choice([0.003, 0.02, 0.3]), {}
        changed = [chance.random() < share for _ in range(400)]
        for size in (2, 3, 8, 40):
            values = chance.choices(range(size), [1 / (1 + n) for n in range(size)], k=400)
            cells[size] = {
                one: Cell.of_counts(
                    sum(c for c, v in zip(changed, values, strict=True) if v == one), values.count(one)
                )
                for one in set(values)
            }
        found += best_segment(cells) is not None
    assert found <= 3


def test_of_two_columns_that_pick_the_same_rows_the_coarser_is_named():
    bad, good = Cell.of_counts(50, 50), Cell.of_counts(0, 200)
    cells = {"city": {"a": bad, "b": bad, "c": good}, "country": {"x": Cell.of_counts(100, 100), "y": good}}
    assert best_segment(cells) == Segment("country", ("x",))


def test_of_columns_that_pick_much_the_same_rows_that_with_one_name_for_them_is_named():
    exact, nearly = Cell.of_counts(50, 50), Cell.of_counts(100, 104)
    cells = {
        "city": {"a": exact, "b": exact, "c": Cell.of_counts(0, 904)},
        "plan_id": {7: Cell.of_counts(100, 103), 8: Cell.of_counts(0, 901)},
        "plan": {"basic": nearly, "pro": Cell.of_counts(0, 900)},
    }
    assert best_segment(cells) == Segment("plan", ("basic",))


def test_no_personal_column_is_a_candidate_under_any_name():
    builder = GraphBuilder().source(
        "raw", "plan", "gender", "band", "api_token", docs={"band": {"tags": ("pii",)}}
    )
    builder.add("m", {"plan": "raw.plan", "g": "raw.gender", "b": "upper:raw.band", "t": "raw.api_token"})
    builder.schemas["m"] |= {"at": "timestamp", "ratio": "double", "list": "integer[]", "span": "interval"}
    assert list(candidate_columns(builder.build(), "m")) == ["plan"]
