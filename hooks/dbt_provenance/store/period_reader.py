"""What the store holds of some nodes over a span of time. The warehouse does the summing up."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.moments import moment_in, resolve_start
from dbt_provenance.store.pages import pages
from dbt_provenance.store.sql import filled
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.store.warehouse import Row


class Period(NamedTuple):
    """Both ends belong to it. One that is None is open."""

    since: datetime | None = None
    until: datetime | None = None

    def overlaps(self, start: datetime, end: datetime | None) -> bool:
        return (self.until is None or start <= self.until) and (not (self.since and end) or end >= self.since)


def resolve_period(store: Store, since: str | None, until: str | None) -> Period:
    """From what a person writes after `--from` and `--to`."""
    period = Period(None if since is None else resolve_start(store, since), moment_in(store, until))
    if period.since and period.until and period.since > period.until:
        raise ProvenanceError(f"--from {since} is after --to {until}.")
    return period


class DatedEdge(NamedTuple):
    parent: str
    child: str
    valid_from: datetime
    valid_to: datetime | None


@dataclass(frozen=True)
class PeriodReader:
    """Each `only` is one more condition, as SQL."""

    store: Store
    period: Period
    node_ids: Collection[str]

    def groups(
        self, table: str, end: Literal["first", "last"], key: str = "node_id", only: str = "1 = 1"
    ) -> list[Row]:
        """The first or last row for each node and `key`, with their `total`, `first_at` and `last_at`."""
        store = self.store
        names = {"table": store.table(table), "time": _time_of(table), "key": key, "end": end}
        rows = store.query(
            filled(
                "period_ends", **names, source=self._source(table, only), in_environment=store.in_environment
            )
        )
        return list({(row["node_id"], row[key]): row for row in rows}.values())

    def counts(self, table: str, *keys: str) -> dict[tuple[str, ...], int]:
        """How many rows have each combination of the keys."""
        listed = ", ".join(keys)
        rows = self.store.warehouse.stream(
            f"select {listed}, count(*) from {self._source(table)} group by {listed}"
        )
        return {row[:-1]: row[-1] for row in rows}

    def rows(self, table: str, fields: str = "*", only: str = "1 = 1") -> Iterator[Row]:
        """Newest first, in bounded memory."""
        store, time, source = self.store, _time_of(table), self._source(table, only)
        days = store.query(
            f"select count(*) as total, min({time}) as first_at, max({time}) as last_at from {source} "
            f"and {time} is not null group by cast({time} as date) order by first_at desc"
        )
        for page in pages(days):
            first, last = map(store.warehouse.literal, (page[-1]["first_at"], page[0]["last_at"]))
            sql = f"select {fields} from {source} and {time} between {first} and {last} order by {time} desc"
            for row in store.warehouse.records(sql):
                row[time] = as_utc(row[time])
                yield row

    def _source(self, table: str, only: str = "1 = 1") -> str:
        store, time = self.store, _time_of(table)
        since, until = map(store.warehouse.literal, self.period)
        conditions = [store.in_environment, store.is_among("node_id", self.node_ids), only]
        if self.period.since:
            conditions.append(f"{time} >= {since}")
        if self.period.until:
            # Policies are checked, and fingerprints taken, just after the time at which their run ends.
            ended = f"select run_id from {store.table('runs')} where ended_at <= {until}"
            also = "" if table == "actions" else f" or run_id in ({ended})"
            conditions.append(f"({time} <= {until}{also})")
        return f"{store.table(table)} where {' and '.join(conditions)}"


def read_dated_edges(store: Store) -> list[DatedEdge]:
    """Every table edge that there has been. A parent outside dbt goes by its fqn."""
    rows = store.query(
        "select coalesce(edge.parent_node_id, edge.parent_dataset) as parent, edge.node_id as child, "
        f"valid_from, valid_to from {store.table('edge_versions')} as edge "
        f"join {store.table('graph_history')} as history on history.version_id = edge.version_id "
        f"where history.{store.in_environment}"
    )
    return [DatedEdge(**row) for row in rows]


def _time_of(table: str) -> str:
    return {"fingerprints": "taken_at", "actions": "occurred_at"}.get(table, "execution_ts")
