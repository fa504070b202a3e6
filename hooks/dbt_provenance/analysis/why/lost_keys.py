"""Looks for keys that have stopped matching, where no figure of what was asked about shows that."""

from dbt_provenance.analysis.why.detect import Changes
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.matches import rows_to_read
from dbt_provenance.analysis.why.rank import Suspect, rank
from dbt_provenance.analysis.why.segment import Sight, look_at_data
from dbt_provenance.store.warehouse import Warehouse


def lost_keys(facts: Facts, changes: Changes, warehouse: Warehouse) -> dict[Suspect, Sight]:
    """Such a key may regroup the target and leave nulls only in other columns, or a default may hide them."""
    if witness := changes.nulls_elsewhere():
        other = Facts(facts.graph, facts.past, witness)
        keys = [one for one in rank(other, Changes(other)) if one.finding.faults[0].signal == "unmatched"]
        found = {one.seen_from(facts): sight for one, sight in _unmatched(other, keys, warehouse).items()}
        if found := {one: sight for one, sight in found.items() if one.path}:
            return found
    guesses = (Suspect(facts, one) for one in changes.newest_keys())
    keys = [one for one in guesses if rows_to_read(facts, one, warehouse)]
    # The other side may just be loaded later, but that gives no segment and no other form.
    return {
        one: sight
        for one, sight in _unmatched(facts, keys, warehouse).items()
        if sight.unmatched and sight.unmatched.usual is not None
        if sight.unmatched.is_misshapen or sight.segment
    }


def _unmatched(facts: Facts, keys: list[Suspect], warehouse: Warehouse) -> dict[Suspect, Sight]:
    sights = look_at_data(facts, keys, warehouse)
    seen = {one: sights.get(one.finding, Sight()) for one in keys}
    return {one: sight for one, sight in seen.items() if sight.unmatched and not sight.is_refuted}
