"""The builds that `keep` has copies of. The macros make and drop the copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.project import Node, Relation
from dbt_provenance.graph.runs import Build
from dbt_provenance.store.held_builds import read_held_builds
from dbt_provenance.store.moments import SHORTEST_ID
from dbt_provenance.store.run_reader import build_from_row
from dbt_provenance.store.store import Store
from dbt_provenance.words import short_id, utc


@dataclass(frozen=True)
class KeptBuild:
    build: Build
    copy: Relation

    def to_dict(self) -> dict[str, Any]:
        build = self.build
        return {
            "run_id": build.run_id,
            "built_at": build.executed_at,
            "row_count": build.row_count,
            "copy": self.copy.fqn,
        }


@dataclass(frozen=True)
class KeptBuilds:
    """One dataset's kept builds, oldest first, and the build that its table holds now."""

    node: Node
    relation: Relation
    builds: Sequence[KeptBuild]
    held: Build | None

    def named(self, run: str) -> KeptBuild:
        """By its run's id, or the start of it."""
        found = [kept for kept in self.builds if kept.build.run_id.startswith(run.strip().lower())]
        if len(found) != 1 or len(run.strip()) < SHORTEST_ID:
            raise ProvenanceError(
                f"'{run}' does not name one kept build of {self.node.name}. {self._choices}"
            )
        return found[0]

    def before(self, build: Build | None) -> KeptBuild:
        """The newest that is older than `build`."""
        found = [kept for kept in self.builds if not build or kept.build.executed_at < build.executed_at]
        if not found:
            raise ProvenanceError(f"No earlier build of {self.node.name} is kept. {self._choices}")
        return found[-1]

    def is_held(self, kept: KeptBuild) -> bool:
        return self.held is not None and self.held.run_id == kept.build.run_id

    def to_dict(self) -> dict[str, Any]:
        builds = [{**kept.to_dict(), "is_current": self.is_held(kept)} for kept in reversed(self.builds)]
        return {"node": self.node.id, "builds": builds}

    @property
    def _choices(self) -> str:
        builds = (kept.build for kept in reversed(self.builds))
        listed = ", ".join(f"{short_id(one.run_id)} ({utc(one.executed_at)})" for one in builds)
        return f"Those kept are of the runs: {listed}."


def read_kept_builds(store: Store, condition: str = "1 = 1") -> list[KeptBuild]:
    """The environment's, oldest first. `condition` is on the columns of the log."""
    sql = store.warehouse.call_macro("kept_builds_query", condition=f"{store.in_environment} and {condition}")
    return [
        KeptBuild(build_from_row(row), Relation(row["kept_database"], row["kept_schema"], row["kept_table"]))
        for row in store.query(f"{sql} order by execution_ts")
    ]


def kept_builds_of(store: Store, node: Node) -> KeptBuilds:
    """There is at least one."""
    if not store.warehouse.call_macro("can_keep_builds"):
        adapter = store.warehouse.adapter_type
        raise ProvenanceError(f"Builds are kept on DuckDB and Postgres, not on {adapter}.")
    builds = read_kept_builds(store, store.equals("dataset_fqn", node.fqn)) if node.relation else []
    if node.relation is None or not builds:
        raise ProvenanceError(
            f"No build of {node.name} is kept. To keep a table's next builds, give it "
            "`meta: {provenance: {keep: 3}}`."
        )
    held = read_held_builds(store, [node.id]).get(node.id)
    return KeptBuilds(node, node.relation, builds, held.build if held else None)
