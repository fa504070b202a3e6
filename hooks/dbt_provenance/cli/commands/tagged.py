import click

from dbt_provenance.analysis.protection import Protection
from dbt_provenance.cli.graphs import GraphRequest, graph_options
from dbt_provenance.cli.options import format_option
from dbt_provenance.cli.output import remark
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.tagged import tagged_report
from dbt_provenance.errors import UnknownNameError
from dbt_provenance.graph.personal import suggestions
from dbt_provenance.graph.tags import Tags, is_personal, spellings_of
from dbt_provenance.words import listed


@click.command("tagged")
@click.argument("tag")
@click.option("--role", help="With --format grants: the role that must not read the tagged columns.")
@click.option("--keep-masked", is_flag=True, help="In grants and views, leave hashed columns readable.")
@graph_options
@format_option("grants", "views")
def command(tag: str, role: str | None, keep_masked: bool, request: GraphRequest, output_format: str) -> None:
    """List the columns that carry a tag or a business term, written or inherited.

    A tag follows values downstream. A condition carries it as derived and a hash as masked; a filter,
    a join or a count does not. For a tag such as pii, untagged columns that look personal are
    suggested. The formats grants and views print SQL that would protect the tagged columns.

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
        remark(str(UnknownNameError("tag on a column", spread.tag, tags.names)))
    if others := spellings_of(tag, tags.names)[1:]:
        remark(f"Columns are also tagged {listed(others, len(others))}. Ask for each to cover those too.")
    if output_format in ("grants", "views"):
        protection = Protection(opened.graph, spread, opened.adapter, keep_masked)
        click.echo(protection.grants(role) if role else protection.views())
        return
    suggested = suggestions(opened.graph, tags) if is_personal(spread.tag) else []
    answer = {**spread.to_dict(), "suggested": [one.to_dict() for one in suggested]}
    show_answer(output_format, answer, tagged_report(opened.graph, spread, suggested))
