"""Looks in the data for keys that have stopped matching, which the record can only guess at."""

from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis.detection.series import least_rise
from dbt_provenance.analysis.rows.reading import column_named, quoted_name, read
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.new_rows import BadLoads
from dbt_provenance.analysis.why.propagate import joined_to
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.graph.graph import Place
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import verbatim

IS_UNMATCHED = ":judged is not null and provenance_match is null"
_WITH_MATCHES = """
    select keyed.*, provenance_match from :own as keyed
    left join (select distinct :key as provenance_match from :other as other) as matches
      on provenance_match = :judged
"""
_COUNTS = """
    select is_new, count(*) as total, sum(is_unmatched) as unmatched from (
      select case when :is_new then 1 else 0 end as is_new,
        case when :is_unmatched then 1 else 0 end as is_unmatched
      from :scanned as scanned where :is_compared
    ) as flagged group by is_new
"""


class Unmatched(NamedTuple):
    """The shares of the bad loads' `rows`, and of those before, whose key has no match."""

    share: float
    usual: float
    rows: int

    @property
    def has_risen(self) -> bool:
        return self.share - self.usual >= least_rise(self.usual, self.rows)


def rows_to_read(facts: Facts, suspect: Suspect, warehouse: Warehouse) -> exp.Expr | None:
    """The origin's rows. For a key, each has its match, if the key is joined unchanged to just one column."""

    def table(place: Place) -> exp.Table | None:
        name = quoted_name(warehouse, facts.graph.nodes[place.node])
        return exp.Table(this=verbatim(name)) if name else None

    place, signal = suspect.finding.faults[0]
    if signal != "unmatched":
        return table(place)
    way = [one for one in suspect.links[0].effect.trail if one.fault.signal == signal]
    steps = facts.scope.steps[way[-1].fault.place]
    keys = {key for step in steps if step.subtype == "JOIN" for key in joined_to(facts, step)}
    if len(keys) != 1 or any(one.edge == "formula" for one in way):
        return None
    [key] = keys
    own, other = table(place), table(key)
    names = {"key": column_named(key.column or ""), "judged": column_named(place.column or "")}
    return own and other and warehouse.engine.tree(_WITH_MATCHES, own=own, other=other, **names)


def count_unmatched(warehouse: Warehouse, rows: exp.Expr, key: exp.Expr, loads: BadLoads) -> Unmatched | None:
    tree = warehouse.engine.tree
    flags = {"is_new": loads.is_bad, "is_compared": loads.is_compared}
    query = tree(_COUNTS, scanned=rows, is_unmatched=tree(IS_UNMATCHED, judged=key), **flags)
    found = {int(row["is_new"]): (int(row["unmatched"]), int(row["total"])) for row in read(warehouse, query)}
    if len(found) < 2:
        return None
    return Unmatched(found[1][0] / found[1][1], found[0][0] / found[0][1], found[1][1])
