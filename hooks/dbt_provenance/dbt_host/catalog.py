"""The schemas that a target folder knows of: catalog.json, and the headers of seed files."""

import csv
import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dbt_provenance.dbt_host.artifacts import Artifact, read_catalog
from dbt_provenance.errors import ArtifactError
from dbt_provenance.graph.graph import spelling_in
from dbt_provenance.graph.project import Project, Relation, Schema


class CatalogFile:
    """Call it with relations to get their columns by fqn, as from a warehouse."""

    def __init__(self, target_dir: Path, manifest: Artifact, project: Project) -> None:
        catalog = read_catalog(target_dir)
        self.exists = catalog is not None
        self.is_current = catalog is not None and _is_current(catalog["metadata"], manifest["metadata"])
        """Whether it is no older than the manifest."""
        self.written_at = _written_at(catalog["metadata"]) if catalog else ""
        try:
            self._schemas = _schemas_in(catalog or {})
        except (AttributeError, KeyError, TypeError) as error:
            raise ArtifactError(
                f"{target_dir / 'catalog.json'} is not as dbt writes it ({error!r}). "
                "Run `dbt docs generate` to write it again."
            ) from error
        self._spelling = spelling_in(self._schemas)
        self._headers: dict[str, Schema] = {}
        for node_id, entry in manifest["nodes"].items():
            if node_id.startswith("seed.") and (seed := project.nodes[node_id]).relation:
                recorded = self._recorded(seed.relation)
                if not (recorded and self.is_current) and (header := _header(entry, target_dir)):
                    self._headers[seed.relation.fqn] = _typed(header, recorded)

    def __call__(self, relations: Iterable[Relation]) -> dict[str, Schema]:
        found = {each.fqn: self._headers.get(each.fqn) or self._recorded(each) for each in relations}
        return {fqn: schema for fqn, schema in found.items() if schema}

    def _recorded(self, relation: Relation) -> Schema:
        # The catalog spells a relation as the warehouse does, and the manifest as the project does.
        return self._schemas.get(self._spelling(relation.fqn) or "", {})


def _is_current(catalog: Mapping[str, Any], manifest: Mapping[str, Any]) -> bool:
    run = catalog.get("invocation_id")
    if run and run == manifest.get("invocation_id"):
        return True
    return _written_at(catalog) >= _written_at(manifest)


def _written_at(metadata: Mapping[str, Any]) -> str:
    """An ISO time in UTC, which sorts as text."""
    return str(metadata.get("generated_at") or "")


def _schemas_in(catalog: Artifact) -> dict[str, Schema]:
    schemas: dict[str, Schema] = {}
    for section in ("sources", "nodes"):
        for table in (catalog.get(section) or {}).values():
            place = table["metadata"]
            columns = sorted(table["columns"].values(), key=lambda column: column["index"])
            fqn = Relation(place.get("database"), place["schema"], place["name"]).fqn
            schema = {column["name"]: column.get("type") or "" for column in columns}
            schemas[fqn] = {name: kind for name, kind in schema.items() if not _is_field(name, schema)}
    return schemas


def _is_field(name: str, schema: Schema) -> bool:
    """A catalog may list each field of a struct as a column, such as `address.city`."""
    return "." in name and "STRUCT<" in schema.get(name.partition(".")[0], "").upper()


def _header(seed: Mapping[str, Any], target_dir: Path) -> list[str]:
    """A seed's column names, if its file is at hand: beside the target folder, or where dbt read it."""
    path = str(seed.get("original_file_path")).replace("\\", "/")
    delimiter = (seed.get("config") or {}).get("delimiter") or ","
    project_dir = target_dir.resolve().parent
    for root in (project_dir / (seed.get("root_path") or ""), project_dir):
        with suppress(OSError, UnicodeError, TypeError, csv.Error):
            if path.lower().endswith(".csv") and _is_as_parsed(root / path, seed.get("checksum") or {}):
                with (root / path).open(encoding="utf-8-sig", newline="") as file:
                    names = next(csv.reader(file, delimiter=delimiter), [])
                # dbt or the warehouse renames a blank, padded or repeated name, so only a catalog can tell.
                is_plain = all(name and name == name.strip() for name in names)
                return names if is_plain and len(set(names)) == len(names) else []
    return []


def _is_as_parsed(file: Path, checksum: Mapping[str, str]) -> bool:
    """A saved manifest still points at the project's file, which may have been edited since."""
    if checksum.get("name") != "sha256":  # dbt does not hash a large seed.
        return file.is_file()
    content = file.read_bytes().decode().strip()
    spellings = (content, content.replace("\r\n", "\n"))
    return any(hashlib.sha256(text.encode()).hexdigest() == checksum["checksum"] for text in spellings)


def _typed(header: Iterable[str], recorded: Schema) -> Schema:
    spelling = spelling_in(recorded)
    names = (spelling(name) or name for name in header)
    return {name: recorded.get(name, "") for name in names}
