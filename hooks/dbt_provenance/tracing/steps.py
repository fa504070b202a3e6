"""Each column's derivation: the expressions and clauses between its inputs and its value.

A statement's steps are numbered as they are met, and a set of them is an integer with a bit for each. So a
value carries its whole derivation at the cost of one `or`, and SQL is written only for the steps that count.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.graph.lineage import DerivationStep, StepKind

MAX_STEPS = 60
"""Of one column."""
MAX_TEXT = 1000
_MAX_RECORDED = 20_000
_OVERFLOW = 1
_WHOLE_WORDS = re.compile(r"(?:(?:'(?:\\.|[^'\\])*'|[^'\s])*\s)*")

Text = Sequence[exp.Expr | str]
"""SQL in parts, to be joined by spaces."""
SqlOf = Callable[[exp.Expr], str | None]


class Block(NamedTuple):
    """A CTE, a subquery in `from`, or the outermost query, and the branch of its set operation."""

    name: str = ""
    branch: int | None = None


_Entry = tuple[float, StepKind, Text, str | None, Block]
"""A step's place in the order, and its kind, SQL, name and query."""


class StepLog:
    def __init__(self) -> None:
        self._entries: list[_Entry] = [(0, "omitted", ["more steps than can be listed"], None, Block())]
        self._bits: dict[tuple[int, str | None], int] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def add(
        self,
        kind: StepKind,
        node: exp.Expr,
        text: Text,
        block: Block,
        name: str | None = None,
        before: int | None = None,
    ) -> int:
        """The step's bit. `before` is the length that the log had where the step belongs."""
        # A recursive CTE is traced several times.
        key, count = (id(node), name), len(self._entries)
        if count > _MAX_RECORDED:
            return _OVERFLOW
        if key not in self._bits:
            self._bits[key] = 1 << count
            self._entries.append((before - 0.5 if before else count, kind, text, name, block))
        return self._bits[key]

    def reader(self, sql_of: SqlOf) -> Callable[[int, int], tuple[DerivationStep, ...]]:
        return _Derivations(self._entries, sql_of).of


_Ranked = tuple[float, int, DerivationStep]


class _Derivations:
    def __init__(self, entries: Sequence[_Entry], sql_of: SqlOf) -> None:
        self._entries = entries
        self._sql_of = sql_of
        self._steps: dict[tuple[int, bool], _Ranked] = {}
        self._clauses: dict[int, list[_Ranked]] = {}
        self._derivations: dict[tuple[int, int], tuple[DerivationStep, ...]] = {}

    def of(self, own: int, clauses: int) -> tuple[DerivationStep, ...]:
        """The steps in order, from the bits of a value's own and those of its clauses."""
        key = own, clauses & ~own
        if key not in self._derivations:
            self._derivations[key] = self._in_order(*key)
        return self._derivations[key]

    def _in_order(self, own: int, others: int) -> tuple[DerivationStep, ...]:
        if others not in self._clauses:
            self._clauses[others] = self._last(others, is_own=False)
        steps = self._last(own, is_own=True) + self._clauses[others]
        left_out = (own | others).bit_count() - MAX_STEPS
        if left_out <= 0:
            return tuple([step for _, _, step in sorted(steps)])
        # Clauses are left out before the value's own steps are.
        kept = [step for _, _, step in sorted(steps[: MAX_STEPS - 1])]
        return (DerivationStep("omitted", f"{left_out + 1} more steps"), *kept)

    def _last(self, bits: int, *, is_own: bool) -> list[_Ranked]:
        """No more than can be shown, nearest the output first."""
        found: list[_Ranked] = []
        while bits and len(found) < MAX_STEPS:
            number = bits.bit_length() - 1
            bits ^= 1 << number
            if not (ranked := self._steps.get((number, is_own))):
                rank, kind, text, name, block = self._entries[number]
                kind = "operand" if kind == "value" and not is_own else kind
                step = DerivationStep(kind, _shortened(written(text, self._sql_of)), name, *block)
                ranked = self._steps[number, is_own] = (rank, number, step)
            found.append(ranked)
        return found


def listed(items: Sequence[exp.Expr]) -> Text:
    parts: list[exp.Expr | str] = []
    for item in items:
        parts += [",", item]
    return parts[1:]


def written(text: Text, sql_of: SqlOf) -> str:
    if len(text) == 1 and not isinstance(text[0], str):
        return sql_of(text[0]) or "..."
    whole = ""
    for part in text:
        if sql := part if isinstance(part, str) else sql_of(part) or "...":
            whole += sql if sql == "," else f" {sql}"
    return whole.lstrip()


def _shortened(sql: str) -> str:
    """Never cut within a string, or what masks secrets would no longer recognise one."""
    if len(sql) <= MAX_TEXT:
        return sql
    kept = _WHOLE_WORDS.match(sql, 0, MAX_TEXT - 3)
    return f"{kept[0] if kept else ''}..."
