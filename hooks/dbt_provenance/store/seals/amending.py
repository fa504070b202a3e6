"""Changes stored text in a way that `verify` accepts: a seal says beforehand what each member becomes."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timezone
from itertools import chain

from sqlglot import exp

from dbt_provenance.iterables import batched_by_size
from dbt_provenance.store.long_text import packed
from dbt_provenance.store.seals.chain import AMENDMENTS, seal_action
from dbt_provenance.store.seals.contents import RUN_TABLES, VERSION_TABLES, member_hash, rows_by_subject
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row
from dbt_provenance.warehouses import all_of, any_of

ACTION = "clear"
_SEALED = {table.name: table for table in (*RUN_TABLES, *VERSION_TABLES)}
_LONGEST_KEY = 300
_ROWS_A_STATEMENT = 100

Key = tuple[tuple[str, object], ...]
"""What finds a row without quoting the columns that change."""


def amend(
    store: Store,
    columns: Mapping[str, Sequence[str]],
    cleaned: Callable[[str, Row], Mapping[str, object]],
    *,
    dry_run: bool = False,
) -> Counter[str]:
    """Give each row the values that `cleaned` has for it, and count the rows that change, by table.

    `columns` names those that may change in each table. After an interruption it can be repeated.
    A row that was tampered with before still fails, since what it was is in no seal.
    """
    changes: dict[str, dict[Key, Row]] = defaultdict(dict)
    counts = Counter[str]()
    amendments = []
    for table, changing in columns.items():
        for rows in _groups(store, table):
            keys = [_key(row, changing) for row in rows]
            for key, row in zip(keys, rows, strict=True):
                values = cleaned(table, row)
                if new := {
                    name: values[name] for name in changing if values.get(name, row[name]) != row[name]
                }:
                    changes[table].setdefault(key, {}).update(new)
            after = [row | changes[table].get(key, {}) for key, row in zip(keys, rows, strict=True)]
            counts[table] += sum(old != new for old, new in zip(rows, after, strict=True))
            if after != rows and table in _SEALED:
                amendments.append(":".join([member_hash(rows), member_hash(after)]))
    counts = +counts
    if counts and not dry_run:
        with store.warehouse.transaction():
            seal_action(store, _record(store, counts), {AMENDMENTS: amendments} if amendments else {})
            for table, its_changes in changes.items():
                for batch in _batches(store, its_changes):
                    store.execute(_update(store, table, {key: its_changes[key] for key in batch}))
    return counts


def _groups(store: Store, table: str) -> Iterator[list[Row]]:
    """The rows of each member of a sealed table. Other rows come singly."""
    query = "select * from :entries where environment = :environment and :wanted"
    sealed = _SEALED.get(table)
    if sealed:
        for _, members in rows_by_subject(store, sealed):
            yield from members.values()
    if sealed is None or sealed.only != "1 = 1":
        wanted = exp.not_(store.tree(sealed.only)) if sealed else all_of()
        yield from ([row] for row in store.records(query, entries=store.relation(table), wanted=wanted))


def _key(row: Row, changing: Sequence[str]) -> Key:
    return tuple(
        (name, value)
        for name, value in row.items()
        if name not in (*changing, "sealed_under")
        and not isinstance(value, float)
        and len(str(value)) <= _LONGEST_KEY
    )


def _record(store: Store, counts: Mapping[str, int]) -> Row:
    person = store.warehouse.call_macro("current_run")
    action = {
        "action_id": uuid.uuid4().hex,
        "action": ACTION,
        "environment": store.environment,
        "actor": person["actor"],
        "warehouse_user": person["warehouse_user"],
        "occurred_at": datetime.now(timezone.utc),
        "details": {"rows": counts},
    }
    store.append("actions", [action])
    return action


def _batches(store: Store, changes: Mapping[Key, Row]) -> Iterator[list[Key]]:
    def size_of(key: Key) -> int:
        return len(ascii(key)) * (len(changes[key]) + 1) + len(ascii(changes[key]))

    return batched_by_size(changes, size_of, store.engine.declared["statement_bytes"] // 2, _ROWS_A_STATEMENT)


def _update(store: Store, table: str, changes: Mapping[Key, Row]) -> exp.Expr:
    found = {key: all_of(*_equalities(store, key)) for key in changes}
    longest = store.engine.longest_text
    assignments = []
    for name in dict.fromkeys(chain.from_iterable(changes.values())):
        cases = [
            exp.If(
                this=found[key].copy(),
                true=store.tree(":stored", stored=packed(new[name], longest) if longest else new[name]),
            )
            for key, new in changes.items()
            if name in new
        ]
        assignments.append(exp.column(name).eq(exp.Case(ifs=cases, default=exp.column(name))))
    return store.engine.update(store.relation(table), assignments, any_of(*found.values()))


def _equalities(store: Store, key: Key) -> Iterable[exp.Expr]:
    return (
        store.tree(
            ":part is null" if value is None else ":part = :stored", part=exp.column(name), stored=value
        )
        for name, value in key
    )
