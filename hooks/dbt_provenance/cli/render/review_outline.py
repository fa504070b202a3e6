"""A review arranged for reading. The terminal and the pull-request comment both show this."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dbt_provenance.analysis.data_diff.answer import Bar, DataDiff
from dbt_provenance.analysis.review.changes import Affected, Change, Review
from dbt_provenance.graph.dashboards import caption
from dbt_provenance.graph.graph import CONSUMER_KINDS, Place
from dbt_provenance.graph.project import Node
from dbt_provenance.iterables import grouped
from dbt_provenance.words import count, first_of

_MOST_COLUMNS = 4


class OutlineEntry(NamedTuple):
    """One change. `facts` has labels, each with the names that it applies to."""

    subject: str
    summary: str
    before: str | None = None
    after: str | None = None
    facts: Mapping[str, list[str]] = {}
    parts: Sequence["OutlineEntry"] = ()
    """A dataset's columns."""
    bars: Sequence[Bar] = ()
    is_prose: bool = False
    """Whether `summary` is our own words, with at most some names among them."""

    @property
    def known_facts(self) -> list[tuple[str, list[str]]]:
        return [(label, names) for label, names in self.facts.items() if names]


class Section(NamedTuple):
    title: str
    entries: list[OutlineEntry]
    is_severe: bool = False


def headline(review: Review) -> str:
    """Changes that only pass another one on are not counted."""
    origins = _origins(review)
    if not origins:
        return "No column, filter or join changed"
    breaking = sum(change.breaking for change in origins)
    return f"{count(len(origins), 'change')}, {f'{breaking:,}' if breaking else 'none'} breaking"


def sections(review: Review, data: DataDiff | None = None) -> Iterator[Section]:
    moving = data.edits if data else set()
    by_title: dict[str, list[OutlineEntry]] = {
        "Breaking": [],
        "Changes that move data": [],
        "Tagged data": [],
        "Not proven safe": [],
        "Other changes": [],
    }
    followers = _followers(review)
    for change in _origins(review):
        by_title[_title(change, change.place in moving)].append(
            _entry(review, change, followers[_key(change, change.place)])
        )
    return (Section(title, entries, title == "Breaking") for title, entries in by_title.items() if entries)


def charts(review: Review, data: DataDiff | None) -> list[tuple[Node, str]]:
    """Without those whose data was all compared, and is the same."""
    if data is None or data.left_out:
        return review.charts
    reached = {one for diff in data.datasets for one in diff.reaches}
    return [(node, effect) for node, effect in review.charts if node.id in reached or "break" in effect]


def owners(review: Review) -> list[tuple[str, list[str]]]:
    return [
        (owner, [label_of(review, Place(node)) for node in nodes]) for owner, nodes in review.owners.items()
    ]


def _title(change: Change, moves_data: bool) -> str:
    if change.breaking:
        return "Breaking"
    if change.tag:
        return "Tagged data"
    if moves_data and not change.may_break:
        return "Changes that move data"
    return "Not proven safe" if change.may_break or change.kind == "unverified" else "Other changes"


def _key(change: Change, place: Place | None) -> tuple[object, ...]:
    return place, change.kind, change.tag


def _origins(review: Review) -> list[Change]:
    keys = {_key(change, change.place) for change in review.changes}
    return [change for change in review.changes if _key(change, change.follows) not in keys]


def _followers(review: Review) -> dict[tuple[object, ...], list[Change]]:
    """For each change, all those that pass it on, at any distance."""
    direct = grouped(review.changes, lambda change: _key(change, change.follows))
    found = {}
    for origin in _origins(review):
        chain = [origin]
        for change in chain:
            chain += direct.pop(_key(change, change.place), ())
        found[_key(origin, origin.place)] = chain[1:]
    return found


def _entry(review: Review, change: Change, followers: Sequence[Change]) -> OutlineEntry:
    mentioned = {*change.breaks, *change.may_break, *(one.place.node for one in followers)}
    rest = [one for one in change.impact if one.node not in mentioned]
    tests = [one for one in rest if review.nodes[one.node].kind == "test"]
    others = [one for one in rest if review.nodes[one.node].kind != "test"]
    facts = {
        "breaks": [_broken(review, change, node) for node in change.breaks],
        "may break": [label_of(review, Place(node)) for node in change.may_break],
        "likewise": [label_of(review, one.place) for one in followers],
        "affects": [_effect(review, change, one) for one in others if one.certain],
        "may affect": [label_of(review, Place(one.node)) for one in others if not one.certain],
        "tests": [review.nodes[one.node].name for one in tests if one.certain and not change.tag],
    }
    shown = (None, None) if change.kind in ("renamed", "retyped") else (change.before, change.after)
    return OutlineEntry(label_of(review, change.place), change.summary, *shown, facts)


def _broken(review: Review, change: Change, node_id: str) -> str:
    label = label_of(review, Place(node_id))
    has_contract = node_id == change.place.node and review.nodes[node_id].details.get("contract")
    return f"the contract of {label}" if has_contract else label


def _effect(review: Review, change: Change, affected: Affected) -> str:
    label = label_of(review, Place(affected.node))
    has_rows = (
        affected.rows and change.place.column and review.nodes[affected.node].kind not in CONSUMER_KINDS
    )
    what = "; ".join(
        filter(None, [first_of(affected.columns, _MOST_COLUMNS), "its rows" if has_rows else ""])
    )
    return f"{label} ({what})" if what else label


def label_of(review: Review, place: Place) -> str:
    node = review.nodes[place.node]
    if place.column is not None:
        return f"{node.name}.{place.column}"
    return node.name if node.kind == "model" else f"{node.kind.replace('_', ' ')} {caption(node)}"
