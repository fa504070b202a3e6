"""The documents about time: runs, incidents, health, and what changed."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict

from dbt_provenance.analysis.comparison import Difference, compare_code, compare_moments
from dbt_provenance.analysis.verdict import overdue_at, troubles, verdict
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.runs import Build, Check, Run
from dbt_provenance.store.build_summaries import latest_builds
from dbt_provenance.store.standing import count_outcomes, read_failures, runs_with_new_code
from dbt_provenance.store.store import Store
from dbt_provenance.web.documents import Document
from dbt_provenance.web.documents.trail import shortened
from dbt_provenance.web.edition import Edition
from dbt_provenance.web.viewer import Viewer

_MOST_CLOSED_INCIDENTS = 50


def overview(viewer: Viewer, most_runs: int) -> Document:
    revision, runs = viewer.revision, viewer.runs()[:most_runs]

    def read(store: Store) -> list[Document]:
        counts, edited = count_outcomes(store, runs), runs_with_new_code(store)
        return [_run(viewer, run, counts[run.id], not edited.isdisjoint(run.ids)) for run in runs]

    incidents = viewer.incidents(closed_too=True)
    closed = [one for one in incidents if one.closed_at][:_MOST_CLOSED_INCIDENTS]
    return {
        "project": revision.project,
        "environment": revision.environment,
        "written_at": revision.made_at,
        "version": revision.version,
        "runs": revision.ask(read) if runs else [],
        "overdue_at": overdue_at(viewer.runs()),
        "incidents": [one.to_dict() for one in (*(one for one in incidents if not one.closed_at), *closed)],
        "restricted": viewer.restricted,
    }


def health(viewer: Viewer, run_id: str | None) -> Document:
    return {node_id: asdict(one) for node_id, one in viewer.health(viewer.moment(run_id)).items()}


def standing(viewer: Viewer) -> Document | None:
    """The verdict on the present. There is none before the first run."""
    if not (last := next(iter(viewer.runs()), None)):
        return None
    has_results = bool(viewer.revision.ask(lambda store: count_outcomes(store, [last]))[last.id])
    graph, states = viewer.edition().graph, viewer.health()
    found = troubles(graph, states)
    began = None
    # The sentence is still true without an origin.
    with suppress(ProvenanceError):
        if found and states[found[0]].state != "unfinished":
            causes = viewer.why_at(Place(found[0], states[found[0]].column)).causes
            began = next((Place(one.node, one.column) for one in causes[:1] if one.confidence != "low"), None)
    judged = verdict(graph, states, last, has_results, began)
    return {
        "state": judged.state,
        "sentence": [part if isinstance(part, str) else _named(graph, *part) for part in judged.sentence],
        "troubles": [_named(graph, node_id, states[node_id].column) for node_id in found],
        "dashboards": judged.dashboards,
        "owners": [{"owner": owner, "nodes": nodes} for owner, nodes in judged.owners.items()],
    }


def failures(viewer: Viewer, runs: Sequence[Run]) -> dict[str, list[Document]]:
    """By run, all that did not succeed. A test of several datasets is listed once."""
    edition = viewer.edition()

    def describe(one: Build | Check) -> Document:
        if isinstance(one, Build):
            node_id, kind, check, message = one.node_id, "build", None, one.error
        else:
            node_id, kind, check, message = one.node_id or one.check_id, one.kind, one.name, one.message
        return {
            **_named(edition.graph, node_id),
            "kind": kind,
            "check": edition.screened(check),
            "status": one.status,
            "message": viewer.sensitive(message),
        }

    def once(found: Sequence[Build | Check]) -> Iterable[Build | Check]:
        return {one if isinstance(one, Build) else (one.check_id, one.column): one for one in found}.values()

    found = viewer.revision.ask(lambda store: read_failures(store, runs)) if runs else {}
    return {run_id: [describe(one) for one in once(own)] for run_id, own in found.items()}


def changes(viewer: Viewer, since: str, run_id: str | None) -> list[Document]:
    (before, old), (after, new) = (_moment(viewer, one) for one in (since, run_id))
    code = viewer.revision.ask(lambda store: compare_code(store, old, new))
    return describe_changes(viewer, before, after, code)


def describe_changes(
    viewer: Viewer, before: Edition, after: Edition, code: Sequence[Difference]
) -> list[Document]:
    def describe(one: Difference) -> Document:
        is_code = one.kind in ("sql", "failed_sql")
        if viewer.restricted and (is_code or one.kind == "described"):
            one = one._replace(before=None, after=None)
        name = _named((after if one.node in after.graph.nodes else before).graph, one.node, one.column)
        texts = {"before": shortened(one.before), "after": one.after if is_code else shortened(one.after)}
        return {**name, "kind": one.kind, **texts}

    return [describe(one) for one in compare_moments(before.graph, after.graph, code)]


def _moment(viewer: Viewer, run_id: str | None) -> tuple[Edition, Mapping[str, Build]]:
    moment = viewer.moment(run_id)
    builds = viewer.revision.ask(lambda store: latest_builds(store, until=moment))
    return viewer.edition_at(moment), builds


def _named(graph: Graph, node_id: str, column: str | None = None) -> Document:
    """With its name, since the page has no card for a test, an ephemeral model or a node that has left."""
    name = graph.nodes[node_id].name if node_id in graph.nodes else node_id.split(".", 2)[-1]
    return {"node": node_id, "column": column, "name": name}


def _run(viewer: Viewer, run: Run, outcomes: Mapping[str, Mapping[str, int]], is_edited: bool) -> Document:
    return {
        "id": run.id,
        "command": run.command,
        "command_line": run.command_line,
        "scheduled": run.scheduled and run.scheduled.label,
        "invocations": len(run.ids),
        "status": run.status,
        "started_at": run.started_at,
        "ended_at": run.ended_at,
        "actor": run.actor,
        "git_commit": run.git_commit,
        "outcomes": outcomes,
        "edited": is_edited,
        "version": viewer.revision.version_at(run.ended_at or run.started_at),
    }
