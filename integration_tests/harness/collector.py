"""Stand-ins on loopback for OpenLineage receivers that cannot be installed here."""

import gzip
import json
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Collector(ThreadingHTTPServer):
    """Takes one event a POST at Marquez's path, and answers 201.

    `answer(event, size)` may return a status, or (status, headers, body), to turn a request down.
    """

    request_queue_size = 128

    def __init__(self, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.delay = delay
        self.answer = lambda event, size: None
        self.events = []
        self.requests = []
        self.connections = set()
        self.responsive = threading.Event()
        self.responsive.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.responsive.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A sender that gave up has closed its connection, which is no fault here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        collector = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        collector.requests.append((time.monotonic(), self.headers))
        collector.connections.add(self.client_address)
        if not collector.responsive.is_set():
            collector.responsive.wait()
            return self._reply(503)
        time.sleep(collector.delay)
        if self.path != "/api/v1/lineage":
            return self._reply(404)
        event = json.loads(gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body)
        if refusal := collector.answer(event, len(body)):
            return self._reply(*refusal) if isinstance(refusal, tuple) else self._reply(refusal)
        collector.events.append(event)
        return self._reply(201)

    def do_GET(self):
        self._reply(200, body="Please sign in")

    def _reply(self, status, headers=None, body=""):
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(body.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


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


def histories(events):
    """Each job's events in the order of their arrival, as (run id, type)."""
    found = defaultdict(list)
    for event in events:
        found[event["job"]["name"]].append((event["run"]["runId"], event["eventType"]))
    return dict(found)


def marquez_edges(event):
    """The column edges that Marquez would keep: both fields must be in the event's schema facets."""

    def columns(dataset):
        return {field["name"] for field in dataset.get("facets", {}).get("schema", {}).get("fields", ())}

    known = {(d["namespace"], d["name"], column) for d in event["inputs"] for column in columns(d)}
    return {
        (source["name"], source["field"], output["name"], name, field["transformationType"])
        for output in event["outputs"]
        for name, field in output.get("facets", {}).get("columnLineage", {}).get("fields", {}).items()
        for source in field["inputFields"]
        if name in columns(output) and (source["namespace"], source["name"], source["field"]) in known
    }
