"""Makes two target folders comparable, so that what still differs is what a person changed.

They may come from different targets, days and dbt commands. Each dataset is therefore given the relation
that it has in the earlier folder, and each model its SQL, if there is any way to know it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from dbt_provenance.analysis.review.version import Version
from dbt_provenance.dbt_host.manifest_details import Entry
from dbt_provenance.dbt_host.target_folder import TargetFolder
from dbt_provenance.dbt_host.versions.macros import MacroSources
from dbt_provenance.dbt_host.volatile import Volatile
from dbt_provenance.errors import ArtifactError
from dbt_provenance.graph.project import ROW_SETTINGS, Node, Project, Relation, Schema
from dbt_provenance.tracing.project.code import ProjectCode
from dbt_provenance.tracing.project.compiled import inlined, with_names_replaced, without_limits
from dbt_provenance.tracing.project.datasets import Datasets
from dbt_provenance.tracing.project.query import dialect_of

_SETTINGS = (
    *("materialized", "database", "schema", "alias", "unique_key", "incremental_strategy"),
    *("strategy", "updated_at", "check_cols"),
)
_WRITE_SETTINGS = ("on_schema_change", *(key for key in ROW_SETTINGS if key not in _SETTINGS))
"""One that is set in the model's file is part of its code, and dbt may have rendered a time into it."""


def comparable_versions(state: TargetFolder, target: TargetFolder) -> tuple[Version, Version]:
    """The project before and after."""
    if state.project.name != target.project.name and not state.project.nodes.keys() & target.project.nodes:
        raise ArtifactError(
            f"{state.path} holds the project '{state.project.name}' and {target.path} holds "
            f"'{target.project.name}'. Pass --state the artifacts of an earlier version of the same project."
        )
    before, after = _Folder(state), _Folder(target)
    after.move_to(before.nodes)
    shared = [node.id for node in after.nodes.values() if node.relation and node.id in before.nodes]
    edited = {node_id for node_id in shared if not _has_same_code(before, after, node_id)}
    for node_id in shared:
        if node_id not in edited:
            _share_sql(before, after, node_id)
    return before.version(edited), after.version(edited)


class _Folder:
    def __init__(self, folder: TargetFolder) -> None:
        self._folder = folder
        self.macros = MacroSources(folder.manifest)
        self.nodes = dict(folder.project.nodes)
        self._real_relations: dict[str, Relation] = {}
        volatile = Volatile(folder.manifest["metadata"])
        for node in self.nodes.values():
            sql = node.compiled and volatile.removed_from(without_limits(node.compiled), node.code)
            if sql != node.compiled:
                self.set_sql(node.id, sql)

    def entry(self, node_id: str) -> Entry:
        section = {"source": "sources", "function": "functions"}.get(self.nodes[node_id].kind, "nodes")
        entry: Entry = self._folder.manifest[section][node_id]
        return entry

    def set_sql(self, node_id: str, sql: str | None) -> None:
        self.nodes[node_id] = replace(self.nodes[node_id], compiled=sql)

    def move_to(self, earlier: Mapping[str, Node]) -> None:
        """Give each dataset its earlier relation, unless a new node has taken that."""
        project = self._folder.project
        taken = {node.relation for node in self.nodes.values() if node.id not in earlier}
        names: dict[str, tuple[str, str]] = {}
        for node in project.nodes.values():
            old = earlier.get(node.id)
            if not (old and old.relation and node.relation):
                continue
            if old.relation != node.relation and old.relation not in taken:
                self.nodes[node.id] = replace(self.nodes[node.id], relation=old.relation, quoted=old.quoted)
                self._real_relations[old.relation.fqn] = node.relation
                names[node.id] = (node.quoted or "", old.quoted or "")
        for node in list(self.nodes.values()) if names else ():
            if node.compiled:
                read = (names.get(one.id) for one in (node, *project.inputs_of(node.id)))
                self.set_sql(node.id, with_names_replaced(node.compiled, dict(filter(None, read))))

    def code_behind(self, node_id: str) -> list[tuple[Node, Entry]]:
        """A node and the ephemeral models that it inlines."""
        return [(node, self.entry(node.id)) for node in inlined(self.nodes[node_id], self.nodes)]

    def version(self, edited: set[str]) -> Version:
        project, catalog = self._folder.project, self._folder.catalog
        project = replace(project, nodes=self.nodes)
        code = code_of(project)
        for node in self.nodes.values():
            if node.relation and node.code and node.language == "sql" and not node.compiled:
                self.set_sql(node.id, code.first_run(node))

        def schemas(relations: Iterable[Relation]) -> dict[str, Schema]:
            real = {each.fqn: self._real_relations.get(each.fqn, each) for each in relations}
            found = catalog(real.values())
            return {fqn: found[relation.fqn] for fqn, relation in real.items() if relation.fqn in found}

        return Version(
            project=project,
            schemas=schemas,
            catalog_time=catalog.written_at if catalog.exists else None,
            catalog_is_current=catalog.is_current,
            edited=edited,
            settings=lambda node_id: _settings(self.entry(node_id)),
        )


def _has_same_code(before: _Folder, after: _Folder, node_id: str) -> bool:
    old, new = before.code_behind(node_id), after.code_behind(node_id)
    if [_code(*each) for each in old] != [_code(*each) for each in new]:
        return False
    # A manifest lists more of the macros once it is compiled, so each side's list is looked up in both.
    called: set[str] = set()
    for side, code in ((before, old), (after, new)):
        called.update(macro for _, entry in code for macro in side.macros.behind(entry))
    return all(before.macros.code_of(macro) == after.macros.code_of(macro) for macro in called)


def _code(node: Node, entry: Entry) -> tuple[object, ...]:
    content = entry.get("checksum") if node.kind == "seed" else node.code.replace("\r\n", "\n")
    return node.id, content, set(node.parents)


def _share_sql(before: _Folder, after: _Folder, node_id: str) -> None:
    """Code that nobody touched can do with one compilation, and an incremental model's must."""
    old, new = before.nodes[node_id], after.nodes[node_id]
    if not (old.compiled and new.compiled):
        if sql := old.compiled or new.compiled:
            before.set_sql(node_id, sql)
            after.set_sql(node_id, sql)
    elif new.materialization == "incremental" and reads_itself(old) != reads_itself(new):
        after.set_sql(node_id, old.compiled)


def code_of(project: Project) -> ProjectCode:
    """For rendering with no catalog."""
    return ProjectCode(Datasets(project, lambda _: {}), dialect_of(project.adapter))


def reads_itself(node: Node) -> bool:
    return (node.quoted or "") in (node.compiled or "")


def _settings(entry: Entry) -> dict[str, object]:
    """As written, not as rendered: a schema that is named after the target is no change."""
    if "identifier" in entry:
        return {"identifier": entry["identifier"]}
    written = entry.get("unrendered_config") or {}
    settings = {key: written.get(key) for key in _SETTINGS}
    settings |= {
        key: None if key in (entry.get("raw_code") or "") else written.get(key) for key in _WRITE_SETTINGS
    }
    return {**settings, "materialized": settings["materialized"] or entry["config"].get("materialized")}
