"""A Debezium connector's configuration, as edges from tables to topics. Its passwords are not kept."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.exchange.ingest.statements import Statements
from dbt_provenance.graph.lineage import Subtype
from dbt_provenance.graph.reports import (
    Dataset,
    DescribedColumn,
    Description,
    Mention,
    ReportedEdge,
    in_order,
)

_SCHEMES = {
    "postgresql": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
    "sqlserver": "mssql",
    "oracle": "oracle",
}
_ROUTERS = {
    "RegexRouter": ("regex", "replacement"),
    "ByLogicalTableRouter": ("topic.regex", "topic.replacement"),
    "ToLogicalTopicRouter": ("topic.regex", "topic.replacement"),
}
_HARMLESS_TRANSFORMS = {*_ROUTERS, "ExtractNewRecordState", "Filter", "TimezoneConverter", "PartitionRouting"}
"""These leave a row's columns as they are."""
_is_a_plain_name = re.compile(r"\^?([\w-]+)\\?\.([\w-]+)\$?").fullmatch


class Captured(NamedTuple):
    connector: str
    mentions: tuple[Mention, ...]
    unmatched: list[str]
    """Patterns that no known table fits."""


def is_connector(value: Mapping[str, Any]) -> bool:
    config = value.get("config", value)
    return isinstance(config, dict) and "connector.class" in config


def from_properties(lines: Iterable[str]) -> dict[str, str]:
    """The settings in a .properties file of Kafka Connect or Debezium Server."""
    text = re.sub(r"\\\n\s*", "", "".join(lines))
    pairs = re.findall(r"(?m)^[ \t]*([^#!\s=:]+)[ \t]*[=:](.*)$", text)
    return {
        re.sub(r"^debezium\.(source\.)?", "", key): value.strip().replace("\\\\", "\\")
        for key, value in pairs
    }


def read_connector(
    value: Mapping[str, Any],
    home: Home,
    statements: Statements,
    known: Iterable[Dataset],
    brokers: str | None,
) -> Captured:
    """`known` are the datasets in the graph, among which a pattern's tables are sought."""
    connector = _Connector(
        {key: str(item) for key, item in value.get("config", value).items()}, home, brokers
    )
    tables, unmatched = connector.tables(list(known))
    topics: dict[Dataset, list[ReportedEdge]] = {}
    for table, dataset in tables.items():
        schema = {} if dataset.namespace else statements.columns([dataset.fqn])[dataset.fqn]
        topics.setdefault(connector.topic(table), []).extend(connector.edges(table, dataset, schema))
    mentions = [Mention(dataset, "input") for dataset in tables.values()]
    for topic, edges in topics.items():
        columns = tuple(
            DescribedColumn(name, "") for name in dict.fromkeys(one.column for one in edges) if name
        )
        mentions.append(Mention(topic, "output", Description(columns), in_order(edges), names_parents=True))
    name = str(value.get("name") or connector.config.get("name") or connector.prefix)
    return Captured(name, tuple(mentions), unmatched)


class _Connector:
    """A table goes by Debezium's name for it: `schema.table`, or in MySQL `database.table`."""

    def __init__(self, config: dict[str, str], home: Home, brokers: str | None) -> None:
        self.config = config
        self._home = home
        kind = re.match(r"io\.debezium\.connector\.(\w+)\.", config["connector.class"])
        if not kind or kind[1] not in _SCHEMES:
            raise BadEntryError(f"must be Debezium's connector for {', '.join(_SCHEMES)}", "connector.class")
        self._scheme = _SCHEMES[kind[1]]
        self.prefix = self._required("topic.prefix", "database.server.name")
        address = ":".join(filter(None, [self._required("database.hostname"), config.get("database.port")]))
        self._namespace = f"{self._scheme}://{address}"
        self._database = (
            None if self._scheme == "mysql" else self._required("database.dbname", "database.names")
        )
        if "," in (self._database or ""):
            raise BadEntryError(
                "lists several databases, so it is not known which has each table", "database.names"
            )
        listed = (item for key, item in config.items() if key.endswith("bootstrap.servers"))
        broker = (brokers or next(listed, "")).split(",")[0].strip()
        self._kafka = f"kafka://{broker.rpartition('://')[2]}" if broker else "kafka"
        self._transforms = {
            name: self.config.get(f"transforms.{name}.type", "").rpartition(".")[2]
            for name in self._listed("transforms")
        }

    def tables(self, known: list[Dataset]) -> tuple[dict[str, Dataset], list[str]]:
        seen = (".".join((one.name or one.fqn).split(".")[-2:]) for one in known)
        candidates = sorted(
            name for name, one in zip(seen, known, strict=True) if self._table(name).fqn == one.fqn
        )
        found: list[str] = []
        unmatched = []
        for pattern in self._listed("table.include.list", "table.whitelist") or [".*"]:
            plain = _is_a_plain_name(pattern)
            names = (
                [".".join(plain.groups())] if plain else [one for one in candidates if _fits(pattern, one)]
            )
            found += names
            unmatched += [] if names else [pattern]
        container = "database" if self._scheme == "mysql" else "schema"
        kept = (
            one for one in found if self._admits("table", one) and self._admits(container, one.split(".")[0])
        )
        return {table: self._table(table) for table in kept}, unmatched

    def topic(self, table: str) -> Dataset:
        database = [self._database] if "database.names" in self.config and self._database else []
        topic = self.config.get("topic.delimiter", ".").join([self.prefix, *database, *table.split(".")])
        for name, kind in self._transforms.items():
            setting = f"transforms.{name}"
            if kind in _ROUTERS and f"{setting}.predicate" not in self.config:
                pattern, replacement = (self._required(f"{setting}.{key}") for key in _ROUTERS[kind])
                topic = _routed(topic, pattern, replacement, setting)
            elif "Router" in kind or "Topic" in kind:
                raise BadEntryError(
                    "picks topics by each record, so the configuration cannot tell them", setting
                )
        return self._home.dataset(self._kafka, topic)

    def edges(self, table: str, dataset: Dataset, columns: Iterable[str]) -> Iterator[ReportedEdge]:
        yield ReportedEdge(dataset.fqn)
        for column in columns if {*self._transforms.values()} <= _HARMLESS_TRANSFORMS else ():
            name = f"{table}.{column}"
            is_hashed = self._is_under("column.mask.hash.", name)
            if self._admits("column", name) and not self._is_under("column.mask.with.", name):
                subtype: Subtype = "TRANSFORMATION" if is_hashed else "IDENTITY"
                yield ReportedEdge(dataset.fqn, column, column, "DIRECT", subtype, is_hashed)

    def _table(self, table: str) -> Dataset:
        return self._home.dataset(self._namespace, ".".join(filter(None, [self._database, table])))

    def _admits(self, level: str, name: str) -> bool:
        included = self._listed(f"{level}.include.list", f"{level}.whitelist") or [".*"]
        excluded = self._listed(f"{level}.exclude.list", f"{level}.blacklist")
        return any(_fits(one, name) for one in included) and not any(_fits(one, name) for one in excluded)

    def _is_under(self, prefix: str, name: str) -> bool:
        keys = (key for key in self.config if key.startswith(prefix))
        return any(_fits(pattern, name) for key in keys for pattern in self._listed(key))

    def _listed(self, *keys: str) -> list[str]:
        written = next((self.config[key] for key in keys if self.config.get(key)), "")
        return [item.strip() for item in written.split(",") if item.strip()]

    def _required(self, *keys: str) -> str:
        if written := next((self.config[key] for key in keys if self.config.get(key)), None):
            return written.strip()
        raise BadEntryError("is missing", keys[0])


def _fits(pattern: str, name: str) -> bool:
    try:
        return re.fullmatch(pattern, name, re.IGNORECASE) is not None
    except re.error as error:
        raise BadEntryError(f"the pattern {pattern} cannot be read: {error}") from None


def _routed(topic: str, pattern: str, replacement: str, setting: str) -> str:
    try:
        match = re.fullmatch(pattern, topic)
        return match.expand(re.sub(r"\$(\d)", r"\\g<\1>", replacement)) if match else topic
    except (re.error, IndexError) as error:
        raise BadEntryError(f"has a pattern that cannot be read: {error}", setting) from None
