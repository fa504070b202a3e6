"""Checks the chain itself: each seal's hash, its links to those before, and its signature."""

from collections.abc import Iterator, Sequence

from dbt_provenance.analysis.audit.findings import AuditFinding
from dbt_provenance.store.seals.chain import Seal
from dbt_provenance.store.seals.keys import KEY_VARIABLE, Keys
from dbt_provenance.words import count


def check_links(chain: Sequence[Seal]) -> Iterator[AuditFinding]:
    before = None
    seen: set[str] = set()
    for seal in chain:
        if seal.seal_hash != seal.computed_hash():
            yield _failure("seal_edited", f"The seal of {seal.label} was edited.", seal)
        elif not seen.issuperset(seal.parents) or (not seal.parents and seal.ordinal != 1):
            yield _failure("chain_broken", _break(before, seal), seal)
        seen.add(seal.seal_hash)
        before = seal


def check_signatures(chain: Sequence[Seal], keys: Keys) -> Iterator[AuditFinding]:
    signed = [seal for seal in chain if seal.signature]
    if keys.current is None:
        if signed:
            message = f"The signatures of {count(len(signed), 'seal')} were not checked: set {KEY_VARIABLE}."
            yield AuditFinding("warning", "key_missing", message)
        return
    if forged := [seal for seal in signed if not keys.accept(seal.seal_hash, seal.signature or "")]:
        message = f"The key did not sign {_span(forged)}: the seals were recomputed, or the key is another."
        yield _failure("bad_signature", message, forged[0])
    # A signature vouches for all that its seal follows.
    vouched: set[str] = set()
    for seal in reversed(chain):
        if seal.signature or seal.seal_hash in vouched:
            vouched.update(seal.parents)
    unsigned = [seal for seal in chain if not seal.signature]
    newest = [seal for seal in unsigned if seal.seal_hash not in vouched]
    if newest:
        message = (
            f"A key is set, yet nothing signs {_span(newest)}: the seals were recomputed, or made without it."
        )
        yield _failure("unsigned", message, newest[0])
    if earlier := [seal for seal in unsigned if seal.seal_hash in vouched]:
        message = (
            f"No key signed {_span(earlier)}. The key proves them unchanged only since the next signed seal."
        )
        yield AuditFinding("warning", "unsigned", message, earlier[0].subject_id, "seals")


def _break(before: Seal | None, seal: Seal) -> str:
    place = f"between {before.label} and {seal.label}" if before else f"before {seal.label}"
    expected = (before.ordinal or 0) + 1 if before else 1
    missing = (seal.ordinal or 0) - expected
    return (
        f"{count(missing, 'seal')} went missing {place}." if missing > 0 else f"The chain is broken {place}."
    )


def _span(seals: Sequence[Seal]) -> str:
    return seals[0].label if len(seals) == 1 else f"{len(seals):,} seals, from {seals[0].label} on"


def _failure(kind: str, message: str, seal: Seal) -> AuditFinding:
    return AuditFinding("failure", kind, message, seal.subject_id, "seals")
