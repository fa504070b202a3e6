"""Changes to a dataset's filters, joins and groupings, with the clauses that differ."""

from collections.abc import Iterator

from dbt_provenance.analysis.review.changes import Change, ChangeKind
from dbt_provenance.analysis.review.pairs import Pair
from dbt_provenance.graph.derivation import clause_changes, described
from dbt_provenance.graph.lineage import DerivationStep, Lineage
from dbt_provenance.words import first_of

_CLAUSES: dict[ChangeKind, tuple[str, tuple[str, ...]]] = {
    "filter_changed": ("its filters changed", ("filter", "limit")),
    "join_changed": ("its joins changed", ("join",)),
    "grouping_changed": ("its grouping changed", ("group", "distinct")),
}
_MOST_COLUMNS = 4


def row_changes(pair: Pair) -> Iterator[Change]:
    """The digests decide whether anything changed. The clauses only say what."""
    old, new = pair.old.lineage, pair.new.lineage
    if (
        pair.new.node.kind == "seed"
        and pair.is_rewritten
        and pair.old.columns.keys() == pair.new.columns.keys()
    ):
        yield Change(pair.place(), "rows_changed", "its file changed")
    if not (old.row_logic and new.row_logic) or _has_same_row_logic(pair):
        return
    clauses = list(_clause_changes(pair))
    if clauses or old.status != "resolved" or new.status != "resolved":
        yield from clauses
    else:
        yield Change(pair.place(), "rows_changed", "its filters, joins or grouping changed", *_tables(pair))


def _has_same_row_logic(pair: Pair) -> bool:
    """A digest tells tables apart by their bare names only."""
    return pair.old.lineage.row_logic == pair.new.lineage.row_logic and not all(_tables(pair))


def _tables(pair: Pair) -> tuple[str | None, str | None]:
    """The tables that it has stopped reading, and those that it has started to."""
    old, new = (set(each.lineage.tables) - set(each.lineage.declared_tables) for each in (pair.old, pair.new))
    gone, fresh = (
        f"from {', '.join(sorted(tables))}" if tables else None for tables in (old - new, new - old)
    )
    return gone, fresh


def _clause_changes(pair: Pair) -> Iterator[Change]:
    changed = clause_changes(pair.old.lineage, pair.new.lineage)
    for kind, (summary, step_kinds) in _CLAUSES.items():
        gone, fresh = ([step for step in steps if step.kind in step_kinds] for steps in changed)
        if gone or fresh:
            columns = list(dict.fromkeys([*_under(pair.old.lineage, gone), *_under(pair.new.lineage, fresh)]))
            if 0 < len(columns) < len(pair.new.columns):
                summary += f" for {first_of(columns, _MOST_COLUMNS)}"
            before, after = ("\n".join(map(described, steps)) or None for steps in (gone, fresh))
            yield Change(pair.place(), kind, summary, before, after)


def _under(lineage: Lineage, clauses: list[DerivationStep]) -> list[str]:
    return [column.name for column in lineage.columns if not set(clauses).isdisjoint(column.steps)]
