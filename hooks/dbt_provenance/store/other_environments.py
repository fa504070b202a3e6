"""What a command did to another environment is recorded in that one's own chain."""

from collections.abc import Collection, Iterable

from dbt_provenance.store.seals.chain import read_chain, seal_actions
from dbt_provenance.store.seals.keys import Keys
from dbt_provenance.store.store import Store


def seal_everywhere(
    store: Store, others: Iterable[str], retention_days: int, witnessed: Collection[str] = ()
) -> None:
    """A chain that is signed with another key is left for its own next run to extend."""
    seal_actions(store, retention_days, witnessed)
    keys = Keys.from_environment()
    for name in sorted(set(others) - {store.environment}):
        other = store.in_environment(name)
        if all(keys.sign(head.seal_hash) == head.signature for head in read_chain(other)[-1:]):
            seal_actions(other, retention_days, witnessed)
