"""What a target folder says of the relations that were built, for a comparison of data."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from dbt_provenance.analysis.data_diff.request import BuildKind, LastBuild, Target
from dbt_provenance.dbt_host.artifacts import read_run_results
from dbt_provenance.dbt_host.manifest_details import Entry
from dbt_provenance.dbt_host.target_folder import TargetFolder
from dbt_provenance.dbt_host.versions import code_of
from dbt_provenance.dbt_host.versions.macros import MacroSources
from dbt_provenance.errors import ArtifactError
from dbt_provenance.graph.project import Node, Project
from dbt_provenance.store.store import as_utc
from dbt_provenance.tracing.project.code import ProjectCode
from dbt_provenance.tracing.project.compiled import as_written

_BUILDING = ("build", "run", "seed", "snapshot", "retry")
_KEYS = ("primary_key", "unique")


def built_target(folder: TargetFolder) -> Target:
    constraints = {
        node_id: list(_key_constraints(entry)) for node_id, entry in folder.manifest["nodes"].items()
    }
    kind_compiled = partial(_kind_compiled, folder.project, code_of(folder.project))
    macro_code = MacroSources(folder.manifest).code_of
    return Target(folder.project.nodes, kind_compiled, macro_code, constraints, dict(_outcomes(folder)))


def _key_constraints(entry: Entry) -> Iterator[list[str]]:
    for kind in _KEYS:
        for constraint in entry.get("constraints") or ():
            if constraint.get("type") == kind and constraint.get("columns"):
                yield constraint["columns"]
        for name, column in (entry.get("columns") or {}).items():
            if any(constraint.get("type") == kind for constraint in column.get("constraints") or ()):
                yield [name]


def _outcomes(folder: TargetFolder) -> Iterator[tuple[str, LastBuild]]:
    """Only the run that wrote the manifest is sure to have built the code in it."""
    try:
        run = read_run_results(folder.path)
    except ArtifactError:
        return
    flags, nodes = run.get("args") or {}, folder.project.nodes
    is_same_run = run["metadata"].get("invocation_id") == folder.manifest["metadata"].get("invocation_id")
    mode = "empty" if flags.get("empty") else "sample" if flags.get("sample") else "full"
    for result in run["results"] if is_same_run and flags.get("which") in _BUILDING else ():
        if (node := nodes.get(result["unique_id"])) and node.quoted:
            ended = as_utc(run["metadata"]["generated_at"])
            is_refresh = bool(flags.get("full_refresh") or node.config.get("full_refresh"))
            yield node.id, LastBuild(result["status"], mode, _window(flags), ended, is_refresh, node.compiled)


def _kind_compiled(project: Project, code: ProjectCode, node: Node) -> BuildKind:
    if node.language != "sql" or not node.compiled or not code.has_branches(node):
        return "unknown"
    branches = code.branches(node, as_written(node, project))
    if not branches or branches.first == branches.later:
        return "unknown"
    return "incremental" if branches.is_later_compiled else "full"


def _window(flags: Mapping[str, Any]) -> tuple[datetime, datetime] | None:
    with suppress(LookupError, TypeError, ValueError):
        return as_utc(flags["sample"]["start"]), as_utc(flags["sample"]["end"])
    return None
