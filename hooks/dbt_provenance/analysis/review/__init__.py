"""Compares two versions of a project: what changed, what that reaches, and what it breaks."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from dbt_provenance.analysis.extraction.batches import BatchTracer
from dbt_provenance.analysis.reach import selector_for
from dbt_provenance.analysis.review.breakage import with_breakage
from dbt_provenance.analysis.review.changes import KINDS, Change, Review
from dbt_provenance.analysis.review.datasets import dataset_changes, differing_pairs
from dbt_provenance.analysis.review.doubts import missing_columns, unverified
from dbt_provenance.analysis.review.effects import with_impact
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.analysis.review.tagged import tag_changes
from dbt_provenance.analysis.review.version import Version
from dbt_provenance.graph.project import BUILT_KINDS


@contextmanager
def reviewing(before: Version, after: Version, cache_dir: Path | None) -> Iterator[tuple[Review, Sides]]:
    """A review, and the two graphs: traced as far as the changes lead, and further on demand."""
    with closing(BatchTracer(cache_dir)) as batches:
        sides = Sides(before, after, batches.trace_many)
        changes = _changes(sides)
        found = Review(
            changes=tuple(_by_severity(sides, changes)),
            nodes={**sides.before.graph.nodes, **before.project.nodes, **sides.after.graph.nodes},
            selector=_selector(sides, changes),
            uncompiled=tuple(_uncompiled(sides)),
            notes=(*_notes(sides, changes), *(after.notes if changes else ())),
            traced=len(batches.node_ids),
        )
        yield found, sides


def _changes(sides: Sides) -> list[Change]:
    pairs = differing_pairs(sides)
    changes = dataset_changes(sides, pairs)
    changes = with_breakage(sides, [*changes, *missing_columns(sides, pairs, changes)])
    changes = [with_impact(sides, change) for change in (*changes, *unverified(sides, pairs, changes))]
    return [*changes, *(with_impact(sides, change) for change in tag_changes(sides, changes))]


def _by_severity(sides: Sides, changes: Sequence[Change]) -> list[Change]:
    levels = sides.levels
    return sorted(
        changes,
        key=lambda one: (not one.breaking, levels[one.place.node], one.place.node, KINDS.index(one.kind)),
    )


def _selector(sides: Sides, changes: Sequence[Change]) -> str:
    reached = {change.place.node for change in changes} | {one.node for c in changes for one in c.impact}
    nodes = sides.after.nodes
    return selector_for(
        sides.after.graph, (n for n in reached if n in nodes and nodes[n].kind in BUILT_KINDS)
    )


def _uncompiled(sides: Sides) -> Iterator[str]:
    for node_id in sorted(sides.touched & sides.after.nodes.keys()):
        node = sides.after.nodes[node_id]
        if node.relation and node.code and node.language == "sql" and not node.compiled:
            yield node_id


def _notes(sides: Sides, changes: Sequence[Change]) -> Iterator[str]:
    before, after = sides.before.version, sides.after.version
    kinds = {change.kind for change in changes}
    if "unverified" in kinds and before.catalog_time is None and after.catalog_time is None:
        yield "Neither version has a catalog.json, so sources' columns are unknown. Run `dbt docs generate`."
    if "recomputed" in kinds and not (after.catalog_is_current and before.catalog_time is not None):
        yield "Without a current catalog.json on both sides, only casts and contracts show a change of type."
    changed = {change.place.node for change in changes}
    for node_id in sorted(changed & sides.touched & sides.before.nodes.keys() & sides.after.nodes.keys()):
        old, new = sides.before.nodes[node_id], sides.after.nodes[node_id]
        if node_id not in after.edited and old.compiled != new.compiled:
            yield (
                f"Some models, such as {new.name}, compile differently though their code is the same. "
                "A variable, the target or the warehouse's state differs."
            )
            break
