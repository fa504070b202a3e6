"""Lets a change through a policy's gate. The macro `accept_change` decides what that takes."""

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row


def accept_change(store: Store, name: str, reason: str, in_advance: bool) -> list[Row]:
    """What was accepted, each with a `message`."""
    outcome = store.warehouse.call_macro("accept_change", name=name, reason=reason, in_advance=in_advance)
    if outcome["problem"]:
        raise ProvenanceError(outcome["problem"])
    return list(outcome["accepted"])
