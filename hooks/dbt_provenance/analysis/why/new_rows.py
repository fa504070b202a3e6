"""Which rows came with the bad loads. No value is on record, so they are counted off from the newest."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis.detection.roles import LOADER_TIME
from dbt_provenance.analysis.rows.reading import column_named, read
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.measurements import Measurement
from dbt_provenance.graph.personal_values import PersonalColumns
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import all_of, verbatim

MOST_ROWS = 2_000_000
_LOADS_TO_COMPARE = 20
_LOAD_TIME = re.compile(r"(?i)(load|sync|ingest|insert|extract|emitt|creat)\w* (timestamp|datetime)")
_CHANGE_TIME = re.compile(r"(?i)updat|modif|chang|sync|extract|emitt")
"""Such a time also moves when an old row is changed, so it is the last resort."""
_WRITTEN = "count(case when :written > :moment then 1 end)"
_BOUNDS = """
    select :bounds from (
      select arrival, row_number() over (order by arrival desc) as nth from (
        select :arrived as arrival from :scanned as scanned where :arrived is not null
        order by arrival desc limit :most
      ) as newest
    ) as numbered
"""


class BadLoads(NamedTuple):
    is_bad: exp.Expr
    is_compared: exp.Expr
    """The bad loads and some before them."""


def bad_loads(facts: Facts, finding: Finding, warehouse: Warehouse, table: exp.Expr) -> BadLoads | None:
    """None unless some column shows the order in which the dataset's rows were written."""
    node_id, engine = finding.place.node, warehouse.engine
    ended = finding.anomaly and finding.anomaly.until
    turns = finding.good, finding.turn, facts.turns[ended.run_id] - 1 if ended else facts.now
    before, first, last = (facts.at(node_id, turn) for turn in turns)
    if not (before and first and last):
        return None
    personal = PersonalColumns(facts.graph)
    schema = facts.graph.schemas.get(node_id, {})
    types = {name: one for name, one in schema.items() if not personal.may_hold(Place(node_id, name))}
    # A copy has its original's times, but for the loader's.
    anomaly = finding.anomaly if finding.kind != "duplicates" else None
    is_rewritten = anomaly.is_rewritten if anomaly else first.load and first.load.columns
    seconds = engine.declared["epoch_seconds"]
    if is_rewritten and seconds and before.load and last.load and (name := before.load.column) in types:
        written = verbatim(seconds.replace("{}", engine.quote(name)))
        sought = [
            engine.tree(_WRITTEN, written=written, moment=one.until) for one in (before.load, last.load)
        ]
    elif 0 < (before.rows or 0) < min(first.rows or 0, last.rows or 0) and (
        name := _arrival(types, finding.place.column, before, first)
    ):
        sought = [engine.tree("count(*) - :held", held=one.rows) for one in (before, last)]
    else:
        return None
    arrived, data_type = column_named(name), types[name]
    named = [sought[0].as_("bad"), sought[1].as_("later")]
    [row] = read(warehouse, engine.tree("select :named from :scanned as scanned", named=named, scanned=table))
    bad, later = int(row["bad"]), int(row["later"])
    if not 0 < bad < MOST_ROWS / 2:
        return None
    counts = {"bad": bad, "later": later, "compared": min(bad + (bad - later) * _LOADS_TO_COMPARE, MOST_ROWS)}
    oldest = "min(case when nth <= :most then arrival end)"
    texts = [engine.as_text(engine.tree(oldest, most=n), data_type).as_(key) for key, n in counts.items()]
    [row] = read(
        warehouse, engine.tree(_BOUNDS, bounds=texts, arrived=arrived, scanned=table, most=counts["compared"])
    )
    if row["bad"] in (row["compared"], row["later"]):
        return None

    def compared(operator: str, text: str) -> exp.Expr:
        bound = int(text) if text.isdigit() else verbatim(f"cast({engine.literal(text)} as {data_type})")
        return engine.tree(f":arrived {operator} :bound", arrived=arrived, bound=bound)

    end = [compared("<", row["later"])] if row["later"] else []
    return BadLoads(all_of(compared(">=", row["bad"]), *end), all_of(compared(">=", row["compared"]), *end))


def _arrival(types: Mapping[str, str], judged: str | None, before: Measurement, after: Measurement) -> str:
    """The freshest time that moved on, a loader's stamp that no model reads, or else a numbered key."""
    waited, found = (after.at - before.at).total_seconds(), list[tuple[int, float, str]]()
    for position, (name, data_type) in enumerate(types.items()):
        old, new = sketch_in(before, name), sketch_in(after, name)
        if name == judged:
            continue
        if not old or not new:
            found += [(1, position, name)] if _LOAD_TIME.search(f"{name} {data_type}") else []
        elif new.values == after.scanned and new.age and old.age and new.age <= old.age + waited / 2:
            found.append((0, new.age, name))
        elif new.kind == "number" and new.distinct == after.scanned and not position:
            found.append((2, position, name))
    # A time of change does tell new rows if no more were written than gained, as in a log.
    of_load = (
        after.load and 0 < (after.load.rows or 0) <= after.scanned - before.scanned and after.load.column
    )

    def order(one: tuple[int, float, str]) -> tuple[object, ...]:
        is_stamp = one[2] == of_load and LOADER_TIME.search(one[2])
        is_named = _LOAD_TIME.search(f"{one[2]} {types[one[2]]}")
        return not is_stamp, bool(_CHANGE_TIME.search(one[2])), one[:2], not is_named

    in_order = sorted(found, key=order)
    return in_order[0][2] if found else ""
