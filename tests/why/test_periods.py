"""Models that go by the month or the week, and sources that get a monthly batch."""

from datetime import datetime, timedelta, timezone

import pytest

from benchmarks.why.faults import Fault
from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Fact, World, add_model
from dbt_provenance.analysis.detection import detect
from dbt_provenance.analysis.detection.periods import _NAMES, _begun
from dbt_provenance.analysis.drift.origins import Origins
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place

THIS_MONTH = "loaded_at >= (select date_trunc('month', max(loaded_at)) from {orders})"
MODELS = {
    "budget": "select unnest([date '2024-12-01', date '2025-01-01']) as month, "
    "max(cost) as amount from {lookup}",
    "lines": "select id, lookup_id, amount, loaded_at from {orders}",
    "to_date": f"select lookup_id, sum(amount) as amount from {{orders}} where {THIS_MONTH} group by 1",
    "latest": f"select id, amount from {{orders}} where {THIS_MONTH}",
    "flagged": f"select id, case when {THIS_MONTH} then amount end as amount from {{orders}}",
    "budgeted": "select o.id, b.amount from {orders} as o left join {budget} as b "
    "on b.month = date_trunc('month', o.loaded_at)",
    "converted": "select o.id, o.amount * b.amount as amount from {orders} as o left join {budget} as b "
    "on b.month = date_trunc('month', o.loaded_at) where year(o.loaded_at) > 2020",
}
BATCH = "select loaded.* replace (id + 100000 * n as id) from loaded, range(6) as times (n)"


@pytest.fixture(scope="module")
def january():
    """Its next load is that of 1 February."""
    orders = Fact("orders", "lookup", 250, 0, 1, 0, {"channel": {"web": 2, "app": 1}}, "100 + 50 * {u}", 0)
    world = World(6, [orders], {"lookup": 24})
    for name, sql in MODELS.items():
        add_model(world, name, "table", sql)
    simulation = Simulation(world)
    simulation.day = 10
    while simulation.day < 21:
        simulation.load()
        simulation.run()
    return simulation


@pytest.fixture
def project(january):
    yield january.branch()
    january.database.rollback()


def next_day(project, load="select * from loaded"):
    project.load(Fault("", "orders", load))
    project.run()


def warned(project, edits=()):
    graph, histories = project.graph(), project.past().measurements
    inputs = {name: model.parents for name, model in project.world.models.items()}
    found = detect(histories, false_alarms=0.02, inputs=inputs).anomalies
    return {one.origin for one in Origins(graph, histories, inputs, edits).trace(found)}


def why(project, name):
    return explain(project.graph(), project.past(), Place(name, "amount"), project)


def test_only_the_budget_that_lacks_the_new_month_is_warned_of(project):
    next_day(project)
    assert warned(project) == {"budgeted", "converted"}
    assert why(project, "budgeted").status != "healthy"
    for _ in range(4):
        next_day(project)
    assert not any("month begins" in one for one in why(project, "converted").notes)


@pytest.mark.parametrize("name", ["to_date", "latest", "flagged"])
def test_a_model_that_begins_again_gets_one_note(project, name):
    next_day(project)
    answer = why(project, name)
    assert (answer.status, len(answer.notes)) == ("healthy", 1)
    assert answer.notes[0].endswith("as may happen when a month begins.")


def test_an_edit_on_that_day_is_still_told(project):
    project.edit("latest", "where", "where id % 2 = 0 and")
    next_day(project)
    assert "latest" in warned(project, {Place("latest")})
    assert [one.node for one in why(project, "latest").causes] == ["latest"]


def test_a_fault_in_the_source_on_that_day_is_still_found(project):
    next_day(project, "select * replace (if(id % 2 = 0, null, amount) as amount) from loaded")
    assert "orders" in warned(project)
    assert [(one.node, one.kind) for one in why(project, "to_date").causes] == [("orders", "nulls")]


def test_a_monthly_batch_is_no_cause(project):
    next_day(project, BATCH)
    answer = explain(project.graph(), project.past(), Place("lines", "amount"))
    assert not warned(project) & {"orders", "lines"}
    assert not answer.causes
    assert "orders got" in answer.notes[0]
    assert answer.notes[0].endswith("as may happen when a month begins.")


@pytest.mark.parametrize("amount", ["amount * 100", "if(id % 2 = 0, null, amount)"])
def test_a_gross_fault_in_a_monthly_batch_is_warned_of(project, amount):
    next_day(project, f"select * replace ({amount} as amount) from ({BATCH})")
    assert "orders" in warned(project)


def test_a_batch_of_copies_is_a_cause(project):
    next_day(project, "select loaded.* from loaded, range(6)")
    assert "orders" in warned(project)
    assert [(one.node, one.kind) for one in why(project, "lines").causes] == [("orders", "duplicates")]


def test_a_batch_later_in_the_month_is_a_cause(project):
    for _ in range(4):
        next_day(project)
    next_day(project, BATCH)
    assert "orders" in warned(project)
    assert why(project, "lines").causes[0].node == "orders"


@pytest.mark.parametrize(
    ("at", "wait", "periods"),
    [
        ("2026-04-01 04:00", 24, ["month"]),
        ("2026-04-04 04:00", 24, ["month"]),
        ("2026-04-05 04:00", 24, ["week"]),
        ("2026-04-09 04:00", 24, []),
        ("2026-04-09 04:00", 24 * 7, ["month"]),
        ("2026-04-30 04:00", 24, []),
        ("2026-04-30 15:00", 1, ["month"]),
        ("2026-04-01 04:00", 0.05, []),
    ],
)
def test_the_periods_that_began_between_two_runs(at, wait, periods):
    after = datetime.fromisoformat(at).replace(tzinfo=timezone.utc)
    assert list(_begun(after - timedelta(hours=wait), after)) == periods


@pytest.mark.parametrize(
    ("sql", "periods"),
    [
        ("timestamp_trunc(at, QUARTER)", ["month"]),
        ("toStartOfWeek(at)", ["week"]),
        ("to_char(at, 'YYYY-MM')", ["month"]),
        ("strftime(at, '%Y-%m')", ["month"]),
        ("to_date(at, 'YYYY-MM-DD')", []),
        ("strptime(at, '%Y-%m-%d')", []),
        ("dayofweek(at) = day_of_week or is_weekend", []),
    ],
)
def test_the_periods_that_sql_names(sql, periods):
    assert [period for period, names in _NAMES.items() if names.search(sql)] == periods
