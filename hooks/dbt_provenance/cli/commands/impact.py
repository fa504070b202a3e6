import click

from dbt_provenance.analysis.reach import impact
from dbt_provenance.cli.graphs import GraphRequest, graph_options
from dbt_provenance.cli.options import depth_option, format_option, name_argument
from dbt_provenance.cli.render.reach import FORMATS, print_reach
from dbt_provenance.graph.names import resolve


@click.command("impact")
@name_argument
@depth_option
@graph_options
@format_option(*FORMATS)
def command(name: str, depth: int | None, request: GraphRequest, output_format: str) -> None:
    """Show what a change to a dataset or a column would reach, and whom to tell.

    NAME is a model, source.table, unique id or fqn, optionally with .column. A column reaches the
    columns computed from it, and all below a model that filters, joins or groups on it.

    \b
    Example:
      dbt-provenance impact stg_payments.amount
      dbt build --select "$(dbt-provenance impact stg_payments.amount --format selector)"
    """
    graph = request.load(walk=(name, "downstream")).graph
    print_reach(impact(graph, resolve(graph, name), depth), output_format)
