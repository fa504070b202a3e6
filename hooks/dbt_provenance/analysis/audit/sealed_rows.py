"""Checks the rows of the lineage schema against the seals that cover them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from dbt_provenance.analysis.audit.findings import Finding
from dbt_provenance.store.seals.chain import (
    Seal,
    is_plausible,
    pruned_before,
    read_listings,
    read_prunes,
    unsealed_actions,
)
from dbt_provenance.store.seals.contents import (
    ACTIONS,
    RUN_TABLES,
    VERSION_TABLES,
    Members,
    SealedTable,
    digest,
    members_by_subject,
    rows_of_no_environment,
)
from dbt_provenance.store.store import Store
from dbt_provenance.words import count, listed

_SUBJECTS_A_QUERY = 100


class SealedRows:
    """One table is read at a time, and of that one run at a time."""

    def __init__(self, store: Store, chain: Sequence[Seal], retention_days: int, is_signed: bool) -> None:
        self._store = store
        self._seals = {seal.subject_id: seal for seal in chain}
        self._digests = {subject: _digests(seal) for subject, seal in self._seals.items()}
        runs = store.query(
            f"select run_id, ended_at, is_recorded from {store.table('runs')} where {store.in_environment}"
        )
        self._unsealed_runs = [run for run in runs if run["run_id"] not in self._seals]
        self._unsealed_actions = unsealed_actions(store)
        self._unsealed = {run["run_id"] for run in self._unsealed_runs}
        self._unsealed.update(action["action_id"] for action in self._unsealed_actions)
        # Without a key, whoever could forge a prune could as well recompute the chain.
        self._doubted = [
            one for one in self._unsealed_actions if is_signed and not is_plausible(one, retention_days)
        ]
        self._cutoff = self._latest_cutoff()

    def check(self) -> Iterator[Finding]:
        for table in (*RUN_TABLES, *VERSION_TABLES, ACTIONS):
            yield from self._check_table(table)
        for stray in rows_of_no_environment(self._store):
            message = f"{stray['name']} has {count(stray['total'], 'row')} of no recorded environment."
            yield Finding("failure", "rows_inserted", message, table=stray["name"])
        yield from self._check_unsealed()

    def _check_table(self, table: SealedTable) -> Iterator[Finding]:
        unseen = {subject for subject, digests in self._digests.items() if table.name in digests}
        differing: dict[str, Members] = {}
        for subject, members in members_by_subject(self._store, table):
            unseen.discard(subject)
            if subject not in self._seals:
                if subject not in self._unsealed:
                    owner = f"{subject}, which is no recorded run" if subject else "no run"
                    message = f"{table.name} has rows of {owner}: {_keys(members.values())}."
                    yield Finding("failure", "rows_inserted", message, subject or None, table.name)
            elif digest(members) != self._digests[subject].get(table.name):
                differing[subject] = members
            if len(differing) == _SUBJECTS_A_QUERY:
                yield from self._explain(table, differing)
                differing = {}
        yield from self._explain(table, differing)
        for subject in sorted(unseen):
            if not self._is_pruned(subject):
                yield self._failure("rows_deleted", "were all deleted", table, subject)

    def _explain(self, table: SealedTable, differing: Mapping[str, Members]) -> Iterator[Finding]:
        """The listing of what was sealed tells rows that `prune` removed from rows that were changed."""
        listings = {
            subject: set(hashes)
            for subject, hashes in (read_listings(self._store, table.name, differing) if differing else ())
            if digest(hashes) == self._digests[subject].get(table.name)
        }
        for subject, members in differing.items():
            sealed = listings.get(subject, set())
            if strange := [key for member, key in members.items() if member not in sealed]:
                how = "were inserted" if sealed <= members.keys() else "were edited, or some added or removed"
                yield self._failure("rows_changed", f"{how}: {_keys(strange)}", table, subject)
            elif not self._is_pruned(subject):
                how = f"were partly deleted: {len(members):,} of {len(sealed):,} entries are left"
                yield self._failure("rows_deleted", how, table, subject)

    def _check_unsealed(self) -> Iterator[Finding]:
        for run in self._unsealed_runs:
            run_id = run["run_id"]
            if run["is_recorded"]:
                yield Finding(
                    "failure", "seal_missing", f"The seal of run {run_id} is missing.", run_id, "seals"
                )
            elif run["ended_at"]:
                message = f"Run {run_id} is unsealed. `dbt-provenance record` seals it, from its artifacts."
                yield Finding("warning", "unsealed", message, run_id)
            else:
                yield Finding(
                    "note", "unfinished", f"Run {run_id} has not finished, so it has no seal.", run_id
                )
        for action in self._unsealed_actions:
            label = f"The {action['action']} {action['action_id']} is unsealed"
            if action in self._doubted:
                message = f"{label}, and removed more than retention_days allows. It excuses no missing row."
                yield Finding("failure", "unsealed", message, table="actions")
            else:
                yield Finding(
                    "warning", "unsealed", f"{label}. The next recorded run seals it.", table="actions"
                )

    def _latest_cutoff(self) -> datetime | None:
        prunes = read_prunes(self._store)
        cutoffs = (pruned_before(prune) for prune in prunes if prune not in self._doubted)
        return max(filter(None, cutoffs), default=None)

    def _is_pruned(self, subject: str) -> bool:
        seal = self._seals[subject]
        return bool(
            seal.action == "run" and self._cutoff and seal.occurred_at and seal.occurred_at < self._cutoff
        )

    def _failure(self, kind: str, how: str, table: SealedTable, subject: str) -> Finding:
        message = f"In {table.name}, the rows of {self._seals[subject].label} {how}."
        return Finding("failure", kind, message, subject, table.name)


def _digests(seal: Seal) -> Mapping[str, str]:
    """A seal whose JSON is damaged fails on its own hash."""
    try:
        return dict(json.loads(seal.digests))
    except (TypeError, ValueError):
        return {}


def _keys(keys: Iterable[str | None]) -> str:
    """A row that was slipped in may have no key."""
    return listed(sorted(key or "null" for key in keys))
