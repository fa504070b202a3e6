"""Changes to what decides a dataset's rows, with the clauses that differ."""

from collections import Counter
from collections.abc import Iterator

from sqlglot import exp

from dbt_provenance.analysis.parsing import parsed
from dbt_provenance.analysis.review.changes import Change, Kind
from dbt_provenance.analysis.review.pairs import Pair

_CLAUSES: dict[Kind, tuple[str, tuple[type[exp.Expr], ...]]] = {
    "filter_changed": ("its filters changed", (exp.Where, exp.Having, exp.Qualify, exp.Limit)),
    "join_changed": ("its joins changed", (exp.Join,)),
    "grouping_changed": ("its grouping changed", (exp.Group, exp.Distinct)),
}


def row_changes(pair: Pair) -> Iterator[Change]:
    """The digests decide whether anything changed. The clauses only say what."""
    old, new = pair.old.lineage, pair.new.lineage
    if (
        pair.new.node.kind == "seed"
        and pair.is_rewritten
        and pair.old.columns.keys() == pair.new.columns.keys()
    ):
        yield Change(pair.place(), "rows_changed", "its file changed")
    if not (old.row_logic and new.row_logic) or _decides_alike(pair):
        return
    clauses = list(_clause_changes(pair)) if pair.is_rewritten else []
    if clauses or old.status != "resolved" or new.status != "resolved":
        yield from clauses
    else:
        yield Change(pair.place(), "rows_changed", "its rows are decided differently", *_tables(pair))


def _decides_alike(pair: Pair) -> bool:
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
    trees = [parsed(dataset.node.compiled, pair.dialect) for dataset in (pair.old, pair.new)]
    for kind, (summary, types) in _CLAUSES.items():
        old, new = (_clauses(tree, types, pair.dialect) for tree in trees)
        if old != new:
            gone, fresh = ("\n".join(clauses) or None for clauses in (old - new, new - old))
            yield Change(pair.place(), kind, summary, gone, fresh)


def _clauses(tree: exp.Expr | None, types: tuple[type[exp.Expr], ...], dialect: str) -> Counter[str]:
    found = (one for one in tree.find_all(*types) if isinstance(one.parent, exp.Query)) if tree else ()
    return Counter(one.sql(dialect, comments=False, normalize=True).strip() for one in found)
