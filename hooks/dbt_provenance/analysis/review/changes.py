"""What a review finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from dbt_provenance.analysis.owners import by_owner
from dbt_provenance.graph.dashboards import shown
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.project import Node

ChangeKind = Literal[
    "removed",
    "renamed",
    "missing",
    "retyped",
    "tag_spread",
    "tag_removed",
    "recomputed",
    "filter_changed",
    "join_changed",
    "grouping_changed",
    "rows_changed",
    "reconfigured",
    "added",
    "unverified",
]
KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)
"""The most severe first."""


class Affected(NamedTuple):
    """A node downstream of a change. It is not `certain` if every way there crosses unresolved lineage."""

    node: str
    columns: tuple[str, ...] = ()
    rows: bool = False
    certain: bool = True


@dataclass(frozen=True)
class Change:
    """A difference in a column, or in a node as a whole. A renamed column goes by its old name."""

    place: Place
    kind: ChangeKind
    summary: str
    before: str | None = None
    after: str | None = None
    tag: str | None = None
    follows: Place | None = None
    """The changed column upstream that this one only passes on, as through `select *`."""
    breaks: tuple[str, ...] = ()
    """The nodes that still need what is gone."""
    may_break: tuple[str, ...] = ()
    impact: tuple[Affected, ...] = ()

    @property
    def breaking(self) -> bool:
        return bool(self.breaks)

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.place._asdict(),
            "kind": self.kind,
            "breaking": self.breaking,
            "impact": [affected.node for affected in self.impact],
            "summary": self.summary,
            "before": self.before,
            "after": self.after,
            "tag": self.tag,
            "follows": self.follows._asdict() if self.follows else None,
            "breaks": self.breaks,
            "may_break": self.may_break,
            "affected": [affected._asdict() for affected in self.impact],
        }


@dataclass(frozen=True)
class Review:
    changes: tuple[Change, ...]
    """Breaking changes first, then in build order."""
    nodes: Mapping[str, Node]
    """The nodes of both versions."""
    selector: str
    """A dbt selector for the changed nodes and all that they affect."""
    uncompiled: tuple[str, ...]
    """The edited models whose new SQL is unknown, so that nothing can be said to be safe."""
    notes: tuple[str, ...]
    traced: int
    """How many datasets had to be traced."""

    @property
    def owners(self) -> dict[str, list[str]]:
        """Whom to tell: the owners of what is affected, each with those nodes. A new column harms nobody."""
        affected = (one for change in self.changes if change.kind != "added" for one in change.impact)
        return dict(sorted(by_owner(self.nodes[one.node] for one in affected).items()))

    @property
    def charts(self) -> list[tuple[Node, str]]:
        """Each chart that a change reaches, with the worst effect on it, the worst first."""
        found: dict[str, str] = {}
        changes = [one for one in self.changes if one.kind != "added"]
        for effect, node_ids in {
            "breaks": (node for change in changes for node in change.breaks),
            "may break": (node for change in changes for node in change.may_break),
            "affected": (one.node for change in changes for one in change.impact if one.certain),
            "may be affected": (one.node for change in changes for one in change.impact),
        }.items():
            found |= {node: effect for node in node_ids if node not in found}
        return [
            (self.nodes[node], effect) for node, effect in found.items() if self.nodes[node].kind == "chart"
        ]

    def fails_on(self, condition: str) -> bool:
        """`condition` is `any`, `breaking`, `risky` (not proven safe) or a kind of change."""
        return any(
            condition in ("any", change.kind)
            or (condition in ("breaking", "risky") and change.breaking)
            or (condition == "risky" and (change.may_break or change.kind == "unverified"))
            for change in self.changes
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "changes": [change.to_dict() for change in self.changes],
            "owners": [{"owner": owner, "nodes": nodes} for owner, nodes in self.owners.items()],
            "charts": [{**shown(node), "effect": effect} for node, effect in self.charts],
            "selector": self.selector,
            "notes": self.notes,
            "traced": self.traced,
        }
