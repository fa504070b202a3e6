"""Warns a user who has edited a model and forgotten to compile it."""

from collections.abc import Iterator
from pathlib import Path

from dbt_provenance.dbt_host.location import Location
from dbt_provenance.graph.project import Node, Project
from dbt_provenance.words import count


def uncompiled_edits(location: Location, project: Project) -> Iterator[str]:
    """The warning, if one is due. Artifacts that are kept outside the project may be of any version."""
    folder, target = location.find_project(), location.artifacts()
    if folder is None or not target.is_relative_to(folder):
        return
    written_at = (target / "manifest.json").stat().st_mtime
    models = (project.nodes[node_id] for node_id in project.nodes if node_id.startswith("model."))
    own = (model for model in models if model.package == project.name)
    if edited := [model.path for model in own if _is_edited(model, folder / model.path, written_at)]:
        yield (
            f"the answer leaves out edits to {count(len(edited), 'model')}, such as {edited[0]}, "
            "that are newer than manifest.json. Run `dbt compile`."
        )


def _is_edited(model: Node, file: Path, since: float) -> bool:
    """A checkout makes files new without changing them."""
    if not file.is_file() or file.stat().st_mtime <= since:
        return False
    return file.read_text("utf-8", errors="replace").split() != model.code.split()
