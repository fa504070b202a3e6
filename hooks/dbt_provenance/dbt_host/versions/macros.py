"""The macros of a manifest: which ones a node's SQL comes from, and whether two manifests agree on them."""

from collections.abc import Mapping

from dbt_provenance.dbt_host.artifacts import Artifact
from dbt_provenance.dbt_host.manifest_details import Entry
from dbt_provenance.iterables import reachable


class MacroSources:
    def __init__(self, manifest: Artifact) -> None:
        self._entries: Mapping[str, Entry] = manifest.get("macros") or {}

    def behind(self, entry: Entry) -> list[str]:
        """The id of each macro that a node calls, directly or not."""
        return reachable(_called_by(entry), lambda macro_id: _called_by(self._entries.get(macro_id, {})))

    def code_of(self, macro_id: str) -> str:
        return str(self._entries.get(macro_id, {}).get("macro_sql", ""))


def _called_by(entry: Entry) -> list[str]:
    return list((entry.get("depends_on") or {}).get("macros") or ())
