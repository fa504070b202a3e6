"""Takes events from a Kafka topic. An offset is committed only once its event is in the store."""

import io
from collections.abc import Callable, Mapping
from contextlib import closing
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote

from dbt_provenance.errors import MissingExtraError, ProvenanceError
from dbt_provenance.exchange.ingest.intake import BATCH_SIZE, Intake
from dbt_provenance.exchange.ingest.json_values import LARGEST_EVENT, json_values
from dbt_provenance.exchange.ingest.text import lines_of

_PATIENCE_SECONDS = 15
_POLL_SECONDS = 0.5


def is_topic(source: str) -> bool:
    return source.startswith("kafka://")


def take_topic(
    intake: Intake, address: str, settings: Mapping[str, str], follow: bool, after_batch: Callable[[], None]
) -> None:
    """From where the consumer group left off to the topic's end, or with `follow` until interrupted."""
    if find_spec("confluent_kafka") is None:
        raise MissingExtraError("Reading a Kafka topic", "kafka")
    from confluent_kafka import Consumer, KafkaException

    brokers, _, topic = address.removeprefix("kafka://").partition("/")
    if not (brokers and topic):
        raise ProvenanceError("A topic is written as kafka://HOST:PORT/TOPIC.")
    config: dict[str, Any] = {
        "bootstrap.servers": brokers,
        "group.id": f"dbt-provenance.{intake.home.environment.replace('/', '.')}",
        "auto.offset.reset": "earliest",
        "log_level": 0,
        **settings,
        "enable.auto.commit": False,
        "enable.partition.eof": True,
    }
    try:
        with closing(Consumer(config)) as consumer:
            _consume(consumer, intake, unquote(topic), follow, after_batch)
    except KafkaException as error:
        raise ProvenanceError(f"Cannot read {topic} from Kafka at {brokers}: {error.args[0].str()}") from None


def _consume(
    consumer: Any, intake: Intake, topic: str, follow: bool, after_batch: Callable[[], None]
) -> None:
    from confluent_kafka import KafkaError, KafkaException

    unfinished = _assign(consumer, topic)
    idle_seconds = 0.0
    while follow or unfinished:
        messages = consumer.consume(BATCH_SIZE, _POLL_SECONDS)
        idle_seconds = 0 if messages else idle_seconds + _POLL_SECONDS
        if idle_seconds > _PATIENCE_SECONDS and not follow:
            raise ProvenanceError(
                f"Kafka stopped answering before the end of {topic}. What was read is kept."
            )
        for message in messages:
            if message.error() is None:
                source = f"{topic}, partition {message.partition()}, offset {message.offset()}"
                intake.take(source, json_values(lines_of(io.BytesIO(message.value() or b""), LARGEST_EVENT)))
            elif message.error().code() == KafkaError._PARTITION_EOF:
                unfinished.discard(message.partition())
            else:
                raise KafkaException(message.error())
        if any(message.error() is None for message in messages):
            intake.flush()
            consumer.commit(asynchronous=False)
            after_batch()


def _assign(consumer: Any, topic: str) -> set[int]:
    """Taking every partition outright saves the seconds that it takes to join a group."""
    from confluent_kafka import KafkaException, TopicPartition

    described = consumer.list_topics(topic, timeout=_PATIENCE_SECONDS).topics[topic]
    if described.error:
        raise KafkaException(described.error)
    consumer.assign([TopicPartition(topic, partition) for partition in described.partitions])
    return set(described.partitions)
