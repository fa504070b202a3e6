"""The SQL of a microbatch model. dbt compiles each batch into a file, and not into the manifest."""

from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from dbt_provenance.dbt_host.artifacts import Artifact
from dbt_provenance.dbt_host.manifest_details import Entry


def batch_sql(entry: Entry, target_dir: Path, parsed_at: object) -> str | None:
    """The latest batch's SQL. One from before the project was parsed, in UTC, may be of other code."""
    if (entry.get("config") or {}).get("incremental_strategy") != "microbatch":
        return None
    with suppress(OSError, KeyError, ValueError):
        since = datetime.fromisoformat(str(parsed_at)[:19]).replace(tzinfo=timezone.utc).timestamp()
        compiled = (target_dir / "compiled").resolve()
        model = Path(entry["package_name"], entry["original_file_path"].replace("\\", "/"))
        files = (compiled / model.with_suffix("")).glob("*.sql")
        written_at, latest = max((file.stat().st_mtime, file.resolve()) for file in files)
        if written_at >= since and latest.is_relative_to(compiled):
            return latest.read_text(encoding="utf-8")
    return None


def with_batch_sql(manifest: Artifact, target_dir: Path) -> Artifact:
    parsed_at = manifest["metadata"].get("generated_at")
    found = {
        node_id: {**entry, "compiled_code": sql}
        for node_id, entry in manifest["nodes"].items()
        if isinstance(entry, dict)
        and not entry.get("compiled_code")
        and (sql := batch_sql(entry, target_dir, parsed_at))
    }
    return {**manifest, "nodes": {**manifest["nodes"], **found}}
