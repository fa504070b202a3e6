"""Kafka, where only a delivery report counts as confirmation."""

import functools
import threading
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from dbt_provenance.errors import MissingExtraError
from dbt_provenance.exchange.delivery.credentials import as_reason
from dbt_provenance.exchange.delivery.sender import DELIVERED, Outcome, Sender, Verdict
from dbt_provenance.graph.messages import Message

_VERDICTS: dict[str, Verdict] = {"MSG_SIZE_TOO_LARGE": "too_large", "INVALID_RECORD": "refused"}
_RULE_OUT_IDEMPOTENCE = frozenset(
    {
        "acks",
        "request.required.acks",
        "retries",
        "message.send.max.retries",
        "max.in.flight",
        "max.in.flight.requests.per.connection",
    }
)
_POLL_SECONDS = 0.05


class KafkaSender(Sender):
    """Borrows the official transport's producer, whose own `emit` ignores failed deliveries."""

    def __init__(
        self,
        config: dict[str, Any],
        create: Callable[[dict[str, Any]], Any],
        compress: bool,
        batch_size: int,
        credentials: Sequence[str],
    ) -> None:
        if find_spec("confluent_kafka") is None:
            raise MissingExtraError("The kafka transport", "kafka")
        self.batch_size = batch_size
        self._credentials = credentials
        self._closed = threading.Event()
        if isinstance(written := config.get("config"), dict):
            config = {**config, "config": _producer_settings(written, compress)}
        transport = create(config)
        self._producer = transport.producer
        self._topic = transport.topic
        self._key = transport.message_key

    def send(self, messages: Sequence[Message]) -> list[Outcome]:
        from confluent_kafka import KafkaException

        outcomes: dict[int, Outcome] = {}

        def report(index: int, error: Any, _message: object = None) -> None:
            outcomes[index] = DELIVERED if error is None else self._failure(error)

        for index, message in enumerate(messages):
            on_delivery = functools.partial(report, index)
            try:
                self._producer.produce(
                    self._topic, message.body, self._key or message.key, on_delivery=on_delivery
                )
            except KafkaException as error:
                report(index, error.args[0])
            except BufferError:
                outcomes[index] = Outcome("failed", "the Kafka producer's queue is full")
        while len(outcomes) < len(messages) and not self._closed.is_set():
            self._producer.flush(_POLL_SECONDS)
        unconfirmed = Outcome("unavailable", "no broker confirmed delivery")
        return [outcomes.get(index, unconfirmed) for index in range(len(messages))]

    def close(self) -> None:
        self._closed.set()
        # What is still queued stays in the outbox, so the producer must not send it later as well.
        self._producer.purge()
        self._producer.flush(_POLL_SECONDS)

    def _failure(self, error: Any) -> Outcome:
        reason = as_reason(f"Kafka: {error.str()}", self._credentials)
        return Outcome(_VERDICTS.get(error.name(), "unavailable"), reason)


def _producer_settings(written: dict[str, Any], compress: bool) -> dict[str, Any]:
    # librdkafka would otherwise print each failed connection in the middle of dbt's output.
    defaults: dict[str, Any] = {"log_level": 0, "error_cb": lambda _error: None}
    if not _RULE_OUT_IDEMPOTENCE.intersection(written):
        defaults["enable.idempotence"] = True
    if compress and not {"compression.type", "compression.codec"}.intersection(written):
        defaults["compression.type"] = "gzip"
    return {**defaults, **written, "delivery.report.only.error": False}
