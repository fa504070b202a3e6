"""Looks in the data for keys that have stopped matching, which the record can only guess at."""

from collections import Counter
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance import words
from dbt_provenance.analysis.detection.rates import least_rise
from dbt_provenance.analysis.detection.series import LEAST_MOVE
from dbt_provenance.analysis.rows.reading import column_named, read, table_of
from dbt_provenance.analysis.why.edges import joined_to
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.new_rows import MOST_ROWS, BadLoads
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import all_of

IS_UNMATCHED = ":judged is not null and coalesce(provenance_found, 0) = 0"
"""An outer join may give a type's default in place of null."""
_WITH_MATCHES = """
    select keyed.*, provenance_found from :own as keyed
    left join (select distinct :key as provenance_match, 1 as provenance_found from :other as other)
      as matches on provenance_match = :judged
"""
_FORMS = """
    select is_new, is_unmatched, width, letters, count(*) as total from (
      select case when :is_new then 1 else 0 end as is_new,
        case when :is_unmatched then 1 else 0 end as is_unmatched, length(:spelled) as width,
        case :spelled when lower(:spelled) then 0 when upper(:spelled) then 1 else 2 end as letters
      from :scanned as scanned where :is_compared limit :most
    ) as flagged group by is_new, is_unmatched, width, letters
"""


class Unmatched(NamedTuple):
    """The share of the bad loads' `rows` whose key has no match, and that of the `usual` loads if known."""

    share: float
    rows: int
    usual: float | None
    is_misshapen: bool
    """Most have a length or a case that no matched key has. Otherwise the fault may lie on the other side."""

    @property
    def has_risen(self) -> bool:
        """Among the newest rows, a few are always ahead of the other side."""
        if self.usual is None:
            return self.share > 0
        least = max(least_rise(self.usual, self.rows), 0 if self.is_misshapen else LEAST_MOVE)
        return self.share - self.usual >= least

    @property
    def text(self) -> str:
        rows = words.count(self.rows, "row" if self.usual is None else "new row")
        usual = "" if self.usual is None else f" (usually {words.percent(self.usual)})"
        form = (
            "that differ from the rest in length or case"
            if self.is_misshapen
            else "that the other side may lack"
        )
        return f"has no match in a join in {words.percent(self.share)} of {rows}{usual}, for values {form}"


def rows_to_read(facts: Facts, suspect: Suspect, warehouse: Warehouse) -> exp.Expr | None:
    """The origin's rows. For a key, each has its match, if the key is joined unchanged to just one column."""
    place, signal = suspect.finding.faults[0]
    own = table_of(warehouse, facts.graph.nodes[place.node])
    if signal != "unmatched":
        return own
    effect = suspect.links[0].effect if suspect.links else suspect.arrival
    if not (way := [one for one in (effect.trail if effect else ()) if one.fault.signal == signal]):
        return None
    steps = facts.scope.steps.get(way[-1].fault.place, ())
    keys = {key for step in steps if step.subtype == "JOIN" for key in joined_to(facts, step)}
    if len(keys) != 1 or any(one.edge == "formula" for one in way):
        return None
    [key] = keys
    other = table_of(warehouse, facts.graph.nodes[key.node])
    names = {"key": column_named(key.column or ""), "judged": column_named(place.column or "")}
    return own and other and warehouse.engine.tree(_WITH_MATCHES, own=own, other=other, **names)


def count_unmatched(
    warehouse: Warehouse, rows: exp.Expr, key: exp.Expr, loads: BadLoads | None
) -> Unmatched | None:
    engine = warehouse.engine
    is_new, is_compared = loads or (all_of(), all_of())
    flags = {
        "is_new": is_new,
        "is_compared": is_compared,
        "is_unmatched": engine.tree(IS_UNMATCHED, judged=key),
    }
    cells = read(
        warehouse, engine.tree(_FORMS, scanned=rows, spelled=engine.as_text(key, ""), most=MOST_ROWS, **flags)
    )
    forms = {(one["width"], one["letters"]) for one in cells if not one["is_unmatched"]}
    totals = Counter[tuple[int, int]]()
    misshapen = 0
    for one in cells:
        side = int(one["is_new"]), int(one["is_unmatched"])
        totals[side] += int(one["total"])
        misshapen += (
            int(one["total"]) if side == (1, 1) and (one["width"], one["letters"]) not in forms else 0
        )
    old, new = (totals[side, 0] + totals[side, 1] for side in (0, 1))
    if not new:
        return None
    return Unmatched(
        totals[1, 1] / new, new, totals[0, 1] / old if old else None, misshapen > totals[1, 1] / 2
    )
