"""A dataset's builds, checks and code. It reads many nodes at once, so a site costs few statements."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from dbt_provenance.analysis.history import code_changes, entries_of, once_a_run
from dbt_provenance.graph.measurements import Measurement
from dbt_provenance.graph.project import BUILT_KINDS
from dbt_provenance.graph.runs import REPORTED_CHECK, Build, Transformation
from dbt_provenance.iterables import grouped
from dbt_provenance.store.anomalies import read_anomalies
from dbt_provenance.store.build_summaries import latest_builds
from dbt_provenance.store.held_builds import read_held_builds
from dbt_provenance.store.measurements import read_measurements
from dbt_provenance.store.node_history import SourceRead
from dbt_provenance.store.run_reader import build_from_row, read_transformations
from dbt_provenance.store.standing import Latest
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unfinished_runs
from dbt_provenance.store.warehouse import Row
from dbt_provenance.web.documents import Document
from dbt_provenance.web.edition import Edition
from dbt_provenance.web.viewer import Viewer

_OF_A_FINDING = ("column", "kind", "text", "at", "ended_at")


def activities(
    viewer: Viewer, node_ids: Collection[str], count: int, until: datetime | None = None
) -> dict[str, Document]:
    """The last `count` builds of each node as `history` lists them, with its figures and its checks."""
    edition, runs = viewer.edition(viewer.revision.version_at(until)), viewer.runs()

    def read(store: Store) -> dict[str, Document]:
        latest = Latest(store, node_ids, until, count)
        builds, reads, checks = (
            grouped(rows, itemgetter("node_id"))
            for rows in (latest.whole_builds(), latest.source_reads(), latest.checks())
        )
        measured, findings = read_measurements(store, node_ids, until, count), defaultdict(list)
        for one in read_anomalies(store, node_ids, until):
            if not edition.mentions_hidden(f"{one.column} {one.text}"):
                findings[one.node_id].append({key: getattr(one, key) for key in _OF_A_FINDING})
        code = read_transformations(store, _code_ids(row for rows in builds.values() for row in rows))
        held, unfinished = held_builds(store, node_ids, until), read_unfinished_runs(store, until)

        def document(node_id: str) -> Document:
            own = [build_from_row(row) for row in builds[node_id]]
            looks = [
                SourceRead(row["run_id"], row["execution_ts"], row["row_count"], row["row_count_is_estimate"])
                for row in reads[node_id]
            ]
            is_built = node_id.partition(".")[0] in BUILT_KINDS
            entries = entries_of(
                own or (looks and once_a_run(looks, runs)),
                [one for one in unfinished if is_built and one.may_have_built(node_id)],
            )
            diffs = {one.run_id: "" if viewer.restricted else one.diff for one in code_changes(own, code)}
            listed = [
                {
                    "run_id": one.run_id,
                    "status": one.status,
                    "at": one.at,
                    "mode": one.mode,
                    "seconds": one.duration_seconds,
                    "rows": one.row_count,
                    "estimated": bool(one.row_count_is_estimate),
                    "code": one.transformation_id,
                    "diff": diffs.get(one.run_id),
                    "error": viewer.sensitive(one.error),
                }
                for one in entries
            ]
            build = held.get(node_id)
            return {
                "builds": listed[::-1][:count],
                "held": build
                and {"run_id": build.run_id, "at": build.executed_at, "code": build.transformation_id},
                "rows": _row_counts(listed, measured.get(node_id, ())),
                "nulls": _null_shares(edition, measured.get(node_id, ())),
                "findings": findings[node_id],
                "checks": _results(edition, checks[node_id]),
                "reported": _reported(edition, checks[node_id]),
            }

        return {node_id: document(node_id) for node_id in node_ids}

    return viewer.revision.ask(read)


def held_builds(store: Store, node_ids: Collection[str], until: datetime | None) -> Mapping[str, Build]:
    """The build whose rows each dataset holds, or held."""
    if until is None:
        return {node_id: held.build for node_id, held in read_held_builds(store, node_ids).items()}
    return latest_builds(store, successful=True, until=until, node_ids=node_ids)


def read_code(viewer: Viewer, ids: Iterable[str]) -> Mapping[str, Transformation]:
    return {} if viewer.restricted else viewer.revision.ask(lambda store: read_transformations(store, ids))


def held_code(viewer: Viewer, node_id: str, until: datetime | None) -> Transformation | None:
    build = viewer.revision.ask(lambda store: held_builds(store, [node_id], until)).get(node_id)
    code_id = build and build.transformation_id
    return read_code(viewer, [code_id]).get(code_id) if code_id else None


def code_document(code: Transformation) -> Document:
    return {"code": code.code, "sql": code.sql, "variables": code.variables or {}}


def _code_ids(rows: Iterable[Row]) -> set[str]:
    """Only a node that had several needs them, for its diffs."""
    ids = defaultdict(set)
    for row in rows:
        ids[row["node_id"]].add(row["transformation_id"])
    return {one for own in ids.values() if len(own) > 1 for one in own if one}


def _results(edition: Edition, checks: Sequence[Row]) -> Mapping[str, list[tuple[datetime, str]]]:
    """By check, each result that differs from the one before."""
    found = defaultdict(list)
    for row in checks:
        if row["check_type"] != "policy" and not _is_hidden(edition, row):
            found[row["check_id"]].append((row["execution_ts"], row["status"]))
    return {key: [next(same) for _, same in groupby(own, lambda one: one[1])] for key, own in found.items()}


def _reported(edition: Edition, checks: Sequence[Row]) -> list[Document]:
    """Other systems' tests, which are no nodes of the graph."""
    rows = {row["check_id"]: row for row in checks if row["check_id"].startswith(REPORTED_CHECK)}
    return [
        {"id": key, "name": row["check_name"], "column": row["column_name"]}
        for key, row in rows.items()
        if not _is_hidden(edition, row)
    ]


def _is_hidden(edition: Edition, check: Row) -> bool:
    return any(edition.mentions_hidden(check[key] or "") for key in ("check_id", "column_name"))


def _row_counts(builds: Sequence[Document], measured: Sequence[Measurement]) -> list[tuple[datetime, int]]:
    """A build may have only an estimate. An empty or sampled one says nothing of the data."""
    counts = [(one["run_id"], one["at"], one["rows"]) for one in builds if one["mode"] == "full"]
    counts += ((one.run_id, one.at, one.rows) for one in measured)
    return sorted({run_id: (at, rows) for run_id, at, rows in counts if rows is not None}.values())


def _null_shares(edition: Edition, measured: Sequence[Measurement]) -> Mapping[str, list[object]]:
    shares = defaultdict[str, list[object]](list)
    for one in measured:
        for name, sketch in one.columns.items() if one.scanned else ():
            shares[name].append((one.at, round(1 - sketch.values / one.scanned, 5)))
    return {name: own for name, own in shares.items() if not edition.mentions_hidden(name)}
