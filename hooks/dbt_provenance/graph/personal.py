"""Columns that look personal by name and type, and carry no tag that says so. No data is read."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.graph.tags import Tags, carries, documented_columns, is_personal
from dbt_provenance.iterables import reachable

_PERSON = (
    "customer|client|user|member|patient|employee|person|people|contact|student|subscriber|applicant|candidate"
    "|guest|driver|recipient|holder|cardholder|lead|staff"
)
_TEXT = re.compile(r"(?i)char|text|string|inet")
_TEXT_OR_NUMBER = re.compile(r"(?i)char|text|string|int|num|dec|float|double|real")
_TEXT_OR_DATE = re.compile(r"(?i)char|text|string|date|time|int|num")

# What a name ends in, as words, and the types that such a value can have.
_KINDS = {
    "an email address": (r"e_?mail(_addr(ess)?)?", _TEXT),
    "a phone number": (r"((tele|cell|mobile)?phone|mobile|fax|msisdn)(_(number|num|no))?", _TEXT_OR_NUMBER),
    "a person's name": (
        rf"(first|last|middle|full|given|family|maiden|sur|nick|user|{_PERSON})_?name",
        _TEXT,
    ),
    "a network address": (r"ip(v[46])?(_addr(ess)?)?|mac_address", _TEXT),
    "a postal address": (r"address(_line)?|street|(zip|post|postal)_?code|zip", _TEXT_OR_NUMBER),
    "a date of birth": (
        r"dob|birth_?(date|day|datetime|year)|(date|year)_of_birth|born_(on|at)",
        _TEXT_OR_DATE,
    ),
    "an identity number": (
        r"ssn|(social_security|passport|drivers?_licen[sc]e|national_insurance|medical_record)(_(number|no))?"
        r"|(national|tax)_id|mrn",
        _TEXT_OR_NUMBER,
    ),
    "a card or account number": (
        r"iban|cvv|(credit_)?card_(number|no)|credit_card|bank_account(_number)?",
        _TEXT_OR_NUMBER,
    ),
    "a protected trait": (
        r"race|ethnicity|gender|sex|religion|sexual_orientation|marital_status|nationality",
        _TEXT,
    ),
    "a person's pay": (r"salary", _TEXT_OR_NUMBER),
}
_ENDINGS = {kind: re.compile(rf"(?:^|_)(?:{ending})(?:_?\d)?$") for kind, (ending, _) in _KINDS.items()}
_ANY_ENDING = re.compile("|".join(ending.pattern for ending in _ENDINGS.values()))
_SAYS_OF_IT = re.compile(r"^(?:is|has|num|n|count|total|avg|sum|hashed|masked)_|_(?:by|per|with|without)_")
_OF_PEOPLE = re.compile(rf"(?:^|[_.])(?:{_PERSON})s?$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9.]+")


class Suggestion(NamedTuple):
    place: Place
    data_type: str
    looks_like: str

    def to_dict(self) -> dict[str, Any]:
        return {**self.place._asdict(), "data_type": self.data_type, "looks_like": self.looks_like}


def suggestions(graph: Graph, tags: Tags) -> list[Suggestion]:
    """In build order, and only where the values enter: a tag there would reach the rest."""
    spreads = [tags.spread(tag) for tag in tags.names if is_personal(tag)]
    settled = {one.place for spread in spreads for one in spread.columns}
    settled.update(one.place for spread in spreads for one in spread.cleared)
    for place, column in documented_columns(graph):
        if any(value is False and is_personal(str(key)) for key, value in column.meta.items()):
            settled.add(place)
    found = {one.place: one for one in _lookalikes(graph)}
    decided = settled | found.keys()
    return [
        one for place, one in found.items() if place not in settled and not _descends(graph, place, decided)
    ]


def _lookalikes(graph: Graph) -> Iterator[Suggestion]:
    for node_id in graph.in_build_order(graph.nodes):
        node = graph.nodes[node_id]
        if node.kind in CONSUMER_KINDS or node.is_ephemeral:
            continue
        types = graph.schemas.get(node_id) or {}
        for column in graph.columns(node_id):
            if kind := looks_like(column, types.get(column, ""), node.name):
                yield Suggestion(Place(node_id, column), types.get(column, ""), kind)


def looks_like(column: str, data_type: str, dataset: str) -> str | None:
    """The kind of personal data that a column's name suggests, if its type allows. That may be empty."""
    name = _words(column)
    if name == "name" and _OF_PEOPLE.search(_words(dataset)):
        name = "full_name"
    if not _ANY_ENDING.search(name) or _SAYS_OF_IT.search(name):
        return None
    kind = next(kind for kind, ending in _ENDINGS.items() if ending.search(name))
    return kind if not data_type or _KINDS[kind][1].search(data_type) else None


def _words(name: str) -> str:
    return _WORD_BREAK.sub("_", name).strip("_").lower()


def _descends(graph: Graph, place: Place, others: set[Place]) -> bool:
    def parents_of(here: Place) -> list[Place]:
        if here in others and here != place:
            return []
        return [step.parent for step in steps_up(graph, here) if carries(graph, step)]

    return not others.isdisjoint(reachable([place], parents_of)[1:])
