"""The documents about time: runs, incidents, health, and what changed."""

from dataclasses import asdict

from dbt_provenance.analysis.comparison import compare_graphs
from dbt_provenance.graph.runs import Run
from dbt_provenance.store.run_reader import read_runs
from dbt_provenance.store.standing import count_builds
from dbt_provenance.store.store import Store
from dbt_provenance.web.documents import Document
from dbt_provenance.web.documents.outline import is_drawn
from dbt_provenance.web.documents.trail import shortened
from dbt_provenance.web.viewer import Viewer


def overview(viewer: Viewer, most_runs: int) -> Document:
    revision = viewer.revision

    def read(store: Store) -> list[Document]:
        runs = read_runs(store, limit=most_runs)
        counts = count_builds(store, (run.id for run in runs))
        return [_run(viewer, run, counts.get(run.id, {})) for run in reversed(runs)]

    return {
        "project": revision.project,
        "environment": revision.environment,
        "written_at": revision.made_at,
        "version": revision.version,
        "runs": revision.ask(read) if revision.has_store else [],
        "incidents": [
            {
                "id": incident.incident_id,
                "node": incident.node_id or incident.dataset_fqn,
                "column": incident.column_name,
                "status": incident.status,
                "summary": incident.reason,
                "opened_at": incident.opened_at,
            }
            for incident in viewer.incidents()
        ],
        "restricted": viewer.restricted,
    }


def health(viewer: Viewer, run_id: str | None) -> Document:
    return {node_id: asdict(one) for node_id, one in viewer.health(viewer.moment(run_id)).items()}


def changes(viewer: Viewer, since: str, version: str) -> list[Document]:
    before, after = viewer.edition(since).graph, viewer.edition(version).graph
    nodes = {**before.nodes, **after.nodes}
    return [
        {**one._asdict(), "before": shortened(one.before), "after": shortened(one.after)}
        for one in compare_graphs(before, after)
        if is_drawn(nodes[one.node])
    ]


def _run(viewer: Viewer, run: Run, builds: dict[str, int]) -> Document:
    return {
        "id": run.id,
        "command": run.command,
        "status": run.status,
        "started_at": run.started_at,
        "seconds": run.ended_at and (run.ended_at - run.started_at).total_seconds(),
        "actor": run.actor,
        "git_commit": run.git_commit,
        "builds": builds,
        "version": viewer.revision.version_at(run.ended_at or run.started_at),
    }
