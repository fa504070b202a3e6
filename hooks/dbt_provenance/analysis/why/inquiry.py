"""Sorts findings into origins and the symptoms that they account for."""

from collections.abc import Iterator

from dbt_provenance.analysis.why.data import data_findings
from dbt_provenance.analysis.why.edits import code_findings, schema_findings
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.failures import build_failure, check_failures
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.hints import Hints
from dbt_provenance.analysis.why.joins import unmatched_keys
from dbt_provenance.analysis.why.loads import Loads
from dbt_provenance.analysis.why.suspects import Suspect
from dbt_provenance.graph.walks import walk_up

_MOST_HINTS = 3
_MOST_HINTS_TRIED = 40


def find_suspects(facts: Facts) -> list[Suspect]:
    """Each dataset is examined after all that it reads, so an origin is known before its symptoms."""
    suspects: list[Suspect] = []
    for finding in _findings(facts):
        if finding.role == "origin":
            if not any(_supersedes(one.finding, finding) for one in suspects):
                suspects.append(Suspect(facts, finding))
        elif not _lay_to(suspects, finding):
            suspects.extend(_look_closer(facts, finding))
    return suspects


def _findings(facts: Facts) -> Iterator[Finding]:
    loads = Loads(facts)
    for node_id in facts.scope.nodes:
        yield from code_findings(facts, node_id)
        yield from data_findings(facts, node_id)
        yield from schema_findings(facts, node_id)
        yield from loads.findings(node_id)
        if len(facts.graph.parents(node_id)) > 1:
            yield from unmatched_keys(facts, node_id)
        yield from check_failures(facts, node_id)
        yield from build_failure(facts, node_id)


def _supersedes(known: Finding, new: Finding) -> bool:
    """Several models that read one missing source each find that it is missing."""
    return known.place == new.place and known.kind == new.kind and known.window.overlaps(new.window)


def _lay_to(suspects: list[Suspect], symptom: Finding) -> list[Suspect]:
    return [suspect for suspect in suspects if suspect.take(symptom)]


def _look_closer(facts: Facts, symptom: Finding) -> list[Suspect]:
    """The hints that account for a symptom, or else the symptom as its own origin."""
    itself = Suspect(facts, symptom)
    if not itself.path:
        return []
    is_computed = facts.graph.nodes[symptom.place.node].kind in ("model", "snapshot")
    if is_computed and symptom.kind not in ("build_failure", "schema_change"):
        for hints in Hints(facts, symptom).by_likelihood():
            if found := _lay_to([Suspect(facts, hint) for hint in hints[:_MOST_HINTS_TRIED]], symptom):
                return _most_direct(facts, symptom, found)
    return [itself] if symptom.role == "symptom" else []


def _most_direct(facts: Facts, symptom: Finding, suspects: list[Suspect]) -> list[Suspect]:
    """What feeds a column's values is likelier than what only decides its rows, and so is the larger."""
    feeding = walk_up(facts.graph, [symptom.place]).arrivals
    direct = [one for one in suspects if one.finding.place in feeding]
    best, *others = direct or suspects
    return [best, *(one for one in others if one.finding.size > best.finding.size / 2)][:_MOST_HINTS]
