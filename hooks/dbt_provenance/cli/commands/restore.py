import click

from dbt_provenance.cli.options import format_option, location_options, print_json
from dbt_provenance.cli.render import show, table
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.graph.project import BUILT_KINDS
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.kept_builds import KeptBuilds, kept_builds_of
from dbt_provenance.store.restoring import restore
from dbt_provenance.store.seals.chain import seal_actions
from dbt_provenance.words import count, listed, short_id, utc


@click.command()
@click.argument("name")
@click.option(
    "--to", "--run", "run", metavar="RUN", help="The run whose build to put back, or the start of its id."
)
@click.option("--reason", help="Why. It is kept in lineage.actions.")
@click.option("--list", "only_list", is_flag=True, help="List the kept builds, and change nothing.")
@location_options
@format_option()
def command(
    name: str, run: str | None, reason: str | None, only_list: bool, location: Location, output_format: str
) -> None:
    """Put back a build that `keep` retained, and log that.

    Without --to, it is the kept build before the one that the table holds.

    \b
    Example:
      dbt-provenance restore orders --list
      dbt-provenance restore orders --to 3f2a9c1e --reason "The load of 03:00 was partial"
    """
    with open_session(location) as session:
        graph = load_graph(session.store)
        builds = kept_builds_of(session.store, graph.nodes[resolve_node(graph, name)])
        if only_list:
            _list(builds, output_format)
            return
        kept = builds.named(run) if run is not None else builds.before(builds.held)
        rows = restore(session.store, builds, kept, reason)
        seal_actions(session.store, session.settings.retention_days)
    node, stale = builds.node, _tables_downstream(graph, builds.node.id)
    if output_format == "json":
        print_json({"node": node.id, **kept.to_dict(), "row_count": rows, "not_rebuilt": stale})
        return
    build = f"run {short_id(kept.build.run_id)} ({utc(kept.build.executed_at)})"
    show(f"Restored {node.name} to its build of {build}: {count(rows, 'row')}.")
    if stale:
        names = listed([graph.label(Place(node_id)) for node_id in stale])
        show(f"Tables downstream are as they were: {names}. To build them again:")
        show(f"  dbt build --select {node.name}+ --exclude {node.name}")


def _list(builds: KeptBuilds, output_format: str) -> None:
    listing = [{**kept.to_dict(), "is_current": builds.is_held(kept)} for kept in reversed(builds.builds)]
    if output_format == "json":
        print_json({"node": builds.node.id, "builds": listing})
        return
    rows = (
        (
            short_id(one["run_id"]),
            one["built_at"],
            one["row_count"],
            one["copy"],
            "current" if one["is_current"] else "",
        )
        for one in listing
    )
    show(table(["Run", "Built (UTC)", "Rows", "Copy", ""], rows, right=["Rows"]))


def _tables_downstream(graph: Graph, node_id: str) -> list[str]:
    nodes = (graph.nodes[one] for one in graph.in_build_order(walk_down(graph, [Place(node_id)]).by_node))
    return [node.id for node in nodes if node.kind in BUILT_KINDS and node.materialization != "view"]
