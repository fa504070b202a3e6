"""Loads that a young record finds strange, and the 30 days of rows before it do not."""

from datetime import timedelta

import pytest

from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import START, Model, World
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place
from tests.why.test_drill_down import TAKINGS, load

LAST = 3
CHANGES = {
    "larger amounts": "replace (amount * 3 as amount) from ({rows})",
    "another mix": "replace (if(hash(id) % 5 < 3, 'failed', outcome) as outcome) from ({rows})",
    "more nulls": "replace (case when hash(id) % 2 = 0 then amount end as amount) from ({rows})",
}
IN_CLUSTERS = """
    replace (if(hash(id) % 100 < if({day} > 0, [30, 30, 55][{day}], 15 + hash({day}) % 30), 'failed', 'paid')
      as outcome) from ({rows})"""


def simulation_of(rows):
    class Habitual(World):
        def creation(self):
            return ["create table payments as " + " union all ".join(map(rows, range(-29, 1)))]

    models = {"takings": Model("takings", "table", TAKINGS, ("payments",))}
    return Simulation(Habitual(0, lookups={"payments": 0}, models=models))


def play(change, on_days, at_last="select 1"):
    def rows(day):
        return "select * " + change.format(rows=load(day), day=day) if day in on_days else load(day)

    simulation = simulation_of(rows)
    for day in range(1, LAST + 1):
        simulation.database.execute(f"insert into payments {rows(day)}; {at_last if day == LAST else ''}")
        simulation.load()
        simulation.run()
    return [
        explain(simulation.graph(), simulation.past(), Place("takings", "amount"), warehouse)
        for warehouse in (None, simulation)
    ]


@pytest.mark.parametrize("change", CHANGES)
def test_a_day_like_one_before_the_record_is_a_note(change):
    by_record, by_rows = play(CHANGES[change], {-20, LAST})
    assert [one.node for one in by_record.causes] == ["payments"]
    assert (by_rows.causes, by_rows.summary[:18]) == ((), "No cause was found")
    assert by_rows.notes[0].endswith(f", as it did around {START - timedelta(days=22):%Y-%m-%d}.")


@pytest.mark.parametrize("change", CHANGES)
def test_a_day_like_no_other_is_a_cause(change):
    assert [one.node for one in play(CHANGES[change], {LAST})[1].causes] == ["payments"]


def test_a_fault_that_the_record_saw_excuses_no_second():
    _, by_rows = play(CHANGES["larger amounts"], {2, LAST})
    assert [one.node for one in by_rows.causes] == ["payments"]


def test_old_days_that_the_load_wrote_are_no_precedent_for_it():
    backfill = (
        f"insert into payments select * replace (md5(id) as id, amount * 100 as amount) from ({load(-10)})"
    )
    assert [one.node for one in play("", (), backfill)[1].causes] == ["payments"]


def test_a_column_that_was_empty_until_lately_has_no_habits():
    young = "replace (case when {day} >= -3 then amount * if({day} = 3, 3, 1) end as amount) from ({rows})"
    assert [one.node for one in play(young, range(-29, LAST + 1))[1].causes] == ["payments"]


def test_an_hour_s_load_is_not_allowed_a_whole_day_s_standard_errors():
    simulation = simulation_of(load)
    for day in (1, 2):
        simulation.database.execute(f"insert into payments {load(day)}")
        simulation.load()
        simulation.run()
    simulation.load()
    for hour, factor in enumerate([1, 1, 1, 3]):
        rows = f"select * replace (amount * {factor} as amount) from ({load(3)}) where hour(paid_at) = {hour}"
        simulation.database.execute(f"insert into payments {rows}")
        simulation.run(hours=hour - 23)
    assert explain(simulation.graph(), simulation.past(), Place("takings", "amount"), simulation).causes


def test_rows_that_come_in_clusters_vary_more():
    by_record, by_rows = play(IN_CLUSTERS, range(-29, LAST + 1))
    assert by_record.causes and not by_rows.causes
    assert by_rows.notes[0].endswith(", which is within how its days vary.")


@pytest.mark.parametrize(
    ("last_weekday", "at_weekends", "causes"), [(5, 0, []), (4, 0, ["payments"]), (5, 15, ["payments"])]
)
def test_a_first_weekend_without_rows_is_a_note_if_earlier_ones_had_none(last_weekday, at_weekends, causes):
    def rows(day, last_weekday=5):
        percent = at_weekends if day < 8 else 0
        return f"from ({load(day)}) where isodow(paid_at) <= {last_weekday} or hash(id) % 100 < {percent}"

    class Weekdays(World):
        def creation(self):
            history = " union all ".join(rows(day) for day in range(-29, 1))
            return [f"create table payments as {history}", f"create table visits as {load(0)}"]

    models = {
        name: Model(name, "table", TAKINGS.replace("payments", source), (source,))
        for name, source in (("takings", "payments"), ("traffic", "visits"))
    }
    simulation = Simulation(Weekdays(0, lookups={"payments": 0, "visits": 0}, models=models))
    for day in range(1, 9):
        simulation.database.execute(f"insert into payments {rows(day, last_weekday)}")
        simulation.database.execute(f"insert into visits {load(day)}")
        simulation.load()
        if day > 1:
            simulation.run()
    place = Place("takings", "amount")
    assert explain(simulation.graph(), simulation.past(), place).causes
    answer = explain(simulation.graph(), simulation.past(), place, simulation)
    assert [one.node for one in answer.causes] == causes
    assert causes or answer.notes[0].endswith("as on those days in each of the 4 weeks before.")
