"""The part of a project that a run has something to say about."""

from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import RunRecord

_CONSUMERS = ("exposure.", "metric.", "semantic_model.")
"""No run touches these, and a project has few."""


def touched_nodes(record: RunRecord) -> dict[str, Node]:
    """What ran, the tests of what was built and the project's consumers, each with its parents."""
    nodes = record.project.nodes
    built = [build.node_id for build in record.builds]
    checked = (node_id for check in record.checks for node_id in (check.check_id, check.node_id) if node_id)
    children = (child for node_id in built for child in record.project.children[node_id])
    tests = (child for child in children if child.startswith(("test.", "unit_test.")))
    consumers = (node_id for node_id in nodes if node_id.startswith(_CONSUMERS))

    found = {one: nodes[one] for one in (*built, *checked, *consumers, *tests) if one in nodes}
    pending = list(found.values())
    for node in pending:
        for parent in (nodes[parent_id] for parent_id in node.parents if parent_id not in found):
            found[parent.id] = parent
            if parent.is_ephemeral:
                pending.append(parent)
    return found
