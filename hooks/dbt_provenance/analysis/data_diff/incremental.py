"""A build into an existing relation tries only part of an edit, so no difference may be no proof."""

import re
from difflib import SequenceMatcher

from dbt_provenance.analysis.data_diff.causes import PossibleCauses
from dbt_provenance.analysis.data_diff.request import BuildKind, NotComparableError
from dbt_provenance.analysis.review.sides import Side, Sides
from dbt_provenance.graph.project import MERGE_SETTINGS
from dbt_provenance.tracing.project.incremental import FIRST_RUN, LATER_RUNS


def require_tried(sides: Sides, node_id: str, possible: PossibleCauses, build_kind: BuildKind) -> None:
    """An edit to incremental runs needs an incremental build, and any other edit a full one."""
    before, after = sides.before, sides.after
    node = after.nodes[node_id]
    edits_later_runs = node.materialization == "incremental" and (
        _only_later(before, node_id) != _only_later(after, node_id)
    )
    edits = (edit for causes in (possible.rows, *possible.columns.values()) for edit in causes.edits)
    edits_only_later_runs = (
        edits_later_runs
        and all(edit.node == node_id for edit in edits)
        and _is_traced(before, node_id)
        and _is_traced(after, node_id)
        and _tokens(before, node_id, FIRST_RUN) == _tokens(after, node_id, FIRST_RUN)
    )
    if build_kind != "full" and not edits_only_later_runs:
        may_refresh = node.kind == "model" and node.config.get("full_refresh") is not False
        reason = "its last build is not known to have been full, so its rows may be older than the edit"
        raise NotComparableError(f"{reason}. Build it with --full-refresh" if may_refresh else reason)
    if build_kind != "incremental" and edits_later_runs:
        raise NotComparableError(
            "an edit is to its incremental runs, and its last build is not known to be one"
        )


def _is_traced(side: Side, node_id: str) -> bool:
    lineage = side.graph.lineage.get(node_id)
    return lineage is not None and lineage.status == "resolved"


def _only_later(side: Side, node_id: str) -> list[object]:
    """What later runs do otherwise than the first. In code that is not traced, that may be any of it."""
    node = side.nodes[node_id]
    first, later = (_tokens(side, node_id, phase) for phase in (FIRST_RUN, LATER_RUNS))
    opcodes = SequenceMatcher(None, first, later, False).get_opcodes() if first != later else ()
    return [
        *(later[start:end] for kind, _, _, start, end in opcodes if kind != "equal"),
        *(node.config.get(name) or None for name in MERGE_SETTINGS),
        node.code if "is_incremental" in node.code and not _is_traced(side, node_id) else None,
    ]


def _tokens(side: Side, node_id: str, phase: str) -> list[str]:
    """Of the steps that one kind of run takes."""
    lineage = side.graph.lineage.get(node_id)
    steps = [*lineage.steps, *(step for one in lineage.columns for step in one.steps)] if lineage else []
    other = LATER_RUNS if phase == FIRST_RUN else FIRST_RUN
    return re.findall(r"\w+|\S", " ".join(dict.fromkeys(step.sql for step in steps if step.phase != other)))
