"""OpenLineage events as messages, and how one is made smaller."""

import json
from collections.abc import Iterator
from typing import Any

from dbt_provenance.exchange.openlineage.events import Event
from dbt_provenance.exchange.openlineage.facets import PROVENANCE_KEY
from dbt_provenance.graph.messages import Message

_ESSENTIAL_FACETS = frozenset({"parent", "jobType", "processing_engine", PROVENANCE_KEY})
_SHRINK_TO = 0.75
# ASCII only, so that a body's length is its size and no warehouse or terminal can alter it.
encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def event_id(event: Event) -> str:
    return f"{event['run']['runId']}:{event['eventType']}"


def to_message(event: Event) -> Message:
    job = event["job"]
    parent = event["run"].get("facets", {}).get("parent", {})
    # The official client's Kafka key, which keeps a whole tree of runs in one partition.
    top = parent.get("root", parent).get("job", job)
    key = f"run:{top['namespace']}/{top['name']}"
    return Message(event_id(event), f"{job['namespace']}/{job['name']}", key, encode(event))


def shrink(message: Message) -> Message | None:
    """The event without its largest optional facets, or None if it has none left.

    Receivers do not say what size they take, so each step takes off at least a quarter.
    """
    event = json.loads(message.body)
    optional = [
        (len(encode(facets[name])), label, facets, name)
        for label, facets in _facet_groups(event)
        for name in facets
        if name not in _ESSENTIAL_FACETS
    ]
    if not optional:
        return None
    size = len(message.body)
    dropped = event["run"]["facets"].get(PROVENANCE_KEY, {}).setdefault("droppedFacets", [])
    for saved, label, facets, name in sorted(optional, key=lambda entry: entry[0], reverse=True):
        del facets[name]
        if f"{label}.{name}" not in dropped:
            dropped.append(f"{label}.{name}")
        size -= saved
        if size <= len(message.body) * _SHRINK_TO:
            break
    return message._replace(body=encode(event))


def _facet_groups(event: Event) -> Iterator[tuple[str, dict[str, Any]]]:
    for part in ("run", "job"):
        yield part, event[part].get("facets", {})
    for side in ("inputs", "outputs"):
        for dataset in event.get(side, ()):
            for group in ("facets", "inputFacets", "outputFacets"):
                yield side, dataset.get(group, {})
