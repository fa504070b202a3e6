"""Reads what runs measured of some datasets."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from math import exp as exponential
from typing import Any, NamedTuple

from sqlglot import exp

from dbt_provenance.graph.measurements import SIZE_STEPS, Load, Measurement, Sketch
from dbt_provenance.store.sql import template
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.store.warehouse import Row
from dbt_provenance.warehouses import union_all

_DAYS = 36
"""Five of each weekday, however often dbt runs."""
_COMMON = "node_id, run_id, execution_ts, row_count"
_SKETCHED = "coverage, sampled_rows, gap, sketches, is_rejected, digest"
_COUNTED = (
    "'counted' as coverage, nullif(row_count, row_count) as sampled_rows, "
    "'' as gap, '' as sketches, false as is_rejected, '' as digest"
)


class MeasurementPlace(NamedTuple):
    """A table that holds measurements, or counts alone."""

    table: str
    selected: list[exp.Expr]
    where: exp.Expr
    node_ids: list[str]


def read_measurements(
    store: Store, node_ids: Collection[str], until: datetime | None = None, latest: int = 60
) -> dict[str, list[Measurement]]:
    """By node id, oldest first: the `latest`, and the last of each of some days before."""
    if not node_ids:
        return {}
    until = until or datetime.now(timezone.utc) + timedelta(days=1)
    queries = [
        store.query_of(
            template("recent_measurements"),
            selected=place.selected,
            entries=store.relation(place.table),
            wanted=place.where,
            node_ids=place.node_ids,
            latest=latest,
            since=until - timedelta(days=_DAYS),
        )
        for place in measurement_places(store, node_ids, until)
        if place.node_ids
    ]
    histories = histories_from(store.records(union_all(queries)))
    return _with_old_profiles(store, histories)


def measurement_places(store: Store, node_ids: Collection[str], until: datetime) -> list[MeasurementPlace]:
    """First that of the sketches, then those of the counts."""
    sources = sorted(node_id for node_id in node_ids if node_id.startswith("source."))
    is_counted = "row_count is not null and not row_count_is_estimate"
    return [
        MeasurementPlace(
            table,
            store.query_of(f"select {_COMMON}, {columns}").selects,
            store.tree("environment = :environment and execution_ts <= :until and " + condition, until=until),
            ids,
        )
        for table, columns, condition, ids in (
            ("measurements", _SKETCHED, "1 = 1", sorted(node_ids)),
            ("source_reads", _COUNTED, is_counted, sources),
            (
                "provenance_log",
                _COUNTED,
                is_counted + " and status = 'success' and build_mode = 'full'",
                sorted(set(node_ids).difference(sources)),
            ),
        )
    ]


def histories_from(rows: Iterable[Row]) -> dict[str, list[Measurement]]:
    by_run: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        if row["coverage"] != "counted" or row["run_id"] not in by_run[row["node_id"]]:
            by_run[row["node_id"]][row["run_id"]] = row
    return {
        node_id: sorted(map(_measurement, found.values()), key=lambda one: one.at)
        for node_id, found in by_run.items()
    }


def _measurement(row: Row) -> Measurement:
    is_copy = row["coverage"] == "unchanged"
    columns = json.loads(row["sketches"] or "{}")
    return Measurement(
        row["run_id"],
        as_utc(row["execution_ts"]),
        _whole(row["row_count"]),
        {name: _sketch(stored, is_copy) for name, stored in columns.items()},
        "none" if row["coverage"] == "counted" else row["coverage"],
        _whole(row["sampled_rows"]),
        row["gap"] or None,
        bool(row["is_rejected"]),
        next((name for name in columns if columns[name].get("window")), None),
        row["digest"] or None,
        None if row["coverage"] != "whole" else _load(columns),
        next((one["distinct_rows"] for one in columns.values() if "distinct_rows" in one), None),
    )


def _load(columns: dict[str, Any]) -> Load | None:
    sketches = {name: _sketch(stored["load"], False) for name, stored in columns.items() if "load" in stored}
    marked = ((name, stored) for name, stored in columns.items() if "until" in stored)
    return next((Load(name, one["until"], one.get("written"), sketches) for name, one in marked), None)


def _sketch(stored: dict[str, Any], is_copy: bool) -> Sketch:
    """A copy's age is that of an earlier time."""
    age = -1 if is_copy else stored.get("age", -1)
    converted = {
        "buckets": tuple(stored["buckets"]) if "buckets" in stored else None,
        "age": exponential(age / SIZE_STEPS) if age >= 0 else None,
    }
    return Sketch._make(map((stored | converted).get, Sketch._fields))


def _with_old_profiles(store: Store, histories: dict[str, list[Measurement]]) -> dict[str, list[Measurement]]:
    """Store format 1 has no sketches, but may have profiles. They count until there are a few of those."""
    young = {
        node_id: history
        for node_id, history in histories.items()
        if sum(one.coverage != "none" for one in history) < 3
        and history[0].coverage == "none"
        and not history[0].gap
    }
    if not young:
        return histories
    found: dict[tuple[str, str], dict[str, Sketch]] = defaultdict(dict)
    for node_id, run_id, name, rows, nulls, distinct, mean in store.stream(
        "select node_id, run_id, column_name, row_count, null_count, distinct_count, mean_value "
        "from column_profiles "
        "where environment = :environment and node_id in (:node_ids) and execution_ts >= :since",
        node_ids=young,
        since=min(history[0].at for history in young.values()),
    ):
        total = None if mean is None else mean * (rows - nulls)
        found[node_id, run_id][name] = Sketch("other", int(rows - nulls), int(distinct), total=total)
    for node_id, history in young.items():
        histories[node_id] = [
            replace(one, columns=columns, coverage="whole")
            if not one.columns and (columns := found.get((node_id, one.run_id)))
            else one
            for one in history
        ]
    return histories


def _whole(number: Any) -> int | None:
    return None if number is None else int(number)
