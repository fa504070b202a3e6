import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dbt_provenance.cli.options import format_option, location_options
from dbt_provenance.cli.output import print_json, remark, warn
from dbt_provenance.cli.render import show
from dbt_provenance.dbt_host.inbox import Inbox, home_of
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.exchange.bi.intake import is_url
from dbt_provenance.exchange.bi.reader import TOOLS
from dbt_provenance.exchange.ingest.intake import Intake, Tally
from dbt_provenance.exchange.ingest.kafka import is_topic
from dbt_provenance.exchange.ingest.log_formats import LogColumns
from dbt_provenance.exchange.ingest.order import Order
from dbt_provenance.exchange.ingest.sources import KINDS, Options
from dbt_provenance.words import count, listed

_MOST_REFUSALS_SHOWN = 50


def _pairs(_: click.Context, option: click.Parameter, written: Sequence[str]) -> dict[str, str]:
    pairs = [item.partition("=") for item in written]
    if not all(key and value for key, _, value in pairs):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return {key: value for key, _, value in pairs}


def _existing(_: click.Context, __: click.Parameter, sources: Sequence[str]) -> Sequence[str]:
    for source in sources:
        if source != "-" and not (is_topic(source) or is_url(source)) and not Path(source).exists():
            raise click.BadParameter(f"there is no file {source}.")
    return sources


def _web_address(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    if url is not None and not is_url(url):
        raise click.BadParameter("it must begin with https:// or http://.")
    return url


@click.command("ingest")
@click.argument(
    "sources", metavar="[FILE|FOLDER|URL|-|kafka://HOST:PORT/TOPIC]...", nargs=-1, callback=_existing
)
@click.option(
    "--kind",
    type=click.Choice([*KINDS, *TOOLS]),
    help="How to read input whose name does not say. Else JSON.",
)
@click.option(
    "--namespace",
    "namespaces",
    multiple=True,
    metavar="THEIRS=OURS",
    callback=_pairs,
    help="Treat one namespace as another, or as `warehouse`.",
)
@click.option("--table", "tables", multiple=True, metavar="NAME", help="A table of time, user and query.")
@click.option("--time-column", help="In a table or CSV file of queries.")
@click.option("--user-column", help="In a table or CSV file of queries.")
@click.option("--query-column", help="In a table or CSV file of queries.")
@click.option("--dialect", help="The SQL of a query log, if it is not the warehouse's.")
@click.option("--default-schema", help="Where bare table names are. For a query log, else public or main.")
@click.option("--base-url", callback=_web_address, help="The BI server, for links in files that name none.")
@click.option("--brokers", metavar="HOST:PORT", help="The Kafka cluster that Debezium connectors write to.")
@click.option("--kafka", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="A consumer's setting.")
@click.option("--follow", is_flag=True, help="Keep reading a Kafka topic until interrupted.")
@click.option("--forget", multiple=True, metavar="JOB", help="End the lineage that a job has reported.")
@location_options
@format_option()
def command(location: Location, sources: Sequence[str], output_format: str, **given: Any) -> None:
    """Add lineage from outside dbt: dashboards, OpenLineage events, declarations, Debezium or a query log.

    Input may be gzipped. Good entries are kept: it exits with 1 if some were refused, and 2 if all were.

    \b
    Example:
      dbt-provenance ingest dashboards/
      dbt-provenance ingest job-events.jsonl.gz lineage.yml
      dbt-provenance ingest kafka://broker:9092/openlineage --follow
      dbt-provenance ingest --table audit.queries
    """
    if not (sources or given["tables"] or given["forget"]):
        if sys.stdin.isatty():
            raise click.UsageError("Name a file, a folder, a topic or a --table, or pipe events in.")
        sources = ["-"]
    if given["kind"] in TOOLS and "-" in sources:
        raise click.UsageError(
            f"What {given['kind']} holds cannot be piped in. Name a file, a folder or a URL."
        )
    columns = LogColumns(given["time_column"], given["user_column"], given["query_column"])
    options = Options(
        given["kind"], columns, given["dialect"], given["default_schema"], given["brokers"], given["base_url"]
    )
    order = Order(sources, given["tables"], given["forget"], options, given["kafka"], given["follow"])
    home, inbox = home_of(location), Inbox(location)
    intake = Intake(replace(home, written={**home.written, **given["namespaces"]}), inbox)
    tally = intake.tally
    try:
        order.run(intake, pause=lambda: _pause(tally, inbox))
    finally:
        inbox.release()
    if output_format == "json":
        print_json({**tally.to_dict(), "spooled": inbox.has_spooled})
    else:
        remark(*_refusals(tally))
        warn(*tally.warnings)
        show(*_report(tally, inbox.has_spooled))
    if tally.refused:
        sys.exit(1 if tally.accepted or tally.reads else 2)


def _pause(tally: Tally, inbox: Inbox) -> None:
    """dbt cannot run while we have a database file open, so a follower lets go of it."""
    inbox.release()
    remark(*(f"Refused: {refusal}" for refusal in tally.refusals))
    tally.refusals.clear()


def _refusals(tally: Tally) -> Iterator[str]:
    shown = tally.refusals[:_MOST_REFUSALS_SHOWN]
    yield from (f"Refused: {refusal}" for refusal in shown)
    if 0 < len(shown) < tally.refused:
        yield f"{tally.refused - len(shown):,} more were refused."


def _report(tally: Tally, has_spooled: bool) -> Iterator[str]:
    repeated = f" ({tally.repeated:,} known already)" if tally.repeated else ""
    reads = f" and {count(tally.reads, 'read')}" if tally.reads else ""
    refused = f" Refused {tally.refused:,}." if tally.refused else ""
    yield f"Took in {count(tally.accepted, 'report')}{repeated}{reads}.{refused}"
    found = {"dashboard": tally.dashboards, "chart": tally.charts, "field": tally.fields}
    if any(found.values()) or tally.removed:
        counts = listed([count(number, kind) for kind, number in found.items() if number] or ["nothing"])
        yield f"Found {counts}." + (f" Removed {tally.removed:,} that are gone." if tally.removed else "")
    if has_spooled:
        yield "Another process has the database file, so they wait beside it for the next run or command."
