"""Findings in the columns and types of sources and seeds."""

import re
from collections.abc import Iterator, Mapping

from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding, Role, faults_at
from dbt_provenance.analysis.why.states import changes_of
from dbt_provenance.graph.graph import Place

_FAMILIES = re.compile(r"(?i)(char|text|string)|(date|time)|(int)|(num|dec|float|double|real)")
_TO_FRACTIONS = 3, 4


def schema_findings(facts: Facts, node_id: str) -> Iterator[Finding]:
    """Of a source or a seed. A type that only became wider or narrower is a hint."""
    versions = facts.past.schemas.get(node_id, ()) if facts.is_origin(node_id) else ()
    for column in dict.fromkeys(column for version in versions[:-1] for column in version.types):
        types = [_type_of(column, one.types) for one in versions]
        for old, new, undone in changes_of(types, lambda was, now: was == now or "" in (was, now)):
            was, now, turn = types[old], types[new], versions[new].turn
            good = max((one.turn for one in facts.builds(node_id) if one.turn < turn), default=turn - 1)
            if was is None or undone or turn <= 0:
                continue
            place = Place(node_id, column)
            what = (
                f"changed type from {was} to {now}"
                if now
                else _loss(column, versions[old].types, versions[new].types)
            )
            is_alike = now and (_family(was) == _family(now) or (_family(was), _family(now)) == _TO_FRACTIONS)
            role: Role = "hint" if is_alike else "origin"
            faults = faults_at(place, "values", "nulls") if now else faults_at(place, "gone")
            yield Finding(
                place, "schema_change", role, good, turn, f"{facts.graph.label(place)} {what}", faults
            )


def _family(data_type: str) -> int | str | None:
    return found.lastindex if (found := _FAMILIES.search(data_type)) else data_type


def _type_of(column: str, types: Mapping[str, str]) -> str | None:
    folded = column.casefold()
    return types.get(column) or next(
        (type_ for name, type_ in types.items() if name.casefold() == folded), None
    )


def _loss(column: str, old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """A new column of the same type, in the same position or alone, is taken for the old one renamed."""
    added = [name for name in new if name not in old and new[name] == old.get(column)]
    in_place = [name for name in added if column in old and list(new).index(name) == list(old).index(column)]
    successors = in_place or added
    return f"was renamed to {successors[0]}" if len(successors) == 1 else "was removed"
