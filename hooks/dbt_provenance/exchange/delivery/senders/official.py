"""The official client's other transports and transformers, which take its own event classes."""

import json
from collections.abc import Sequence
from typing import Any

from openlineage.client import event_v2
from openlineage.client.facet_v2 import parent_run
from openlineage.client.serde import Serde
from openlineage.client.transport import Transport

from dbt_provenance.exchange.delivery.credentials import as_reason
from dbt_provenance.exchange.delivery.messages import to_message
from dbt_provenance.exchange.delivery.sender import DELIVERED, Outcome, Sender
from dbt_provenance.graph.messages import Message


class OfficialSender(Sender):
    """Counts an event as confirmed once the transport's `emit` returns."""

    def __init__(self, transport: Transport, credentials: Sequence[str]) -> None:
        self._transport = transport
        self._credentials = credentials

    def close(self) -> None:
        self._transport.close(1.0)

    def send_one(self, message: Message) -> Outcome:
        try:
            self._transport.emit(_as_official(message))
        except Exception as error:
            return Outcome("unavailable", as_reason(f"{type(error).__name__}: {error}", self._credentials))
        return DELIVERED


class TransformingSender(Sender):
    """Passes each event through a `transform` transport's transformer, which may also drop it."""

    def __init__(self, transformer: Any, inner: Sender) -> None:
        self.concurrency = inner.concurrency
        self.batch_size = inner.batch_size
        self._transformer = transformer
        self._inner = inner

    def send(self, messages: Sequence[Message]) -> list[Outcome]:
        events = [self._transformer.transform(_as_official(message)) for message in messages]
        outcomes = iter(self._inner.send([to_message(Serde.to_dict(event)) for event in events if event]))
        return [next(outcomes) if event else DELIVERED for event in events]

    def close(self) -> None:
        self._inner.close()


def _as_official(message: Message) -> event_v2.RunEvent:
    event = json.loads(message.body)
    facets = event["run"]["facets"]
    if parent := facets.get("parent"):
        # Transports and transformers read this facet by attribute. The others pass through as dicts.
        root = parent["root"]
        facets["parent"] = parent_run.ParentRunFacet(
            run=parent_run.Run(**parent["run"]),
            job=parent_run.Job(**parent["job"]),
            root=parent_run.Root(parent_run.RootRun(**root["run"]), parent_run.RootJob(**root["job"])),
            producer=parent["_producer"],
        )
    return event_v2.RunEvent(
        eventType=event_v2.RunState(event["eventType"]),
        eventTime=event["eventTime"],
        producer=event["producer"],
        run=event_v2.Run(**event["run"]),
        job=event_v2.Job(**event["job"]),
        inputs=[event_v2.InputDataset(**dataset) for dataset in event["inputs"]],
        outputs=[event_v2.OutputDataset(**dataset) for dataset in event["outputs"]],
    )
