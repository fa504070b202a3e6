import click

from dbt_provenance.cli.confirming import confirm, yes_option
from dbt_provenance.cli.options import format_option, location_options, name_argument
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.restore import kept_builds_report, restore_preview, restore_report
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.kept_builds import kept_builds_of
from dbt_provenance.store.restoring import plan_restore, restore, tables_downstream


@click.command("restore")
@name_argument
@click.option(
    "--to", "--run", "run", metavar="RUN", help="The run whose build to put back, or the start of its id."
)
@click.option("--reason", help="Why. It is kept in lineage.actions.")
@click.option("--list", "only_list", is_flag=True, help="List the kept builds, and change nothing.")
@yes_option
@location_options
@format_option()
def command(
    name: str,
    run: str | None,
    reason: str | None,
    only_list: bool,
    yes: bool,
    location: Location,
    output_format: str,
) -> None:
    """Put back a build that `keep` retained, and log that.

    Without --to, it is the kept build before the one that the table holds. It shows what it will
    replace, and in which environments, and asks.

    \b
    Example:
      dbt-provenance restore orders --list
      dbt-provenance restore orders --to 3f2a9c1e --reason "The load of 03:00 was partial" --yes
    """
    with open_session(location, read_only=True) as session:
        graph = load_graph(session.store)
        builds = kept_builds_of(session.store, graph.nodes[resolve_node(graph, name)])
        if only_list:
            show_answer(output_format, builds.to_dict(), kept_builds_report(builds))
            return
        kept = builds.named(run) if run is not None else builds.before(builds.held)
        plan = plan_restore(session.store, builds, kept)
    question = None if yes else f"Replace the rows of {builds.relation.fqn}?"
    confirm(question, restore_preview(plan), output_format)
    with open_session(location) as session:
        restore(session.store, plan, reason, session.settings.retention_days)
    stale = tables_downstream(graph, builds.node.id)
    outcome = {"row_count": plan.rows, "not_rebuilt": stale, "environments": list(plan.shared_with)}
    report = restore_report(graph, builds.node.id, kept.build, plan.rows, stale)
    show_answer(output_format, {"node": builds.node.id, **kept.to_dict(), **outcome}, report)
