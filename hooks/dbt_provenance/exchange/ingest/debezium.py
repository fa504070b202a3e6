"""A Debezium connector's configuration, as edges from tables to topics. Its passwords are not kept."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.exchange.ingest.statements import Statements
from dbt_provenance.graph.lineage import Subtype
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.reports import (
    Dataset,
    DescribedColumn,
    Description,
    Mention,
    ReportedEdge,
    in_order,
)
from dbt_provenance.warehouses.other_systems import (
    DEBEZIUM_CATALOGS,
    DEBEZIUM_SCHEMES,
    IN_UPPER_CASE,
    WITHOUT_SCHEMAS,
)

_ROUTERS = {
    "RegexRouter": ("regex", "replacement"),
    "ByLogicalTableRouter": ("topic.regex", "topic.replacement"),
    "ToLogicalTopicRouter": ("topic.regex", "topic.replacement"),
}
_HARMLESS_TRANSFORMS = {
    *_ROUTERS,
    "ExtractNewRecordState",
    "Filter",
    "TimezoneConverter",
    "PartitionRouting",
    "OpenLineage",
}
"""These leave a row's columns as they are."""
_BY_SCHEMA, _BY_DATABASE = "SchemaTopicNamingStrategy", "DefaultTopicNamingStrategy"
_REPORTED_BROKERS = "openlineage.integration.dataset.kafka.bootstrap.servers"
_CLASSES = tuple(f"io.debezium.connector.{kind}." for kind in DEBEZIUM_SCHEMES)
_PLUGGABLE = "database.pdb.name"
_VIEWS = ("view", "materialized_view")
"""These write nothing to the log that Debezium reads."""
_is_a_plain_name = re.compile(r"\^?([\w-]+)\\?\.([\w-]+)\$?").fullmatch


def is_connector(value: Mapping[str, Any]) -> bool:
    config = value.get("config", value)
    return isinstance(config, dict) and "connector.class" in config


def from_properties(text: str) -> dict[str, str]:
    """The settings in a .properties file of Kafka Connect or Debezium Server."""
    text = re.sub(r"\\\n\s*", "", text)
    pairs = re.findall(r"(?m)^[ \t]*([^#!\s=:]+)[ \t]*[=:](.*)$", text)
    return {
        re.sub(r"^debezium\.(source\.)?", "", key): re.sub(r"\\(.)", r"\1", value.strip())
        for key, value in pairs
    }


def kafka_of(config: Mapping[str, str], brokers: str | None = None) -> str:
    """The namespace of a connector's topics."""
    keys = [
        key for key in (_REPORTED_BROKERS, *config) if key in config and key.endswith("bootstrap.servers")
    ]
    listed = (config[key] for key in keys if "${" not in config[key])
    broker = (brokers or next(listed, "")).split(",")[0].strip()
    return f"kafka://{broker.rpartition('://')[2]}" if broker else "kafka"


class Topics:
    """What a source connector makes of a table, which goes by `schema.table` or else `database.table`."""

    def __init__(self, config: Mapping[str, str], home: Home, brokers: str | None = None) -> None:
        self._config = config
        self._home = home
        kind = re.match(r"io\.debezium\.connector\.(\w+)\.", config.get("connector.class", ""))
        self._scheme = DEBEZIUM_SCHEMES.get(kind[1], "") if kind else ""
        self._prefix = self._required("topic.prefix", "database.server.name")
        self._kafka = kafka_of(config, brokers)
        self._naming = config.get("topic.naming.strategy", "").rpartition(".")[2]
        self._transforms = {
            name: config.get(f"transforms.{name}.type", "").rpartition(".")[2]
            for name in self._listed("transforms")
        }
        self.has_router = any(kind in _ROUTERS for kind in self._transforms.values())
        self._refuse_guesses()

    def topic(self, table: str, database: str | None) -> Dataset:
        parts = table.split(".")
        if self._scheme in WITHOUT_SCHEMAS:
            parts = parts[-1:] if self._naming == _BY_SCHEMA else parts
        elif self._naming == _BY_DATABASE and self._scheme:
            parts = [database or "", parts[-1]] if self._scheme in DEBEZIUM_CATALOGS else parts[-1:]
        elif "database.names" in self._config:
            parts = [database or "", *parts]
        topic = self._config.get("topic.delimiter", ".").join(filter(None, [self._prefix, *parts]))
        # Debezium replaces what Kafka does not allow in a topic's name.
        topic = re.sub(r"[^A-Za-z0-9._-]", "_", topic)
        for name, kind in self._transforms.items():
            if kind in _ROUTERS:
                setting = f"transforms.{name}"
                pattern, replacement = (self._required(f"{setting}.{key}") for key in _ROUTERS[kind])
                topic = _routed(topic, pattern, replacement, setting)
        return self._home.dataset(self._kafka, topic)

    def edges(self, table: str, dataset: Dataset, columns: Iterable[str]) -> Iterator[ReportedEdge]:
        yield ReportedEdge(dataset.fqn)
        if not _HARMLESS_TRANSFORMS.issuperset(self._transforms.values()):
            return
        for column in columns:
            name = f"{table}.{column}"
            is_hashed = self._is_under("column.mask.hash.", name)
            if self._admits("column", name) and not self._is_under("column.mask.with.", name):
                is_altered = is_hashed or self._is_under("column.truncate.to.", name)
                subtype: Subtype = "TRANSFORMATION" if is_altered else "IDENTITY"
                yield ReportedEdge(dataset.fqn, column, column, "DIRECT", subtype, is_hashed)

    @staticmethod
    def mention(topic: Dataset, edges: Sequence[ReportedEdge]) -> Mention:
        names = dict.fromkeys(edge.column for edge in edges if edge.column)
        description = Description(tuple(DescribedColumn(name, "") for name in names))
        return Mention(topic, "output", description, in_order(edges), names_parents=True)

    def _refuse_guesses(self) -> None:
        config = self._config
        if config.get("sink.type", "kafka") != "kafka":
            raise BadEntryError("must be kafka, since other sinks are not followed", "sink.type")
        if self._naming not in ("", _BY_SCHEMA, _BY_DATABASE):
            raise BadEntryError("names topics in a way that is not followed", "topic.naming.strategy")
        for name, kind in self._transforms.items():
            setting = f"transforms.{name}"
            is_followed = kind in _ROUTERS and f"{setting}.predicate" not in config
            routes = "Router" in kind or "Topic" in kind or config.get(f"{setting}.route.by.field")
            if routes and not is_followed:
                raise BadEntryError(
                    "picks topics by each record, so the configuration cannot tell them", setting
                )

    def _admits(self, level: str, name: str) -> bool:
        included = self._listed(f"{level}.include.list", f"{level}.whitelist") or [".*"]
        excluded = self._listed(f"{level}.exclude.list", f"{level}.blacklist")
        return any(_fits(one, name) for one in included) and not any(_fits(one, name) for one in excluded)

    def _is_under(self, prefix: str, name: str) -> bool:
        keys = (key for key in self._config if key.startswith(prefix))
        return any(_fits(pattern, name) for key in keys for pattern in self._listed(key))

    def _listed(self, *keys: str) -> list[str]:
        written = next((self._config[key] for key in keys if self._config.get(key)), "")
        return [item.strip() for item in written.split(",") if item.strip()]

    def _required(self, *keys: str) -> str:
        key = next((one for one in keys if self._config.get(one)), None)
        if key is None:
            raise BadEntryError("is missing", keys[0])
        if "${" in self._config[key]:
            raise BadEntryError("holds a placeholder. Write its value there", key)
        return self._config[key].strip()


class Connector(Topics):
    """A whole configuration, which also says where the tables are, and which."""

    def __init__(self, value: Mapping[str, Any], home: Home, brokers: str | None) -> None:
        config = {key: str(item) for key, item in value.get("config", value).items() if item is not None}
        if not config.get("connector.class", "").startswith(_CLASSES):
            raise BadEntryError(
                f"must be Debezium's connector for {', '.join(DEBEZIUM_SCHEMES)}", "connector.class"
            )
        super().__init__(config, home, brokers)
        self.name = str(value.get("name") or config.get("name") or self._prefix)
        port = [self._required("database.port")] if config.get("database.port") else []
        self._namespace = f"{self._scheme}://{':'.join([self._required('database.hostname'), *port])}"
        self._database = None
        if self._scheme not in WITHOUT_SCHEMAS:
            # The tables of a container database are in its pluggable one.
            database = self._required("database.dbname", "database.names")
            self._database = self._normalized(
                self._required(_PLUGGABLE) if config.get(_PLUGGABLE) else database
            )
        if "," in (self._database or ""):
            raise BadEntryError(
                "lists several databases, so it is not known which has each table", "database.names"
            )
        self._included = self._listed("table.include.list", "table.whitelist") or [".*"]

    @property
    def has_patterns(self) -> bool:
        """Whether it takes the graph's nodes to tell its tables."""
        return not all(map(_is_a_plain_name, self._included))

    def tables(self, nodes: Iterable[Node]) -> tuple[list[str], list[str]]:
        """The tables that it captures, and the patterns that none of `nodes` fits."""
        candidates = sorted(filter(None, map(self._table_of, nodes)))
        found: list[str] = []
        unmatched = []
        for pattern in self._included:
            if plain := _is_a_plain_name(pattern):
                found.append(self._normalized(".".join(plain.groups())))
            elif fitting := [one for one in candidates if _fits(pattern, one)]:
                found += fitting
            else:
                unmatched.append(pattern)
        return list(filter(self._captures, dict.fromkeys(found))), unmatched

    def mentions(self, tables: Iterable[str], statements: Statements) -> list[Mention]:
        mentions = []
        topics: dict[Dataset, list[ReportedEdge]] = {}
        for table in tables:
            dataset = self._dataset(table)
            schema = {} if dataset.namespace else statements.columns([dataset.fqn])[dataset.fqn]
            topics.setdefault(self.topic(table, self._database), []).extend(
                self.edges(table, dataset, schema)
            )
            mentions.append(Mention(dataset, "input"))
        return [*mentions, *(self.mention(topic, edges) for topic, edges in topics.items())]

    def _normalized(self, name: str) -> str:
        if self._scheme not in IN_UPPER_CASE:
            return name
        return name.strip('"') if name.startswith('"') else name.upper()

    def _table_of(self, node: Node) -> str | None:
        """Debezium's name for a node, if that is a table of the database that it reads."""
        name = node.fqn or node.details.get("name")
        if not name or node.materialization in _VIEWS:
            return None
        table = ".".join(name.split(".")[-2:])
        return table if self._dataset(table).fqn == (node.fqn or node.id) else None

    def _captures(self, table: str) -> bool:
        container = "database" if self._scheme in WITHOUT_SCHEMAS else "schema"
        return self._admits("table", table) and self._admits(container, table.partition(".")[0])

    def _dataset(self, table: str) -> Dataset:
        return self._home.dataset(self._namespace, ".".join(filter(None, [self._database, table])))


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
