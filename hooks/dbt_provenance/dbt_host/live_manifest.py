"""The manifest of a running dbt, spelled as manifest.json spells it, without converting all of it."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timezone
from functools import cached_property, partial
from typing import Any

from dbt_common.invocation import get_invocation_id

from dbt_provenance.dbt_host.configuration import target_dir_of
from dbt_provenance.dbt_host.manifest_details import Entry
from dbt_provenance.dbt_host.microbatch import batch_sql
from dbt_provenance.iterables import LazyMapping

_SECTIONS = (
    "nodes",
    "sources",
    "functions",
    "exposures",
    "metrics",
    "semantic_models",
    "groups",
    "unit_tests",
)


def live_manifest(manifest: Any, config: Any) -> dict[str, Any]:
    """Jinja's `graph` has the nodes as mappings: before 1.12 as they were parsed, and without unit tests."""
    sql_of = partial(batch_sql, target_dir=target_dir_of(config), parsed_at=manifest.metadata.generated_at)

    def section(name: str) -> Mapping[str, Entry]:
        nodes, parsed = getattr(manifest, name, {}), manifest.flat_graph.get(name)
        return LazyMapping(nodes, lambda node_id: _Entry(nodes[node_id], parsed, sql_of))

    return {
        **{name: section(name) for name in _SECTIONS},
        "metadata": {
            "project_name": config.project_name,
            "adapter_type": config.credentials.type,
            "invocation_id": get_invocation_id(),
            "generated_at": datetime.now(timezone.utc).isoformat(),
        },
        "macros": LazyMapping(manifest.macros, lambda macro: {"macro_sql": manifest.macros[macro].macro_sql}),
        "config": config,
    }


class _Entry(Mapping[str, Any]):
    """Finding a node's children reads the parents of every entry, which converts none."""

    def __init__(
        self, node: Any, parsed: Mapping[str, Entry] | None, sql_of: Callable[[Entry], str | None]
    ) -> None:
        self._node = node
        self._parsed = parsed
        self._sql_of = sql_of

    @cached_property
    def _entry(self) -> Entry:
        return self._parsed[self._node.unique_id] if self._parsed else self._node.to_dict(omit_none=False)

    def __getitem__(self, key: str) -> Any:
        if key == "compiled_code":
            return getattr(self._node, key, None) or self._sql_of(self._entry)
        if key == "depends_on" and hasattr(self._node, key):
            return vars(self._node.depends_on)
        return self._entry[key]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._entry, "compiled_code": None})

    def __len__(self) -> int:
        return sum(1 for _ in self)
