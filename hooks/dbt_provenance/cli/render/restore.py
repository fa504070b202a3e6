"""What `restore` prints for a person."""

import shlex
from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from dbt_provenance.analysis.reach import selector_for
from dbt_provenance.cli.render import copyable, run_label, table, text
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.runs import Build
from dbt_provenance.store.kept_builds import KeptBuilds
from dbt_provenance.store.restoring import RestorePlan
from dbt_provenance.words import count, listed, short_id


def kept_builds_report(builds: KeptBuilds) -> Iterator[RenderableType]:
    rows = (
        (
            short_id(kept.build.run_id),
            kept.build.executed_at,
            kept.build.row_count,
            kept.copy.fqn,
            "current" if builds.is_held(kept) else "",
        )
        for kept in reversed(builds.builds)
    )
    yield table(["Run", "Built (UTC)", "Rows", "Copy", ""], rows, right=["Rows"])


def restore_preview(plan: RestorePlan) -> Iterator[RenderableType]:
    build, holder = plan.kept.build, plan.builds.holder
    run = run_label(build.run_id, build.executed_at)
    yield f"To restore: {plan.builds.relation.fqn}, to its build of {run}."
    if plan.rows_now != 0:
        rows = "rows" if plan.rows_now is None else count(plan.rows_now, "row")
        whose = f", from run {short_id(holder.build.run_id)} of {holder.environment}" if holder else ""
        yield f"That replaces the {rows} that it holds now{whose}."
        if not plan.builds.held_has_copy:
            yield text("There is no copy of those.", "yellow")
    if plan.changes_columns:
        yield "Its columns differ from that build's, and change too."
    if plan.shared_with:
        others = ", ".join(plan.shared_with)
        yield text(f"It changes for the other environments that build or read it: {others}.", "yellow")


def restore_report(
    graph: Graph, node_id: str, build: Build, rows: int | None, stale: Sequence[str]
) -> Iterator[RenderableType]:
    run = run_label(build.run_id, build.executed_at)
    size = "" if rows is None else f": {count(rows, 'row')}"
    yield f"Restored {graph.nodes[node_id].name} to its build of {run}{size}."
    if stale:
        yield f"Tables downstream are as they were: {listed([graph.label(Place(one)) for one in stale])}."
    if ours := [one for one in stale if not graph.nodes[one].project]:
        yield "To build them again:"
        yield copyable(f"  {rebuild_command(graph, node_id, ours)}")


def rebuild_command(graph: Graph, node_id: str, stale: Sequence[str]) -> str:
    """A name that is also a folder's or a package's would exclude all that lies in there."""
    name = graph.nodes[node_id].name
    if selector_for(graph, [node_id]) == name:
        return shlex.join(["dbt", "build", "--select", f"{name}+", "--exclude", name])
    return shlex.join(["dbt", "build", "--select", *selector_for(graph, stale).split()])
