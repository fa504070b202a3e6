"""Debezium's own OpenLineage events.

One run names each table and each topic in an event of its own, so adding them up would lead every table to
every topic. The connector's configuration, which each event carries, says which belong together.
"""

from contextlib import suppress
from dataclasses import replace

from dbt_provenance.exchange.ingest.debezium import Topics, kafka_of
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.graph.reports import Mention, Report, ReportedEdge


def paired(report: Report, settings: list[str], home: Home) -> Report:
    """`settings` are as `key=value`. Where they do not tell, an output has no parent."""
    config = {key: value for key, _, value in (one.partition("=") for one in settings)}
    inputs = [one for one in report.mentions if one.role == "input"]
    outputs = [replace(one, names_parents=True) for one in report.mentions if one.role == "output"]
    with suppress(BadEntryError):
        if "topics" in config:
            return replace(report, mentions=(*inputs, *(_with_topics(one, config, home) for one in outputs)))
        if inputs:
            return _captured(report, inputs, Topics(config, home))
    # A topic's columns are its table's. The event lists those of the envelope around them.
    outputs = [
        Mention(one.dataset, "output", names_parents=True) if _is_topic(one) else one for one in outputs
    ]
    return replace(report, mentions=(*inputs, *outputs))


def _captured(report: Report, tables: list[Mention], topics: Topics) -> Report:
    outputs = []
    for table in tables:
        parts = (table.dataset.name or table.dataset.fqn).split(".")
        name, database = ".".join(parts[-2:]), parts[-3] if len(parts) > 2 else None
        columns = [one.name for one in table.description.columns]
        edges = list(topics.edges(name, table.dataset, columns))
        outputs.append(topics.mention(topics.topic(name, database), edges))
        # Of what one run says of a dataset only the last counts, and a router may give a topic many tables.
        if topics.has_router:
            report = replace(report, job=report.job._replace(name=f"{report.job.name} ({name})"))
    return replace(report, mentions=(*tables, *outputs))


def _with_topics(table: Mention, config: dict[str, str], home: Home) -> Mention:
    topics = [one.strip() for one in config["topics"].split(",") if one.strip()]
    form = config.get("collection.name.format") or config.get("table.name.format") or "${topic}"
    name = f".{table.dataset.name or table.dataset.fqn}".casefold()
    edges = (
        ReportedEdge(home.dataset(kafka_of(config), topic).fqn)
        for topic in topics
        if len(topics) == 1
        or name.endswith(f".{form.replace('${topic}', topic.replace('.', '_'))}".casefold())
    )
    return replace(table, edges=tuple(edges))


def _is_topic(mention: Mention) -> bool:
    return (mention.dataset.namespace or "").startswith("kafka")
