"""`history --rows`: the rows that differ between two builds of a table, compared in the warehouse."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import chain, islice, repeat
from typing import Any

from dbt_provenance.analysis.rows.comparing import read_row
from dbt_provenance.analysis.rows.stages import template
from dbt_provenance.errors import ProvenanceError, UnknownNameError
from dbt_provenance.graph.graph import spelling
from dbt_provenance.graph.project import AUDIT_COLUMNS, Relation
from dbt_provenance.store.kept_builds import KeptBuild, KeptBuilds
from dbt_provenance.store.warehouse import Row, Warehouse

CURRENT = "current"
_KINDS = ("added", "removed", "changed")


@dataclass(frozen=True)
class Version:
    """A kept build, or (with no run) the table as it is now."""

    relation: Relation
    run_id: str | None = None
    built_at: datetime | None = None


@dataclass(frozen=True)
class Differences:
    before: Version
    after: Version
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
            name: {**asdict(version), "relation": version.relation.fqn}
            for name, version in (("before", self.before), ("after", self.after))
        }
        is_cut = any(self.totals[kind] > len(getattr(self, kind)) for kind in _KINDS)
        return {**asdict(self), **sides, "truncated": is_cut}


def pick_versions(builds: KeptBuilds, first: str | None, second: str | None) -> tuple[Version, Version]:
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
    versions: tuple[Version, Version],
    key: Sequence[str],
    primary_key: Sequence[str],
    limit: int,
) -> Differences:
    """Rows count as a bag, so a repeated row is a difference. `limit` applies to each kind.

    Without a `key`, the `primary_key` pairs rows, if both builds have its columns.
    """
    before, after = versions
    old, new = (_business_columns(warehouse, version.relation) for version in (before, after))
    shared = [name for name in new if name in old]
    if not shared:
        raise ProvenanceError("The two builds have no column in common, so their rows cannot be compared.")
    if not key and all(spelling(name, shared) for name in primary_key):
        key = primary_key
    key = [_column_named(name, shared) for name in key]
    sql = template(
        "differences",
        before=warehouse.render(before.relation),
        after=warehouse.render(after.relation),
        columns=", ".join(map(warehouse.quote, shared)),
        key=" || ',' || ".join(f"cast(to_json({warehouse.quote(name)}) as text)" for name in key)
        or "cast(null as text)",
        limit=limit,
    )
    rows = warehouse.query(sql)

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
        added=[read_row(row["new_body"]) for row in of_kind("added")],
        removed=[read_row(row["old_body"]) for row in of_kind("removed")],
        changed=[
            {"before": read_row(row["old_body"]), "after": read_row(row["new_body"])}
            for row in of_kind("changed")
        ],
    )


def _version(builds: KeptBuilds, kept: KeptBuild | None) -> Version:
    return Version(kept.copy, kept.build.run_id, kept.build.executed_at) if kept else Version(builds.relation)


def _business_columns(warehouse: Warehouse, relation: Relation) -> list[str]:
    schema = warehouse.columns([relation]).get(relation.fqn)
    if schema is None:
        raise ProvenanceError(f"{relation.fqn} does not exist. `restore` can put a kept build in its place.")
    return [name for name in schema if name.lower() not in AUDIT_COLUMNS]


def _column_named(name: str, columns: Sequence[str]) -> str:
    if column := spelling(name.strip().strip('"'), columns):
        return column
    raise UnknownNameError("column of both builds", name, columns)
