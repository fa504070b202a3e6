"""Checks the rows of the lineage schema against the seals that cover them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from dbt_provenance.analysis.audit.findings import AuditFinding
from dbt_provenance.iterables import reachable
from dbt_provenance.store.seals.chain import (
    AMENDMENTS,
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
from dbt_provenance.store.warehouse import Row
from dbt_provenance.words import count, listed, utc

_SUBJECTS_A_QUERY = 100


class SealedRows:
    """One table is read at a time, and of that one run at a time."""

    def __init__(self, store: Store, chain: Sequence[Seal], retention_days: int, is_signed: bool) -> None:
        self._store = store
        self._chain = chain
        self._is_signed = is_signed
        self._seals = {seal.subject_id: seal for seal in reversed(chain)}
        self._digests = {subject: _digests(seal) for subject, seal in self._seals.items()}
        self._unsealed_runs = [run for run in _read_runs(store) if run["run_id"] not in self._seals]
        self._unsealed_actions = unsealed_actions(store)
        self._with_rows: set[str] = set()
        """The subjects without a seal that have rows besides their own events."""
        self._unowned: list[AuditFinding] = []
        self._amended_from: dict[str, set[str]] = defaultdict(set)
        # Without a key, whoever could forge a prune could as well recompute the chain.
        self._implausible = [
            one for one in self._unsealed_actions if is_signed and not is_plausible(one, retention_days)
        ]
        self.cutoff = self._latest_cutoff()

    def check(self) -> Iterator[AuditFinding]:
        yield from self._check_repeats()
        yield from self._read_amendments()
        for table in (*RUN_TABLES, *VERSION_TABLES, ACTIONS):
            yield from self._check_table(table)
        # Read last, since without a snapshot a run or an action may have begun meanwhile.
        known = {run["run_id"] for run in _read_runs(self._store)}
        known.update(row["action_id"] for row in self._store.select("select action_id from actions"))
        yield from (one for one in self._unowned if one.run_id not in known)
        for row in rows_of_no_environment(self._store):
            message = f"{row['name']} has {count(row['total'], 'row')} of no recorded environment."
            yield AuditFinding("failure", "rows_inserted", message, table=row["name"])
        yield from self._check_unsealed()

    def _check_repeats(self) -> Iterator[AuditFinding]:
        """Overlapping runs may both seal an action. A later seal must not say otherwise than the first."""
        for seal in self._chain:
            first, again = (
                dict(one) | {AMENDMENTS: ""} for one in (self._digests[seal.subject_id], _digests(seal))
            )
            if first != again:
                message = f"There are two seals of {seal.label}, for different rows."
                yield AuditFinding("failure", "sealed_twice", message, seal.subject_id, "seals")

    def _read_amendments(self) -> Iterator[AuditFinding]:
        for seal in (one for one in self._chain if AMENDMENTS in _digests(one)):
            subject = seal.subject_id
            pairs = read_listings(self._store, AMENDMENTS, [subject]).get(subject, set())
            if digest(pairs) != _digests(seal)[AMENDMENTS] or (self._is_signed and not seal.signature):
                message = f"What {seal.label} changed is damaged or unsigned, so it excuses no change."
                yield AuditFinding("failure", "bad_amendment", message, subject, "seals")
                continue
            for before, _, after in (pair.partition(":") for pair in pairs):
                self._amended_from[after].add(before)
            message = (
                f"{seal.actor} changed {len(pairs):,} sealed entries on {utc(seal.occurred_at)}, "
                f"in {seal.label}."
            )
            yield AuditFinding("note", "amended", message, subject)

    def _as_sealed(self, member: str, sealed: Collection[str]) -> str:
        """A member's hash before any amendments."""
        forms = reachable([member], lambda form: self._amended_from.get(form, ()))
        return next((form for form in forms if form in sealed), member)

    def _check_table(self, table: SealedTable) -> Iterator[AuditFinding]:
        unseen = {subject for subject, digests in self._digests.items() if table.name in digests}
        differing: dict[str, Members] = {}
        for subject, members in members_by_subject(self._store, table):
            unseen.discard(subject)
            if subject not in self._seals:
                self._note_unsealed(table, subject, members)
            elif digest(members) != self._digests[subject].get(table.name):
                differing[subject] = members
            if len(differing) == _SUBJECTS_A_QUERY:
                yield from self._explain(table, differing)
                differing = {}
        yield from self._explain(table, differing)
        for subject in sorted(unseen):
            if not self._is_pruned(subject):
                yield self._failure("rows_deleted", "were all deleted", table, subject)

    def _note_unsealed(self, table: SealedTable, subject: str, members: Members) -> None:
        if table.name != "run_events":
            self._with_rows.add(subject)
        if subject or table.time or self._store.is_atomic:
            owner = f"{subject}, which is no recorded run" if subject else "no run"
            message = f"{table.name} has rows of {owner}: {_keys(members.values())}."
            self._unowned.append(
                AuditFinding("failure", "rows_inserted", message, subject or None, table.name)
            )
        else:
            message = f"{table.name} has rows of a version that was never started. Nothing reads them."
            self._unowned.append(AuditFinding("note", "unfinished", message, table=table.name))

    def _explain(self, table: SealedTable, differing: Mapping[str, Members]) -> Iterator[AuditFinding]:
        """The listing of what was sealed tells rows that `prune` removed from rows that were changed."""
        listings = {
            subject: hashes
            for subject, hashes in read_listings(self._store, table.name, differing).items()
            if digest(hashes) == self._digests[subject].get(table.name)
        }
        for subject, found in differing.items():
            sealed = listings.get(subject, set())
            members = {self._as_sealed(member, sealed): key for member, key in found.items()}
            if unsealed := [key for member, key in members.items() if member not in sealed]:
                how = "were inserted" if sealed <= members.keys() else "were edited, or some added or removed"
                yield self._failure("rows_changed", f"{how}: {_keys(unsealed)}", table, subject)
            elif len(members) < len(found):
                yield self._failure("rows_changed", f"were inserted: {_keys(found.values())}", table, subject)
            elif len(members) < len(sealed) and not self._is_pruned(subject):
                how = f"were partly deleted: {len(members):,} of {len(sealed):,} entries are left"
                yield self._failure("rows_deleted", how, table, subject)

    def _check_unsealed(self) -> Iterator[AuditFinding]:
        for run in self._unsealed_runs:
            run_id = run["run_id"]
            if run["marks"]:
                yield AuditFinding(
                    "failure", "seal_missing", f"The seal of run {run_id} is missing.", run_id, "seals"
                )
            elif run["ends"] or run_id in self._with_rows:
                message = f"Run {run_id} is unsealed. `dbt-provenance record` seals it, from its artifacts."
                yield AuditFinding("warning", "unsealed", message, run_id)
            else:
                yield AuditFinding(
                    "note", "unfinished", f"Run {run_id} has not finished, so it has no seal.", run_id
                )
        for action in self._unsealed_actions:
            label = f"The {action['action']} {action['action_id']} is unsealed"
            if action in self._implausible:
                message = f"{label}, and removed more than retention_days allows. It excuses no missing row."
                yield AuditFinding("failure", "unsealed", message, table="actions")
            else:
                yield AuditFinding(
                    "warning", "unsealed", f"{label}. The next recorded run seals it.", table="actions"
                )

    def _latest_cutoff(self) -> datetime | None:
        prunes = read_prunes(self._store)
        cutoffs = (pruned_before(prune) for prune in prunes if prune not in self._implausible)
        return max(filter(None, cutoffs), default=None)

    def _is_pruned(self, subject: str) -> bool:
        seal = self._seals[subject]
        return bool(
            seal.action == "run" and self.cutoff and seal.occurred_at and seal.occurred_at < self.cutoff
        )

    def _failure(self, kind: str, how: str, table: SealedTable, subject: str) -> AuditFinding:
        message = f"In {table.name}, the rows of {self._seals[subject].label} {how}."
        return AuditFinding("failure", kind, message, subject, table.name)


def _read_runs(store: Store) -> list[Row]:
    """Format 1 marked a run as `recorded` in the transaction that sealed it."""
    return store.select(
        "select run_id, count(case when event = 'finished' then 1 end) as ends, "
        "count(case when event = 'recorded' then 1 end) as marks "
        "from run_events where environment = :environment and run_id is not null group by run_id"
    )


def _digests(seal: Seal) -> Mapping[str, str]:
    """A seal whose JSON is damaged fails on its own hash."""
    try:
        return dict(json.loads(seal.digests))
    except (TypeError, ValueError):
        return {}


def _keys(keys: Iterable[str | None]) -> str:
    """A row that was slipped in may have no key."""
    return listed(sorted(key or "null" for key in keys))
