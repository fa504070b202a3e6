"""Where each database is a file, the base is often in another one than the branch. It is opened read-only."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dbt_provenance.analysis.data_diff.request import Target
from dbt_provenance.dbt_host.location import Location, yaml_in
from dbt_provenance.dbt_host.plain_config import rendered
from dbt_provenance.dbt_host.question import Question
from dbt_provenance.errors import ProjectError, ProvenanceError
from dbt_provenance.graph.project import BUILT_KINDS, Relation


def with_base_opened(
    base: Target, branch: Target, question: Question, location: Location, state: Path, file: Path | None
) -> Target:
    """`file` is the user's choice. Without one, it is looked for only if the base is not in view."""
    warehouse, open_files = question.warehouse, question.connection.files
    relations = _built(base)
    if not (open_files and relations):
        if file:
            raise ProvenanceError("--base-file is for a target whose database is a file.")
        return base
    [(name, _)] = Counter(one.database or "" for one in relations).most_common(1)
    if file is None:
        if warehouse.columns(relations - _built(branch)):
            return base
        near = [
            *_of_targets(location),
            *state.glob("*"),
            *(one for f in open_files.values() for one in f.parent.glob("*")),
        ]
        suffixes = {one.suffix for one in open_files.values()}
        found = (
            one.resolve() for one in near if one.stem == name and one.suffix in suffixes and one.is_file()
        )
        file = next((one for one in found if one not in open_files.values()), None)
    if file is None and name not in open_files:
        raise ProvenanceError(f"The base was built in the database '{name}'. Name its file with --base-file.")
    if file is None or file.resolve() in open_files.values():
        return base
    # A view names its database, so the file keeps that name if it is free.
    alias = f"{name}_base" if name in open_files else name
    attaching = warehouse.engine.attach_read_only(file, alias)
    question.connection.also_read(alias, file.resolve(), lambda: warehouse.execute(attaching))
    return replace(base, aliases={name: alias} if alias != name else {})


def _built(target: Target) -> set[Relation]:
    return {node.relation for node in target.nodes.values() if node.relation and node.kind in BUILT_KINDS}


def _of_targets(location: Location) -> Iterator[Path]:
    """The files that the profile's targets name."""
    with suppress(ProjectError, LookupError, TypeError, AttributeError):
        root = location.project()
        name = location.profile or rendered(yaml_in(root / "dbt_project.yml")["profile"])
        for target in yaml_in(location.profiles() / "profiles.yml")[name]["outputs"].values():
            with suppress(ProjectError, KeyError):
                yield root / Path(rendered(target["path"])).expanduser()
