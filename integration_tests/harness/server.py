"""A real `dbt-provenance serve` on a free loopback port."""

import os
import re
import signal

import httpx

from integration_tests.harness.waiting import PATIENCE_SECONDS, wait_for


class Server:
    """Use it in a `with`. `result` is then what the process printed, and its exit code."""

    def __init__(self, project, *args, env=None):
        self.process = project.start("dbt-provenance", "serve", "--port", 0, *args, env=env)
        started = wait_for(lambda: re.search(r"http://\S+", self.process.printed()) or self._failure())
        self.url = started[0]
        self.client = httpx.Client(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.close()
        os.kill(self.process.pid, signal.SIGINT)
        self.result = self.process.wait()

    def get(self, path, status=200, token=None, **parameters):
        """The JSON of an answer that must have this status."""
        return _json(self.client.get(path, params=parameters or None, headers=bearer(token)), status)

    def graphql(self, query, status=200, token=None, **variables):
        body = {"query": query, "variables": variables}
        return _json(self.client.post("/graphql", json=body, headers=bearer(token)), status)

    def _failure(self):
        assert "Error" not in self.process.printed("stderr"), self.process.wait().output


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def _json(response, status):
    assert response.status_code == status, response.text
    return response.json()
