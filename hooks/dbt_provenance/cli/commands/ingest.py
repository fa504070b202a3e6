"""`dbt-provenance ingest`: take in lineage from outside dbt."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dbt_provenance.cli.options import format_option, location_options, print_json
from dbt_provenance.cli.render import show
from dbt_provenance.dbt_host.inbox import Inbox, home_of
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.exchange.ingest.intake import Intake, Tally
from dbt_provenance.exchange.ingest.kafka import is_topic, take_topic
from dbt_provenance.exchange.ingest.log_formats import LogColumns
from dbt_provenance.exchange.ingest.sources import KINDS, Options, Sources, files_in
from dbt_provenance.words import count

_MOST_REFUSALS_SHOWN = 50


def _pairs(_: click.Context, option: click.Parameter, written: Sequence[str]) -> dict[str, str]:
    pairs = [item.partition("=") for item in written]
    if not all(key and value for key, _, value in pairs):
        raise click.BadParameter(f"write it as {option.metavar}.")
    return {key: value for key, _, value in pairs}


def _existing(_: click.Context, __: click.Parameter, sources: Sequence[str]) -> Sequence[str]:
    for source in sources:
        if source != "-" and not is_topic(source) and not Path(source).exists():
            raise click.BadParameter(f"there is no file {source}.")
    return sources


@click.command("ingest")
@click.argument("sources", metavar="[FILE|FOLDER|-|kafka://HOST:PORT/TOPIC]...", nargs=-1, callback=_existing)
@click.option(
    "--kind", type=click.Choice(KINDS), help="How to read input whose name does not say. Else JSON."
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
@click.option("--default-schema", help="Where a query log's bare table names are. Else public, or main.")
@click.option("--brokers", metavar="HOST:PORT", help="The Kafka cluster that Debezium connectors write to.")
@click.option("--kafka", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="A consumer's setting.")
@click.option("--follow", is_flag=True, help="Keep reading a Kafka topic until interrupted.")
@click.option("--forget", multiple=True, metavar="JOB", help="End the lineage that a job has reported.")
@format_option()
@location_options
def command(location: Location, sources: Sequence[str], output_format: str, **given: Any) -> None:
    """Add lineage from outside dbt: OpenLineage events, declarations, Debezium connectors or a query log.

    Input may be gzipped. Good entries are kept: it exits with 1 if some were refused, and 2 if all were.

    \b
    Example:
      dbt-provenance ingest spark-events.jsonl.gz lineage.yml
      dbt-provenance ingest kafka://broker:9092/openlineage --follow
      dbt-provenance ingest --table audit.queries
    """
    if not (sources or given["tables"] or given["forget"]):
        if sys.stdin.isatty():
            raise click.UsageError("Name a file, a folder, a topic or a --table, or pipe events in.")
        sources = ["-"]
    home = home_of(location)
    inbox = Inbox(location)
    intake = Intake(replace(home, written={**home.written, **given["namespaces"]}), inbox)
    try:
        _take_all(intake, inbox, sources, given)
    finally:
        inbox.release()
    tally = intake.tally
    if output_format == "json":
        print_json({**tally.to_dict(), "spooled": inbox.has_spooled})
    else:
        _show(tally, inbox.has_spooled)
    if tally.refused:
        raise SystemExit(1 if tally.accepted or tally.reads else 2)


def _take_all(intake: Intake, inbox: Inbox, named: Sequence[str], given: dict[str, Any]) -> None:
    columns = LogColumns(given["time_column"], given["user_column"], given["query_column"])
    options = Options(given["kind"], columns, given["dialect"], given["default_schema"], given["brokers"])
    sources = Sources(intake, options)
    for job in given["forget"]:
        sources.forget(job)
    for source in named:
        if is_topic(source):
            # dbt cannot run while we have a DuckDB file open, so a follower lets go of it.
            after_batch = (lambda: _pause(intake.tally, inbox)) if given["follow"] else lambda: None
            with suppress(KeyboardInterrupt):
                take_topic(intake, source, given["kafka"], given["follow"], after_batch)
        elif source == "-":
            sources.take_stream("standard input", sys.stdin.buffer)
        else:
            for file in files_in(Path(source)):
                sources.take_file(file)
        intake.flush()
    for table in given["tables"]:
        sources.take_table(table)
    intake.flush()
    intake.tally.warnings += sources.unmapped_namespaces()


def _pause(tally: Tally, inbox: Inbox) -> None:
    inbox.release()
    show(*(f"Refused: {refusal}" for refusal in tally.refusals), stderr=True)
    tally.refusals.clear()


def _show(tally: Tally, has_spooled: bool) -> None:
    shown = tally.refusals[:_MOST_REFUSALS_SHOWN]
    more = [f"{tally.refused - len(shown):,} more were refused."] if 0 < len(shown) < tally.refused else []
    warnings = (f"Warning: {warning}" for warning in tally.warnings)
    show(*(f"Refused: {refusal}" for refusal in shown), *more, *warnings, stderr=True)
    repeated = f" ({tally.repeated:,} known already)" if tally.repeated else ""
    reads = f" and {count(tally.reads, 'read')}" if tally.reads else ""
    refused = f" Refused {tally.refused:,}." if tally.refused else ""
    show(f"Took in {count(tally.accepted, 'report')}{repeated}{reads}.{refused}")
    if has_spooled:
        show("Another process has the DuckDB file, so they wait beside it for the next run or command.")
