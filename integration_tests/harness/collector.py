"""A stand-in on loopback for an OpenLineage server, which cannot be installed here."""

import gzip
import json
import threading
import time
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
