"""Turns a manifest, as manifest.json spells it, into a `Project`. Each node is converted on first use."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from dbt_provenance.dbt_host.definitions import ManifestDefinitions
from dbt_provenance.dbt_host.manifest_details import Entry, dependencies_of, details_of
from dbt_provenance.dbt_host.outside_text import OutsideText
from dbt_provenance.errors import ArtifactError
from dbt_provenance.graph.project import BUILT_KINDS, ColumnDoc, Kind, Node, Project, Relation
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import LazyMapping

OWN_SOURCES = "source.provenance."

# By the first part of a unique id. Hook operations, analyses and saved queries are no nodes of ours.
_HOMES: dict[str, tuple[str, Kind]] = {
    "model": ("nodes", "model"),
    "seed": ("nodes", "seed"),
    "snapshot": ("nodes", "snapshot"),
    "test": ("nodes", "test"),
    "source": ("sources", "source"),
    "function": ("functions", "function"),
    "unit_test": ("unit_tests", "test"),
    "exposure": ("exposures", "exposure"),
    "metric": ("metrics", "metric"),
    "semantic_model": ("semantic_models", "semantic_model"),
}


def project_from_manifest(manifest: Mapping[str, Any]) -> Project:
    """The project that a manifest describes. This reads the metadata alone, so it costs nothing."""
    metadata = manifest.get("metadata") or {}
    nodes = _Nodes(manifest)
    return Project(
        name=metadata.get("project_name") or "",
        adapter=metadata.get("adapter_type") or "",
        nodes=nodes,
        children=LazyMapping(nodes, lambda node_id: tuple(nodes.children[node_id])),
        definitions=nodes.definitions,
    )


class _Nodes(Mapping[str, Node]):
    def __init__(self, manifest: Mapping[str, Any]) -> None:
        self._sections: dict[str, Mapping[str, Entry]] = {
            section: manifest.get(section) or {} for section, _ in _HOMES.values()
        }
        self._groups: Mapping[str, Entry] = manifest.get("groups") or {}
        self._converted: dict[str, Node] = {}
        self.definitions = ManifestDefinitions(manifest, self)
        self._outside_text = OutsideText(manifest, self.definitions.beside(manifest.get("later")))

    def __contains__(self, node_id: object) -> bool:
        if not isinstance(node_id, str) or node_id.startswith(OWN_SOURCES):
            return False
        home = _HOMES.get(node_id.partition(".")[0])
        return home is not None and node_id in self._sections[home[0]]

    def __iter__(self) -> Iterator[str]:
        return (node_id for section in self._sections.values() for node_id in section if node_id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, node_id: str) -> Node:
        if node_id not in self._converted:
            if node_id not in self:
                raise KeyError(node_id)
            try:
                self._converted[node_id] = self._convert(node_id)
            except (AttributeError, KeyError, TypeError) as error:
                raise ArtifactError(
                    f"The manifest's entry for {node_id} is not as dbt writes it ({error!r}). "
                    "Run `dbt compile` to write it again."
                ) from error
        return self._converted[node_id]

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """Every node's direct children, found without converting any."""
        children: dict[str, list[str]] = {node_id: [] for node_id in self}
        for node_id in children:
            for parent in children.keys() & dependencies_of(self._entry(node_id)):
                children[parent].append(node_id)
        return children

    def _entry(self, node_id: str) -> Entry:
        section, _ = _HOMES[node_id.partition(".")[0]]
        return self._sections[section][node_id]

    def _convert(self, node_id: str) -> Node:
        _, kind = _HOMES[node_id.partition(".")[0]]
        entry = self._entry(node_id)
        config = entry.get("config") or {}
        materialization = config.get("materialized") if kind in BUILT_KINDS else None
        is_dataset = kind == "source" or (kind in BUILT_KINDS and materialization != "ephemeral")
        meta = {**(entry.get("source_meta") or {}), **_meta(entry)}
        parents = unique(parent for parent in dependencies_of(entry) if parent in self)
        node = Node(
            id=node_id,
            kind=kind,
            name=_name(entry, kind),
            package=entry.get("package_name") or "",
            relation=_relation(entry) if is_dataset else None,
            quoted=entry.get("relation_name") if is_dataset else None,
            materialization=materialization,
            language=entry.get("language") or "sql",
            parents=parents,
            description=entry.get("description") or "",
            owners=self._owners(entry, meta),
            tags=_tags(entry),
            meta=meta,
            columns={name: _column(name, column) for name, column in (entry.get("columns") or {}).items()},
            path=(entry.get("original_file_path") or "").replace("\\", "/"),
            details=details_of(kind, entry, parents),
            deferred=_relation(entry["defer_relation"]) if entry.get("defer_relation") else None,
            config=config,
            code=entry.get("raw_code") or "",
            compiled=entry.get("compiled_code"),
        )
        return self._outside_text.removed_from(node, entry)

    def _owners(self, entry: Entry, meta: Mapping[str, Any]) -> tuple[str, ...]:
        group = entry.get("group") or (entry.get("config") or {}).get("group")
        group_owner = self._group_owners.get(group) if group else None
        return unique(_people([meta.get("owner"), meta.get("owners"), entry.get("owner"), group_owner]))

    @cached_property
    def _group_owners(self) -> dict[str, Any]:
        return {group["name"]: group.get("owner") for group in self._groups.values()}


def _name(entry: Entry, kind: Kind) -> str:
    if kind == "source":
        return f"{entry['source_name']}.{entry['name']}"
    if kind == "model" and entry.get("version") is not None:
        return f"{entry['name']}_v{entry['version']}"
    return str(entry["name"])


def _relation(entry: Entry) -> Relation:
    name = entry.get("alias") or entry.get("identifier") or entry["name"]
    return Relation(entry.get("database") or None, entry["schema"], name)


def _column(name: str, column: Entry) -> ColumnDoc:
    return ColumnDoc(
        name=column.get("name") or name,
        description=column.get("description") or "",
        data_type=column.get("data_type"),
        tags=_tags(column),
        meta=_meta(column),
    )


def _meta(entry: Entry) -> dict[str, Any]:
    return {**(entry.get("meta") or {}), **((entry.get("config") or {}).get("meta") or {})}


def _tags(entry: Entry) -> tuple[str, ...]:
    written = (entry.get("tags") or (), (entry.get("config") or {}).get("tags") or ())
    return unique(tag for tags in written for tag in ([tags] if isinstance(tags, str) else tags))


def _people(written: Any) -> Iterator[str]:
    """The names and addresses in an owner, which people write as text, a list or a mapping."""
    if isinstance(written, Mapping):
        yield from _people([written.get("name"), written.get("email")])
    elif isinstance(written, list | tuple):
        for item in written:
            yield from _people(item)
    elif written is not None and str(written).strip():
        yield str(written).strip()
