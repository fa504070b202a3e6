from collections.abc import Iterator

import click
from rich.console import RenderableType

from dbt_provenance.analysis.protection import Protection
from dbt_provenance.cli.graphs import GraphRequest, graph_options
from dbt_provenance.cli.options import format_option, print_json
from dbt_provenance.cli.render import heading, show, table
from dbt_provenance.errors import UnknownNameError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.tags import Spread, TaggedColumn, Tags
from dbt_provenance.words import count, one_line

_MOST_HOPS_SHOWN = 6


@click.command()
@click.argument("tag")
@click.option("--role", help="With --format grants: the role that must not read the tagged columns.")
@click.option("--keep-masked", is_flag=True, help="In grants and views, leave hashed columns readable.")
@graph_options
@format_option("grants", "views")
def command(tag: str, role: str | None, keep_masked: bool, request: GraphRequest, output_format: str) -> None:
    """List the columns that carry a tag or a business term, written or inherited.

    A tag follows values downstream. A filter, a join or a count does not carry it, and a hash
    carries it as masked. The formats grants and views print SQL that would protect the columns.

    \b
    Example:
      dbt-provenance tagged pii
      dbt-provenance tagged pii --format grants --role analyst
    """
    if (output_format == "grants") != bool(role):
        raise click.UsageError("--format grants and --role go together.")
    opened = request.load()
    tags = Tags(opened.graph)
    spread = tags.spread(tag)
    if not spread.columns:
        show(str(UnknownNameError("tag on a column", spread.tag, tags.names)), stderr=True)
    protection = Protection(opened.graph, spread, opened.adapter, keep_masked)
    if output_format == "json":
        print_json(spread.to_dict())
    elif output_format != "text":
        click.echo(protection.grants(role) if role else protection.views())
    elif spread.columns:
        show(*_report(opened.graph, spread))


def _report(graph: Graph, spread: Spread) -> Iterator[RenderableType]:
    datasets = {one.place.node for one in spread.columns}
    yield f"{spread.tag} is on {count(len(spread.columns), 'column')} of {count(len(datasets), 'dataset')}.\n"
    rows = ((graph.label(one.place), _how(one), _path(graph, one)) for one in spread.columns)
    yield table(["Column", "How", "From"], rows)
    if spread.cleared:
        yield heading("Cleared")
        yield table(["Column", "Reason"], ((graph.label(place), why) for place, why in spread.cleared))
    if spread.untraced:
        yield heading("May also carry it: these read a tagged column, and their lineage is unresolved")
        reasons = {
            graph.label(Place(step.child.node)): one_line(step.reason or "") for step in spread.untraced
        }
        yield table(["Dataset", "Reason"], reasons.items())


def _how(tagged: TaggedColumn) -> str:
    return "written" if tagged.step is None else "masked" if tagged.masked else "inherited"


def _path(graph: Graph, tagged: TaggedColumn) -> str:
    hops = [graph.label(step.parent) for step in tagged.path]
    if len(hops) > _MOST_HOPS_SHOWN:
        hops[1 : 2 - _MOST_HOPS_SHOWN] = ["…"]
    return " → ".join(hops)
