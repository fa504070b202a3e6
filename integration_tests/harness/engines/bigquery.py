"""dbt-bigquery on bqemulator, which translates each statement for DuckDB."""

from importlib import import_module
from typing import ClassVar

from integration_tests.harness.engines.engine import SERVERS, Engine
from integration_tests.harness.requirements import installed


class BigQuery(Engine):
    name = "bigquery"
    ran_on = "A stand-in (bqemulator), and its real analyser (ZetaSQL)"
    senders: ClassVar = [
        "google.cloud.bigquery:Client.query",
        "google.cloud.bigquery:Client.query_and_wait",
        "google.cloud.bigquery:Client.get_table",
        "google.cloud.bigquery:Client.list_tables",
        "google.cloud.bigquery:Client.get_dataset",
        "google.cloud.bigquery:Client.list_datasets",
        "google.cloud.bigquery:Client.create_dataset",
        "google.cloud.bigquery:Client.update_table",
        "google.cloud.bigquery:Client.delete_table",
    ]

    def start(self):
        command = [installed("bigquery-server") / "bin" / "python", SERVERS / "bigquery_api.py", "start"]
        options = ["--project", self.database, "--rest-port", self.port, "--grpc-port", 0]
        # With its format extensions, it would try to download one.
        env = {"HOME": str(self.folder), "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false"}
        self.serve(*command, *options, env=env)
        for name in ("lineage", "old_lineage", "gated_lineage", "analytics__kept", "daily", "daily_lineage"):
            self.host.call(self.create_dataset, name)

    def connect(self):
        return import_module("google.cloud.bigquery").Client(
            project=self.database,
            credentials=import_module("google.oauth2.credentials").Credentials("fake"),
            client_options={"api_endpoint": f"http://127.0.0.1:{self.port}"},
        )

    def create_dataset(self, name):
        """The emulator's API does not know a dataset that `create schema` made."""
        self.connect().create_dataset(name, exists_ok=True)

    def run(self, sql):
        return [dict(row.items()) for row in self.connect().query(sql, retry=None, job_retry=None).result()]
