"""W3C PROV: datasets and columns are entities, builds and runs are activities, and actors are agents."""

from typing import Any
from urllib.parse import quote

from dbt_provenance.errors import MissingExtraError
from dbt_provenance.exchange.export.inventory import Inventory
from dbt_provenance.graph.runs import Build, Run

_VOCABULARY = "urn:dbt-provenance:terms:"


def as_prov(inventory: Inventory, notation: str) -> str:
    """`notation` is the `prov` library's name for it: json, jsonld or provn."""
    try:
        from prov.model import ProvDocument
    except ImportError as error:
        raise MissingExtraError("W3C PROV", "export") from error
    document = ProvDocument()
    document.add_namespace("dbt", _VOCABULARY)
    document.add_namespace("id", f"urn:dbt-provenance:{_encoded(inventory.environment)}:")
    _add_graph(document, inventory)
    for run in inventory.runs.values():
        _add_run(document, run)
    for actor in sorted({run.actor for run in inventory.runs.values() if run.actor}):
        document.agent(_id("actor", actor), {"prov:label": actor})
    for node, build in inventory.builds.items():
        _add_build(document, inventory, build, inventory.sql.get(node))
    return str(document.serialize(format=notation)) + "\n"


def _add_graph(document: Any, inventory: Inventory) -> None:
    for node in inventory.nodes:
        document.entity(_id("node", node.node), _attributes(node.name, node._asdict(), "Node"))
    for column in inventory.columns:
        name = _id("node", column.node, column.name)
        document.entity(name, _attributes(column.name, column._asdict(), "Column"))
        document.membership(_id("node", column.node), name)
    for parent, child, origin in inventory.edges:
        document.derivation(_id("node", child), _id("node", parent), other_attributes={"dbt:origin": origin})
    for edge in inventory.column_edges:
        how = {f"dbt:{key}": getattr(edge, key) for key in ("type", "subtype", "masking", "origin")}
        source = _id("node", edge.parent, edge.parent_column)
        if edge.child_column is None:
            document.influence(_id("node", edge.child), source, other_attributes=how)
        else:
            document.derivation(_id("node", edge.child, edge.child_column), source, other_attributes=how)


def _add_run(document: Any, run: Run) -> None:
    facts = {key: getattr(run, key) for key in ("command", "target", "status", "git_commit", "dbt_version")}
    attributes = _attributes(f"dbt {run.command}", {"run_id": run.id, **facts}, "Run")
    document.activity(_id("run", run.id), run.started_at, run.ended_at, attributes)
    if run.actor:
        document.association(_id("run", run.id), _id("actor", run.actor))


def _add_build(document: Any, inventory: Inventory, build: Build, sql: str | None) -> None:
    from prov.constants import PROV

    name = _id("run", build.run_id, build.node_id)
    facts = {"run_id": build.run_id, "mode": build.mode, "rows_affected": build.rows_affected}
    document.activity(name, build.started_at, build.executed_at, _attributes(build.node_id, facts, "Build"))
    document.start(name, starter=_id("run", build.run_id))
    document.generation(_id("node", build.node_id), name, build.executed_at)
    for source in build.inputs:
        if source.node_id in inventory.graph.nodes:
            read = {"dbt:fqn": source.fqn, "dbt:run_id": source.run_id}
            document.usage(name, _id("node", source.node_id), other_attributes=read)
    if build.transformation_id:
        plan = _id("transformation", build.node_id, build.transformation_id)
        document.entity(plan, {"prov:type": PROV["Plan"], "dbt:sql": sql})
        run = inventory.runs.get(build.run_id)
        document.association(name, _id("actor", run.actor) if run and run.actor else None, plan)


def _attributes(label: str, facts: dict[str, Any], kind: str) -> list[tuple[str, Any]]:
    """PROV has no lists, but an attribute may be repeated."""
    from prov.identifier import Namespace

    values = ((key, value if isinstance(value, list) else [value]) for key, value in facts.items())
    return [
        ("prov:type", Namespace("dbt", _VOCABULARY)[kind]),
        ("prov:label", label),
        *((f"dbt:{key}", value) for key, several in values for value in several if value is not None),
    ]


def _id(kind: str, *names: str) -> str:
    return f"id:{kind}/{'/'.join(map(_encoded, names))}"


def _encoded(name: str) -> str:
    """PROV-N allows neither a tilde nor a final dot in a name."""
    encoded = quote(name, safe="").replace("~", "%7E")
    return f"{encoded[:-1]}%2E" if encoded.endswith(".") else encoded
