"""Words a node's steps as its author would: by the names of models, and without SQL that only we wrote."""

from dbt_provenance.graph.lineage import DerivationStep, Lineage
from dbt_provenance.graph.project import Node, Project
from dbt_provenance.tracing.project.compiled import CTE_PREFIX, name_in, with_names_replaced
from dbt_provenance.tracing.project.edits import with_steps_replaced


def with_node_names(lineage: Lineage, node: Node, project: Project) -> Lineage:
    """Steps then read the same in every environment, and under `--defer`."""
    read = [node, *project.inputs_of(node.id)]
    names = {name_in(node.compiled or "", one): one.name for one in read if one.quoted}

    def worded(step: DerivationStep) -> DerivationStep:
        sql = with_names_replaced(step.sql.replace(CTE_PREFIX, ""), names)
        # An item with no alias goes by its own text.
        name = None if (step.name or "").casefold() == step.sql.casefold() else step.name
        return DerivationStep(
            step.kind, sql, name, step.scope.replace(CTE_PREFIX, ""), step.branch, step.phase
        )

    return with_steps_replaced(lineage, worded)
