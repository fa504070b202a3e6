import sys

import click

from dbt_provenance.analysis.rows.built_sql import UnstoredValues
from dbt_provenance.analysis.subject import find_subject
from dbt_provenance.cli.options import format_option, location_options, row_limit_option
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.subject import subject_report
from dbt_provenance.dbt_host.artifacts import sql_of_last_run
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.graph.names import resolve
from dbt_provenance.store.graph_reader import load_graph


@click.command("subject")
@click.argument("column")
@click.argument("value", required=False)
@click.option("--value", "named_value", metavar="VALUE", help="The value, if it begins with a dash.")
@row_limit_option
@location_options
@format_option()
def command(
    column: str,
    value: str | None,
    named_value: str | None,
    limit: int,
    location: Location,
    output_format: str,
) -> None:
    """Find one person's rows everywhere, and plan their erasure.

    COLUMN is source.table.column. Without VALUE it is read from standard input, which keeps it out of
    the shell's history. Nothing is deleted, and the value is not stored.

    \b
    Example:
      dbt-provenance subject raw.customers.email ada@example.com
      dbt-provenance subject raw.customers.id 42 --limit 1000 --format json
    """
    if value is not None and named_value is not None:
        raise click.UsageError("Give the value once.")
    if value is None:
        value = _read_value() if named_value is None else named_value
    with open_session(location, read_only=True) as session:
        graph = load_graph(session.store)
        start = resolve(graph, column)
        unstored = UnstoredValues(sql_of_last_run(location.artifacts()), location.variables())
        subject = find_subject(session.store, graph, start, value, limit, unstored)
    show_answer(output_format, subject.to_dict(), subject_report(subject, graph.label(start)))


def _read_value() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Value", hide_input=True, err=True))
    lines = sys.stdin.read().lstrip("\ufeff").strip().splitlines()
    if len(lines) != 1:
        raise click.UsageError("Give one value, after the column or on standard input.")
    return lines[0]
