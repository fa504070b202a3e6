"""Edits are tried on today's inputs, on DuckDB."""

from types import SimpleNamespace

import pytest

from benchmarks.why.faults import Fault
from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Fact, Model, World
from dbt_provenance.analysis.rows.versions import ModelVersions, compared_rows
from dbt_provenance.analysis.why import explain, undoing
from dbt_provenance.analysis.why.edits import _is_in_every_run
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.runs import Transformation
from dbt_provenance.warehouses import engine_for

STAGED = "select id, loaded_at, channel, amount / 100 as amount from {orders} where amount > 0"
SUMMED = "select cast(loaded_at as date) as day, sum(amount) as net from {staged} group by 1"
REWRITTEN = ("staged", "amount / 100", "0.01 * amount")


def answer_after(*edits, fault=None, built_as="table", staged=STAGED, summed=SUMMED, asked="net"):
    orders = Fact(
        "orders", "lookup", 300, 0, 1, 0, {"channel": {"web": 2, "app": 1, "till": 1}}, "100 + {u}", 0
    )
    models = {
        "staged": Model("staged", built_as, staged, ("orders",)),
        "sales": Model("sales", "table", summed, ("staged",)),
    }
    simulation = Simulation(World(0, [orders], {"lookup": 10}, models=models))
    for day in range(4):
        simulation.load(fault if day == 3 else None)
        for edit in edits if day == 3 else ():
            simulation.edit(*edit)
        simulation.run()
    return explain(simulation.graph(), simulation.past(), Place("sales", asked), simulation)


@pytest.mark.parametrize(
    "edits",
    [
        [REWRITTEN],
        [("staged", "amount > 0", "not amount <= 0")],
        [
            ("staged", "amount / 100 as amount", "amount as cents"),
            ("sales", "sum(amount)", "sum(cents) / 100"),
        ],
    ],
    ids=["a formula", "a filter", "moved to the next model"],
)
def test_sql_that_is_rewritten_to_the_same_effect_is_no_cause(edits):
    answer = answer_after(*edits)
    assert (answer.status, answer.causes) == ("healthy", ())
    assert "was edited, but on today's inputs that changes nothing here" in answer.notes[-1]


def test_a_harmless_edit_does_not_hide_a_fault_of_the_same_day():
    fault = Fault("", "orders", "select * replace (amount * 100 as amount) from loaded")
    assert [one.node for one in answer_after(REWRITTEN, fault=fault).causes] == ["orders"]


def test_an_edit_that_moves_no_figure_far_is_measured_exactly():
    [cause] = answer_after(("staged", "/ 100", "/ 102")).causes
    assert (cause.node, cause.confidence, cause.segment) == ("staged", "high", None)
    assert "in sales, and lowers its net by 2%" in cause.evidence


def test_an_edit_has_the_segment_that_it_is_confined_to():
    [cause] = answer_after(("staged", "amount > 0", "amount > 0 and channel <> 'app'")).causes
    assert str(cause.segment) == "channel = 'app'"


def test_of_two_edits_only_that_which_changes_rows_is_a_cause():
    answer = answer_after(REWRITTEN, ("sales", "sum(amount)", "sum(amount) + 1"))
    assert [one.node for one in answer.causes] == ["sales"]


def test_a_changed_type_does_not_hide_what_it_rounds_off():
    [cause] = answer_after(("sales", "sum(amount)", "cast(sum(amount) as integer)")).causes
    assert "that changes" in cause.evidence


@pytest.mark.parametrize(
    "how",
    [
        {"staged": STAGED + " and random() < 2"},
        {"staged": STAGED + " and amount < 0"},
    ],
    ids=["random", "no rows"],
)
def test_an_edit_that_cannot_be_tried_stays_a_cause(how):
    [cause] = answer_after(REWRITTEN, **how).causes
    assert (cause.node, "today's inputs" in cause.evidence) == ("staged", False)


def test_large_inputs_are_not_read(monkeypatch):
    monkeypatch.setattr(undoing, "MOST_ROWS", 1000)
    assert [one.node for one in answer_after(REWRITTEN).causes] == ["staged"]


def test_an_incremental_model_is_tried_as_in_a_full_refresh():
    assert answer_after(REWRITTEN, built_as="incremental").causes == ()
    [cause] = answer_after(("staged", "/ 100", "/ 102"), built_as="incremental").causes
    assert "in a full refresh that changes" in cause.evidence
    assert answer_after(("staged", "amount > 0", "not amount <= 0"), built_as="incremental").causes == ()


@pytest.mark.parametrize(
    ("edit", "is_tried"),
    [
        (("a > 0", "a >= 1"), True),
        (("e > 0", "e > 1"), True),
        *(((f"{n} > 0", f"{n} > 1"), False) for n in "bcd"),
    ],
)
def test_but_not_an_edit_that_only_some_runs_have(edit, is_tried):
    code = """
        {% set late %} and b > 0 {% endset %} {% set days = 3 %} select * from t where a > 0
        {%- if is_incremental() %} {% if days %} and c > 0 {% endif %} and d > 0 {{ late }} {%- endif %}
        and e > 0"""
    was, now = (SimpleNamespace(code=one, uses={}, variables={}) for one in (code, code.replace(*edit)))
    assert _is_in_every_run(was, now) == is_tried


def test_the_same_values_in_other_rows_are_a_change():
    [cause] = answer_after(("sales", "as date) as day", "as date) + 1 as day")).causes
    assert cause.node == "sales"


def test_a_column_that_is_removed_is_a_change():
    counted = SUMMED.replace(" from", ", count(*) as n from")
    assert answer_after(("sales", ", count(*) as n", ""), summed=counted, asked="n").causes


def test_large_whole_numbers_are_compared_exactly():
    keyed = "select cast(1e15 as decimal(38, 0)) + id + 0 as net from {staged}"
    [cause] = answer_after(("sales", "+ 0", "+ 5"), summed=keyed).causes
    assert "that changes" in cause.evidence


@pytest.mark.parametrize(
    "dropped",
    [" and id not in (select -id from memory.main.lookup)", " and channel <> '<env_var:SALT#3fa2>'"],
)
def test_old_sql_is_not_run_if_it_reads_another_table_or_holds_a_secret(dropped):
    [cause] = answer_after(("staged", dropped, ""), staged=STAGED + dropped).causes
    assert "today's inputs" not in cause.evidence


def test_no_segment_comes_from_a_column_that_the_old_sql_filled_otherwise():
    other = " union all select -id, loaded_at, 'ann@example.com', 5 from {orders}"
    [cause] = answer_after(("staged", other, ""), staged=STAGED + other).causes
    assert ("that changes" in cause.evidence, cause.segment) == (True, None)


def test_an_edit_to_rows_that_are_filtered_out_later_is_no_cause():
    summed = SUMMED.replace("group", "where channel = 'web' group")
    edits = (
        ("staged", "amount / 100", "(channel = 'web')::int * amount / 100"),
        ("sales", "(amount)", "(amount) * 1.01"),
    )
    confidence = {one.node: one.confidence for one in answer_after(*edits, summed=summed).causes}
    assert confidence == {"sales": "high"}


def test_two_edits_that_each_drop_the_same_rows_are_not_both_dropped():
    edits = ("staged", "amount > 0", "channel <> 'app'"), ("sales", "group", "where channel <> 'app' group")
    assert [one.node for one in answer_after(*edits).causes] == ["staged"]


@pytest.mark.parametrize("name", ["spark", "databricks", "snowflake", "bigquery", "redshift", "trino"])
def test_each_version_keeps_its_own_ctes(name, caplog):
    engine, sql = engine_for(name), "with kept as (select a from s.t where a > {}) select a from kept"
    versions = [Transformation("", "", "", sql.format(least)) for least in (1, 2)]
    query = engine.sql(compared_rows(engine, {"s.model": ModelVersions(versions)}, {"a": "int"}))
    assert (query.count("(WITH kept AS"), caplog.text) == (2, "")


@pytest.mark.parametrize(
    "summed",
    [
        SUMMED.replace("sum(amount)", "sum({staged}.amount)"),
        SUMMED.replace(" as net", " as net, [max(id / 2)] as peaks"),
    ],
    ids=["a column named with its schema", "an array of floats"],
)
def test_edits_that_make_up_for_each_other_are_no_cause_in_a_model_with(summed):
    edits = ("staged", "amount / 100", "amount / 50"), ("sales", "amount)", "amount) / 2")
    answer = answer_after(*edits, summed=summed)
    assert answer.causes == ()
    assert "on today's inputs that changes nothing here" in answer.notes[-1]
