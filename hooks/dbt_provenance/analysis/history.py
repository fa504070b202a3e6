"""`history`: a dataset's builds, and the changes to its code, its schema, its edges and its derivations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Any, Literal

from dbt_provenance.analysis.versions import changed_variables, code_diff, is_only_renamed, schema_diff
from dbt_provenance.graph.derivation import described, differences
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.project import BUILT_KINDS
from dbt_provenance.graph.runs import Build, Run, Transformation, UnfinishedRun
from dbt_provenance.graph.unique import unique
from dbt_provenance.store.node_history import (
    ColumnEdge,
    NodeState,
    Restore,
    SourceRead,
    read_restores,
    read_source_reads,
    read_states,
)
from dbt_provenance.store.run_reader import read_builds, read_runs, read_scheduled_runs, read_transformations
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unfinished_runs
from dbt_provenance.words import first_of

HistoryKind = Literal["sql", "schema", "edges", "derivation"]
_MOST_NAMES = 8


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """A build, a run that read a source (`read`), or an unfinished one that may have built it (`unknown`)."""

    run_id: str
    at: datetime
    status: str
    row_count: int | None = None
    row_count_is_estimate: bool = False
    row_count_change: int | None = None
    """Since the last good full build that was counted."""
    mode: str = "full"
    duration_seconds: float | None = None
    transformation_id: str | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class HistoryChange:
    run_id: str
    at: datetime
    kind: HistoryKind
    diff: str
    """For SQL a unified diff. For the others, a line that begins with `+`, `-` or `~` for each item."""
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    retyped: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    """Those whose values changed, as `var:top`."""


@dataclass(frozen=True)
class History:
    """Each list has the newest first."""

    place: Place
    builds: Sequence[HistoryEntry]
    changes: Sequence[HistoryChange]
    runs: Mapping[str, Run]
    is_cut_short: bool
    restores: Sequence[Restore]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.place._asdict(),
            "builds": [self._with_run(one) for one in self.builds],
            "changes": [self._with_run(one) for one in self.changes],
            "restores": [one._asdict() for one in self.restores],
            "truncated": self.is_cut_short,
        }

    def _with_run(self, event: HistoryEntry | HistoryChange) -> dict[str, Any]:
        run = self.runs.get(event.run_id)
        return {
            **asdict(event),
            "actor": run and run.actor,
            "git_commit": run and run.git_commit,
            "scheduled_run": run.scheduled._asdict() if run and run.scheduled else None,
        }


def read_history(
    store: Store, place: Place, until: datetime | None = None, limit: int | None = None
) -> History:
    """For a column, only its own changes of schema and edges are kept. `limit` applies to each list."""
    builds = read_builds(store, [place.node], until=until)
    reads = [] if builds else read_source_reads(store, place.node)
    reads = [one for one in reads if until is None or one.executed_at <= until]
    reads = once_a_run(reads, read_scheduled_runs(store)) if reads else []
    is_built = place.node.partition(".")[0] in BUILT_KINDS
    unfinished = [one for one in read_unfinished_runs(store) if is_built and one.may_have_built(place.node)]
    entries = list(entries_of(builds or reads, unfinished))
    code = read_transformations(store, filter(None, (one.transformation_id for one in builds)))
    changes = list(code_changes(builds, code))
    for before, after in pairwise(read_states(store, place.node)):
        for compare in (_schema, _edges, _derivation):
            if (change := compare(before, after, place.column)).diff:
                changes.append(change)
    entries = [one for one in reversed(entries) if until is None or one.at <= until]
    changes = [one for one in changes if until is None or one.at <= until]
    changes.sort(key=lambda one: one.at, reverse=True)
    run_ids = {one.run_id for one in entries[:limit]} | {one.run_id for one in changes[:limit]}
    runs = {run.id: run for run in read_runs(store, run_ids)}
    restores = [one for one in read_restores(store, place.node) if until is None or one.at <= until]
    is_cut_short = limit is not None and max(len(entries), len(changes), len(restores)) > limit
    return History(place, entries[:limit], changes[:limit], runs, is_cut_short, restores[:limit])


def once_a_run(reads: Sequence[SourceRead], runs: Sequence[Run]) -> list[SourceRead]:
    """Of the reads that a scheduled run's invocations made of a source, the last that counted it."""
    whole = {part: run.id for run in runs for part in run.ids}
    last = {
        whole.get(one.run_id, one.run_id): one
        for one in sorted(reads, key=lambda one: one.row_count is not None)
    }
    return sorted(last.values(), key=lambda one: one.executed_at)


def entries_of(
    known: Sequence[Build | SourceRead], unfinished: Sequence[UnfinishedRun]
) -> Iterator[HistoryEntry]:
    unknown = (HistoryEntry(run.id, run.started_at, "unknown") for run in unfinished)
    last_count = None
    for entry in sorted([*map(_entry, known), *unknown], key=lambda one: one.at):
        if entry.row_count is None or entry.mode != "full":
            yield entry
            continue
        yield entry if last_count is None else replace(entry, row_count_change=entry.row_count - last_count)
        # A blocked build was counted, but never replaced the table.
        if entry.status in ("success", "read"):
            last_count = entry.row_count


def _entry(event: Build | SourceRead) -> HistoryEntry:
    entry = HistoryEntry(
        event.run_id, event.executed_at, "read", event.row_count, event.row_count_is_estimate
    )
    if isinstance(event, SourceRead):
        return entry
    return replace(
        entry,
        status=event.status,
        mode=event.mode,
        duration_seconds=event.duration_seconds,
        transformation_id=event.transformation_id,
        error=event.error,
    )


def code_changes(builds: Sequence[Build], code: Mapping[str, Transformation]) -> Iterator[HistoryChange]:
    """A build that failed counts, since its new code is often why."""
    tried = [
        (one.transformation_id, one) for one in builds if one.transformation_id and one.status != "skipped"
    ]
    for (before, _), (after, build) in pairwise(tried):
        if before == after:
            continue
        if before not in code or after not in code:
            yield HistoryChange(build.run_id, build.executed_at, "sql", "")
        elif not is_only_renamed(old := code[before], new := code[after]):
            diff, variables = code_diff(old, new), changed_variables(old, new)
            yield HistoryChange(build.run_id, build.executed_at, "sql", diff, variables=variables)


def _schema(before: NodeState, after: NodeState, column: str | None) -> HistoryChange:
    old, new = {}, {}
    if before.schema is not None and after.schema is not None:
        old = {name: kind for name, kind in before.schema.items() if column in (None, name)}
        new = {name: kind for name, kind in after.schema.items() if column in (None, name)}
    added, removed, retyped = schema_diff(old, new)
    lines = [
        *(f"- {name} {old[name]}" for name in removed),
        *(f"+ {name} {new[name]}" for name in added),
        *(f"~ {name} {old[name]} → {new[name]}" for name in retyped),
    ]
    return HistoryChange(after.run_id, after.since, "schema", "\n".join(lines), added, removed, retyped)


def _edges(before: NodeState, after: NodeState, column: str | None) -> HistoryChange:
    old, new = (set(state.parents if column is None else ()) for state in (before, after))
    # What a later release finds anew in the same code is no change.
    is_upgrade = before.steps is None and after.steps is not None
    if before.column_edges is not None and after.column_edges is not None and not is_upgrade:
        old.update(_describe(edge) for edge in before.column_edges if column in (None, edge.column))
        new.update(_describe(edge) for edge in after.column_edges if column in (None, edge.column))
    added, removed = tuple(sorted(new - old)), tuple(sorted(old - new))
    diff = "\n".join([*(f"- {edge}" for edge in removed), *(f"+ {edge}" for edge in added)])
    return HistoryChange(after.run_id, after.since, "edges", diff, added, removed)


def _derivation(before: NodeState, after: NodeState, column: str | None) -> HistoryChange:
    """For a column, all of its steps. For a dataset, those that differ, with the columns that share them."""
    old, new = before.steps or {}, after.steps or {}
    sharing = defaultdict(list)
    for name, steps in new.items():
        if column in (None, name) and old.get(name) and steps:
            marked = differences(old[name], steps)
            sharing[tuple(one for one in marked if column or one[0] != " ")].append(name)
    sharing.pop((), None)
    lines = []
    for shown, names in sharing.items():
        if column is None:
            lines.append(f"@@ {first_of(names, _MOST_NAMES)}")
        lines += (f"{mark} {described(step)}" for mark, step in shown)
    added, removed = (
        unique(described(step) for shown in sharing for mark, step in shown if mark == wanted)
        for wanted in "+-"
    )
    return HistoryChange(after.run_id, after.since, "derivation", "\n".join(lines), added, removed)


def _describe(edge: ColumnEdge) -> str:
    how = edge.subtype.lower().replace("_", " ")
    return f"{edge.parent_dataset}.{edge.parent_column} → {edge.column or 'rows'} ({how})"
