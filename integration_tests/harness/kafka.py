"""A stand-in on loopback for a Kafka cluster."""

import json


class KafkaCluster:
    """librdkafka's own mock broker, which speaks the real protocol."""

    def __init__(self):
        from confluent_kafka import Producer

        self._owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        [broker] = self._owner.list_topics(timeout=10).brokers.values()
        self.address = f"{broker.host}:{broker.port}"

    def read(self, topic):
        """Every (key, event) in a topic, a partition at a time."""
        from confluent_kafka import Consumer, TopicPartition

        consumer = Consumer({"bootstrap.servers": self.address, "group.id": "tests", "log_level": 0})
        found = []
        for partition in consumer.list_topics(topic, timeout=10).topics[topic].partitions:
            low, high = consumer.get_watermark_offsets(TopicPartition(topic, partition), timeout=10)
            if high > low:
                consumer.assign([TopicPartition(topic, partition, low)])
                found += consumer.consume(high - low, timeout=20)
        consumer.close()
        return [(message.key().decode(), json.loads(message.value())) for message in found]
