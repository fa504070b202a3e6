"""`history --rows`: the rows that differ between two builds of a table, compared in the warehouse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice, repeat
from typing import Any

from sqlglot import exp

from dbt_provenance.analysis.rows.comparing import md5
from dbt_provenance.analysis.rows.reading import (
    by_position,
    column_named,
    in_value_order,
    read,
    read_values,
    require_supported,
    with_names,
)
from dbt_provenance.errors import ProvenanceError, UnknownNameError
from dbt_provenance.graph.graph import spelling
from dbt_provenance.graph.project import AUDIT_COLUMNS, Relation, Schema
from dbt_provenance.store.kept_builds import KeptBuild, KeptBuilds
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.warehouses import Engine, verbatim

CURRENT = "current"
_KINDS = ("added", "removed", "changed")
# A key pairs two rows only if they are all that differs under it.
_DIFFERENCES = """
    with surpluses as (
      select row_key, body, sum(side) as surplus
      from (
        select :old_key as row_key, :old_body as body, -1 as side from :earlier
        union all
        select :new_key as row_key, :new_body as body, 1 as side from :later
      ) as sides
      group by row_key, body
      having sum(side) <> 0
    ),
    paired as (
      select
        row_key, body, surplus,
        row_key is not null and count(*) over (partition by row_key) = 2 and abs(surplus) = 1
          and sum(surplus) over (partition by row_key) = 0 as is_paired
      from surpluses
    ),
    differences as (
      select
        case when is_paired then 'changed' when min(surplus) < 0 then 'removed' else 'added' end as kind,
        min(case when surplus < 0 then body end) as old_body,
        min(case when surplus > 0 then body end) as new_body,
        max(abs(surplus)) as copies
      from paired
      group by is_paired, case when is_paired then row_key else body end
    )
    select * from (
      select
        kind, old_body, new_body, copies,
        sum(copies) over (partition by kind) as total,
        row_number() over (partition by kind order by old_body, new_body) as place
      from differences
    ) as ranked
    where place <= :most
"""
_ROWS = """
    select * from (
      select hashed.*, row_number() over (partition by digest order by digest) as place
      from (select :cells, :body as digest from :build) as hashed where digest in (:digests)
    ) as ranked
    where place = 1
"""


@dataclass(frozen=True)
class TableVersion:
    """A kept build, or (with no run) the table as it is now."""

    relation: Relation
    run_id: str | None = None
    built_at: datetime | None = None


@dataclass(frozen=True)
class Differences:
    before: TableVersion
    after: TableVersion
    columns: Sequence[str]
    """Those that were compared: all that both have, apart from audit columns."""
    key: Sequence[str]
    columns_added: Sequence[str]
    columns_removed: Sequence[str]
    totals: Mapping[str, int]
    added: Sequence[Row]
    removed: Sequence[Row]
    changed: Sequence[Mapping[str, Row]]
    """A row `before` and `after`, paired by the key."""

    def to_dict(self) -> dict[str, Any]:
        sides = {
            name: {**vars(version), "relation": version.relation.fqn}
            for name, version in (("before", self.before), ("after", self.after))
        }
        is_cut = any(self.totals[kind] > len(getattr(self, kind)) for kind in _KINDS)
        return {**vars(self), **sides, "truncated": is_cut}


def pick_versions(
    builds: KeptBuilds, first: str | None, second: str | None
) -> tuple[TableVersion, TableVersion]:
    """By default the last build against the kept one before it. The last need not have been kept."""
    newest, held = builds.builds[-1], builds.held
    if second is None:
        later = None if held and held.executed_at > newest.build.executed_at else newest
    else:
        later = None if second == CURRENT else builds.named(second)
    if first is None:
        earlier: KeptBuild | None = builds.before(later.build if later else held)
    else:
        earlier = None if first == CURRENT else builds.named(first)
    return _version(builds, earlier), _version(builds, later)


def compare(
    warehouse: Warehouse,
    versions: tuple[TableVersion, TableVersion],
    key: Sequence[str],
    primary_key: Sequence[str],
    limit: int,
) -> Differences:
    """Rows count as a bag, so a repeated row is a difference. `limit` applies to each kind.

    Without a `key`, the `primary_key` pairs rows, if both builds have its columns.
    """
    require_supported(warehouse, "history --rows")
    before, after = versions
    old, new = (_business_columns(warehouse, version.relation) for version in (before, after))
    shared = [name for name in new if name in old]
    if not shared:
        raise ProvenanceError("The two builds have no column in common, so their rows cannot be compared.")
    if not key and all(spelling(name, shared) for name in primary_key):
        key = primary_key
    key = [_column_named(name, shared) for name in key]
    engine = warehouse.engine
    earlier, later = (verbatim(warehouse.render(version.relation)) for version in versions)
    old_body, new_body = (_digest(engine, schema, shared) for schema in (old, new))
    old_key, new_key = (_digest(engine, schema, key) for schema in (old, new))
    digests = {"old_body": old_body, "new_body": new_body, "old_key": old_key, "new_key": new_key}
    rows = read(
        warehouse, engine.tree(_DIFFERENCES, earlier=earlier, later=later, most=max(limit, 1), **digests)
    )
    values: dict[str | None, Row] = {None: {}}
    for side, build in (("old_body", earlier), ("new_body", later)):
        if wanted := [row[side] for row in rows if row[side]]:
            query = engine.tree(
                _ROWS, cells=by_position(shared), body=digests[side], build=build, digests=wanted
            )
            values |= {row["digest"]: with_names(row, shared) for row in read_values(warehouse, query)}
    rows = [row for row in rows if row["old_body"] in values and row["new_body"] in values]
    rows.sort(key=lambda row: in_value_order(values[row["old_body"] or row["new_body"]]))

    def of_kind(kind: str) -> list[Row]:
        copies = (repeat(row, int(row["copies"])) for row in rows if row["kind"] == kind)
        return list(islice(chain.from_iterable(copies), limit))

    return Differences(
        before=before,
        after=after,
        columns=shared,
        key=key,
        columns_added=[name for name in new if name not in old],
        columns_removed=[name for name in old if name not in new],
        totals=dict.fromkeys(_KINDS, 0) | {row["kind"]: int(row["total"]) for row in rows},
        added=[values[row["new_body"]] for row in of_kind("added")],
        removed=[values[row["old_body"]] for row in of_kind("removed")],
        changed=[
            {"before": values[row["old_body"]], "after": values[row["new_body"]]}
            for row in of_kind("changed")
        ],
    )


def _version(builds: KeptBuilds, kept: KeptBuild | None) -> TableVersion:
    return (
        TableVersion(kept.copy, kept.build.run_id, kept.build.executed_at)
        if kept
        else TableVersion(builds.relation)
    )


def _business_columns(warehouse: Warehouse, relation: Relation) -> Schema:
    schema = warehouse.columns([relation]).get(relation.fqn)
    if schema is None:
        raise ProvenanceError(f"{relation.fqn} does not exist. `restore` can put a kept build in its place.")
    return {name: data_type for name, data_type in schema.items() if name.lower() not in AUDIT_COLUMNS}


def _digest(engine: Engine, schema: Schema, columns: Sequence[str]) -> exp.Expr:
    """One text for the values of these columns, in which a null is unlike any value. Of none, it is null."""
    hashes = (md5(engine.as_text(column_named(name), schema[name])) for name in columns)
    parts = [engine.tree("coalesce(:part, '-')", part=part) for part in hashes]
    return md5(exp.Concat(expressions=parts) if parts else exp.null())


def _column_named(name: str, columns: Sequence[str]) -> str:
    if column := spelling(name.strip().strip('"'), columns):
        return column
    raise UnknownNameError("column of both builds", name, columns)
