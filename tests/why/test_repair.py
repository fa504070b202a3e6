from dataclasses import replace

from dbt_provenance.graph.figures import Logic
from tests.why.stories import BOTH, Story, cents, null, spoilt


def test_an_incremental_holds_the_bad_rows_of_a_repaired_source_until_it_is_refreshed():
    story, bad = Story().rows(items=[1000, 1100, 1200, 1300, 1400, 1500]), range(1200, 1300)
    story.change("lines", materialization="incremental").column("items.amount", spoilt(3, null, bad, until=4))
    [cause] = story.column("lines.amount", spoilt(3, null, bad)).why("totals.amount").causes
    assert (cause.node, cause.run.id) == ("items", "run3")
    assert "lines still holds the bad rows" in cause.evidence
    assert cause.repair == "dbt build --select source:items+ --full-refresh"
    story.commands[5] = "dbt build --full-refresh"
    assert story.column("lines.amount", spoilt(3, null, bad, until=5)).causes("totals.amount") == []


def test_a_full_refresh_spares_the_incrementals_that_the_fault_did_not_reach():
    story = Story().rows(items=[1000, 1000]).column(BOTH, spoilt(1, cents))
    story.builder.add("kept", {"amount": "totals.amount"}, materialization="incremental")
    story.builder.add("ids", {"id": "items.id"}, materialization="incremental")
    assert story.why().causes[0].repair.endswith("items+ --full-refresh --exclude ids")


def test_the_repair_of_an_edited_macro_starts_at_each_model_that_uses_it():
    story = Story().rows(items=[1000] * 2).edit(1, ["amount"])
    story.logic["totals"] = [Logic(turn, {None: "same", "amount": f"v{turn}"}) for turn in (0, 1)]
    story.readings["totals"][1] = story.readings["totals"][1]._replace(transformation_id="totals 2")
    for old, new in (("lines", "edited"), ("totals", "totals 2")):
        story.code[old] = replace(story.code[old], uses={"macro.shop.money": "round(x, 2)"})
        story.code[new] = replace(story.code[old], id=new, uses={"macro.shop.money": "round(x)"})
    repairs = [set(one.repair.split()[3:]) for one in story.why("totals.amount").causes]
    assert repairs == [{"lines+", "totals+"}] * 2


def test_the_repair_of_an_edited_ephemeral_model_starts_there():
    story, base = Story().rows(items=[1000] * 2).edit(1, ["amount"]), "model.shop.base"
    story.builder.node(base, "model", materialization="ephemeral")
    for version, sql in (("lines", "select 1"), ("edited", "select 2")):
        story.code[version] = replace(story.code["lines"], id=version, uses={base: sql})
    [cause] = story.why().causes
    assert (cause.node, cause.repair) == ("lines", f"dbt build --select {base}+")


def test_an_incremental_that_only_lacks_rows_catches_up_before_one_below_it_is_refreshed():
    items = [1000, 1100, 1200, 1300, 1300]
    story = (
        Story()
        .rows(items=items, reviews=[500, 550, 600, 650, 700])
        .change("lines", materialization="incremental")
    )
    story.builder.add("joined", {"a": "lines.amount", "b": "products.id"}, materialization="incremental")
    assert story.why().causes[0].repair.split(" && ") == [
        "dbt build --select source:items+ --exclude joined+",
        "dbt build --select source:items+ --full-refresh --exclude lines",
    ]
