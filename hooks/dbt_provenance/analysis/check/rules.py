"""One function for each rule."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dbt_provenance.analysis.check.facts import CheckInput
from dbt_provenance.analysis.check.settings import CheckSettings, Forbidden, RuleName, Severity, matches
from dbt_provenance.analysis.orphans import readers_of
from dbt_provenance.errors import UnknownNameError
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.project import EXPOSED_KINDS, Node, Schema
from dbt_provenance.graph.steps import StepsDown
from dbt_provenance.graph.tags import clearings_on, documented_columns
from dbt_provenance.iterables import reachable


@dataclass(frozen=True, slots=True)
class RuleFinding:
    rule: RuleName
    severity: Severity
    node: str | None
    column: str | None
    message: str


class _Problem(NamedTuple):
    place: Place | None
    message: str
    severity: Severity = "error"


def run_rules(facts: CheckInput, settings: CheckSettings, only: Collection[str] = ()) -> list[RuleFinding]:
    """The findings of every rule that is not off, or of `only` those. Errors come first."""
    findings = []
    for name in settings.rules(only):
        # A rule that is off still runs when it is asked for by name, and then has its usual severity.
        level = settings.severity.get(name, "off")
        for place, message, severity in _RULES[name](facts, settings):
            node, column = place or (None, None)
            findings.append(RuleFinding(name, severity if level == "off" else level, node, column, message))
    return sorted(findings, key=lambda finding: finding.severity != "error")


def _schema_drift(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    if facts.live is None:
        return
    for node in facts.nodes:
        expected = facts.graph.schemas.get(node.id)
        if expected and node.fqn and not facts.graph.builder_of(node.id) and node.kind != "external":
            if node.fqn in facts.live:
                yield from _differences(node, expected, facts.live[node.fqn])
            else:
                yield _Problem(Place(node.id), f"{node.fqn} is not in the warehouse, or you may not see it")


def _differences(node: Node, expected: Schema, live: Schema) -> Iterator[_Problem]:
    for column, data_type in expected.items():
        if column not in live:
            yield _Problem(Place(node.id, column), "the column is gone from the warehouse")
        elif data_type and data_type.lower() != live[column].lower():
            yield _Problem(
                Place(node.id, column), f"the type is {live[column]}; it was recorded as {data_type}"
            )
    # A source belongs to someone else, and a new column there breaks nothing.
    severity: Severity = "warning" if node.kind == "source" else "error"
    for column in live:
        if column not in expected:
            yield _Problem(
                Place(node.id, column), "the column is in the warehouse, but was never recorded", severity
            )


def _declared_lineage(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    for node in facts.nodes:
        yield from (_Problem(Place(node.id), problem) for problem in facts.declaration_problems(node))


def _missing_ref(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    for node in facts.nodes:
        for table in facts.read_without_ref(node):
            known = facts.graph.nodes.get(facts.graph.node_of(table) or "")
            yield _Problem(Place(node.id), f"it reads {table} by name; {_how_to_refer(known)}")


def _how_to_refer(node: Node | None) -> str:
    if node is None or node.kind == "external":
        return "declare that as a source and use source()"
    if node.kind == "source":
        source, _, table = node.name.partition(".")
        return f"use source('{source}', '{table}')"
    return f"use ref('{node.id.split('.')[2] if 'version' in node.details else node.name}')"


def _resolved_share(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    if settings.min_resolved:
        resolved, total = facts.resolution
        if total and resolved / total < settings.min_resolved:
            share = f"{resolved:,} of {total:,} columns are resolved ({resolved / total:.1%})"
            yield _Problem(None, f"{share}; the minimum is {settings.min_resolved:.1%}")


def _forbidden_tag(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    steps_down = StepsDown(facts.graph)
    for forbidden in settings.forbid:
        tag = forbidden.tag.strip().lower()
        if tag not in facts.tags.names:
            # A mistyped tag would otherwise pass for ever.
            yield _Problem(None, str(UnknownNameError("tag", tag, facts.tags.names)), "warning")
        spread = facts.tags.spread(tag)
        for tagged in spread.columns:
            if not (tagged.masked and forbidden.allow_masked):
                origin = facts.graph.label(tagged.path[0].parent if tagged.step else tagged.place)
                for place, where in _violations(facts.graph, steps_down, tagged.place, forbidden):
                    yield _Problem(place, f"{tag} from {origin} {where}")
        for node_id in dict.fromkeys(step.child.node for step in spread.untraced):
            for place, where in _violations(facts.graph, steps_down, Place(node_id), forbidden):
                doubt = f"the lineage of {facts.graph.label(Place(node_id))} is unresolved"
                yield _Problem(place, f"{doubt}, so it is not known whether {tag} {where}", "warning")


def _violations(
    graph: Graph, steps_down: StepsDown, start: Place, forbidden: Forbidden
) -> Iterator[tuple[Place, str]]:
    """Where a tagged place stands in a forbidden schema, or is read by a forbidden exposure."""
    relation = graph.nodes[start.node].relation
    if relation and matches(forbidden.schemas, relation.schema, f"{relation.database}.{relation.schema}"):
        yield start, f"is in the schema {relation.schema}"
    if not forbidden.exposures:
        return

    def consumers(place: Place) -> Iterator[Place]:
        return (
            step.child for step in steps_down(place) if graph.nodes[step.child.node].kind in CONSUMER_KINDS
        )

    for place in reachable([start], consumers)[1:]:
        reader = graph.nodes[place.node]
        exposures = reader.details.get("exposures", ())
        names = (reader.name, reader.id, *exposures, *(one.split(".", 2)[-1] for one in exposures))
        if reader.kind in EXPOSED_KINDS and matches(forbidden.exposures, *names):
            yield place, f"reaches this {reader.kind} through {graph.label(start)}"


def _unexplained_clearing(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    for place, column in documented_columns(facts.graph):
        for tag, reason in clearings_on(column).items():
            if not reason:
                yield _Problem(place, f"`clear_tags` gives no reason for {tag}, so the tag still applies")


def _unowned_mart(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    for node in _marts(facts, settings):
        if not node.owners:
            yield _Problem(Place(node.id), "it has no owner; set `meta.owner` or give it a group", "warning")


def _unused_mart(facts: CheckInput, settings: CheckSettings) -> Iterator[_Problem]:
    for node in _marts(facts, settings):
        if not readers_of(facts.graph, node.id):
            yield _Problem(Place(node.id), "no exposure, metric or model reads it", "warning")


def _marts(facts: CheckInput, settings: CheckSettings) -> Iterator[Node]:
    for node in facts.nodes:
        tags = (f"tag:{tag}" for tag in node.tags)
        if (
            node.kind == "model"
            and not node.is_ephemeral
            and matches(settings.marts, node.path, node.name, *tags)
        ):
            yield node


_RULES: dict[RuleName, Callable[[CheckInput, CheckSettings], Iterator[_Problem]]] = {
    "schema_drift": _schema_drift,
    "declared_lineage": _declared_lineage,
    "missing_ref": _missing_ref,
    "resolved_share": _resolved_share,
    "forbidden_tag": _forbidden_tag,
    "unexplained_clearing": _unexplained_clearing,
    "unowned_mart": _unowned_mart,
    "unused_mart": _unused_mart,
}
