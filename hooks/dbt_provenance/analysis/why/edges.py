"""The kinds of edge between two datasets, and what each can pass on."""

import re
from collections.abc import Iterator
from typing import Literal

from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import ROW_SIGNALS, Signal
from dbt_provenance.graph.graph import CONSUMER_KINDS, Place
from dbt_provenance.graph.steps import Step

Edge = Literal[
    "copy", "formula", "filter", "join key", "lookup key", "input", "lookup", "summed lookup", "any"
]

_OTHER_ROWS: tuple[Signal, ...] = ("fewer", "more")
_NO_MATCH: tuple[Signal, ...] = ("nulls", "values")
_ANYTHING: tuple[Signal, ...] = ("values", "nulls", "repeats", "fewer", "more", "copies")
_UNCHANGED: dict[Signal, tuple[Signal, ...]] = {
    "repeats": ("repeats",),
    "unmatched": ("unmatched",),
    "gone": ("gone",),
}

PASSES: dict[Edge, dict[Signal, tuple[Signal, ...]]] = {
    "copy": {"nulls": ("nulls",), "values": ("values",), **_UNCHANGED},
    "formula": {"nulls": _NO_MATCH, "values": ("values", "nulls"), **_UNCHANGED},
    "filter": {"nulls": _OTHER_ROWS, "values": _OTHER_ROWS},
    "join key": {
        "nulls": ("fewer",),
        "values": ("fewer", "more", "copies"),
        "repeats": ("copies",),
        "unmatched": ("fewer",),
    },
    "lookup key": dict.fromkeys(("nulls", "values", "unmatched"), _NO_MATCH),
    "input": {"fewer": ("fewer",), "more": ("more",), "copies": ("copies",), "stale": ("stale",)},
    "lookup": {"fewer": _NO_MATCH, "more": ("values",), "copies": ("copies",), "stale": _NO_MATCH},
    "summed lookup": {"fewer": _NO_MATCH, "more": ("values",), "copies": ("values",), "stale": _NO_MATCH},
    "any": dict.fromkeys(("nulls", "values", "repeats", *ROW_SIGNALS), _ANYTHING),
}
"""For a fault in the parent, those that the child may have. A lookup is the far side of a left join: it
changes only the columns that are taken from it, unless it repeats rows."""

_COUNTS_ROWS = re.compile(r"(?i)\b(count|sum)\s*\(\s*(\*|\d*)\s*\)")


def edges_of(facts: Facts, step: Step) -> Iterator[tuple[Edge, list[Place]]]:
    """What kinds of edge a step is, each with the columns of the child that it bears on."""
    parent, child = step.parent.node, step.child.node
    every = [Place(child, name) for name in facts.scope.columns.get(child, ())]
    if step.effect == "unresolved" or facts.graph.nodes[child].kind in CONSUMER_KINDS:
        yield "any", [step.child] if step.child.column else every
    elif step.effect == "value":
        yield "copy" if step.subtype == "IDENTITY" else "formula", [step.child]
    elif step.effect == "rows" and step.subtype == "JOIN":
        sides = [parent] if facts.is_optional(parent, child) else [key.node for key in joined_to(facts, step)]
        if sides and all(facts.is_optional(side, child) for side in sides):
            yield "lookup key", [one for side in sides for one in _looked_up(facts, side, child)]
        if not sides or any(
            not facts.is_optional(side, child) or facts.fans_out(side, child) for side in sides
        ):
            yield "join key", []
    elif step.effect == "rows":
        is_confined = facts.is_optional(parent, child) and step.subtype in facts.use(parent, child).confined
        if is_confined:
            yield "lookup key", _looked_up(facts, parent, child)
        if not is_confined or facts.fans_out(parent, child):
            yield "filter", []
    elif facts.is_optional(parent, child):
        use = facts.use(parent, child)
        yield "summed lookup" if "GROUP_BY" in use.confined else "lookup", _looked_up(facts, parent, child)
        clauses = {str(one.subtype) for one in facts.row_inputs(child) if one.parent.node == parent}
        if clauses - use.confined - {"JOIN"} or facts.fans_out(parent, child):
            yield "input", []
    else:
        yield "input", []


def joined_to(facts: Facts, step: Step) -> list[Place]:
    """The other keys that a key may be compared with: all that are joined, if names do not tell."""
    child, nodes = step.child.node, facts.graph.nodes
    others = [key for key in facts.join_keys(child) if key.node != step.parent.node]
    shape = facts.shape(child) if len(others) > 1 else None
    pairs = [one.left.columns | one.right.columns for one in shape.equalities] if shape else []
    own = (nodes[step.parent.node].fqn, step.parent.column)
    named = [key for key in others if any({own, (nodes[key.node].fqn, key.column)} <= pair for pair in pairs)]
    return named or others


def _looked_up(facts: Facts, parent_id: str, child_id: str) -> list[Place]:
    """The child's columns that come from an optional parent, or from what is joined on through that."""
    sides, found = [parent_id], []
    for side in sides:
        for name in facts.scope.columns.get(side, ()):
            for step in (
                one for one in facts.scope.steps.get(Place(side, name), ()) if one.child.node == child_id
            ):
                if step.child.column:
                    found.append(step.child)
                elif step.subtype == "JOIN":
                    further = (
                        key.node for key in joined_to(facts, step) if facts.is_optional(key.node, child_id)
                    )
                    sides.extend(set(further).difference(sides))
    for name in facts.scope.columns.get(child_id, ()):
        # `count(*)` has no inputs.
        traced = facts.graph.traced(Place(child_id, name))
        counts = traced and any(_COUNTS_ROWS.search(one.sql) for one in traced.steps if one.kind == "value")
        if counts or (traced and not traced.inputs and facts.use(parent_id, child_id).collapsed):
            found.append(Place(child_id, name))
    return found
