"""The intake without a warehouse: what it would have stored stays in lists."""

import io

from dbt_provenance.errors import StoreError
from dbt_provenance.exchange.ingest.intake import Intake
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.sources import Options, Sources
from dbt_provenance.exchange.ingest.statements import Statements

HOME = Home("shop/db/analytics", "postgres", "postgres://db:5432", "db", "analytics")
TABLES = {
    "db.public.orders": {"id": "int", "email": "text", "amount": "int"},
    "db.public.archive": {"key": "int", "mail": "text"},
    "db.mart.sales": {"total": "int"},
}


class Taken:
    def __init__(self, content, kind=None, **options):
        self.rows = {}
        intake = Intake(HOME, self)
        intake.statements = Statements(HOME, lambda relations: TABLES)
        content = content.encode() if isinstance(content, str) else content
        Sources(intake, Options(kind, **options)).take_stream("input", io.BytesIO(content))
        intake.flush()
        self.tally = intake.tally
        self.refusals = [str(refusal).removeprefix("input, ") for refusal in intake.tally.refusals]

    def ask(self, question):
        raise StoreError

    def append(self, batch):
        for table, rows in batch.items():
            self.rows.setdefault(table, []).extend(rows)

    def column(self, table, name):
        return [row[name] for row in self.rows.get(table, ())]

    @property
    def edges(self):
        """`parent > dataset` and `parent.column > dataset.column`, without the usual database and schema."""
        found = set()
        for written in self.rows.get("report_datasets", ()):
            for edge in self.rows.get("report_edges", ()):
                if edge["lineage_id"] == written["lineage_id"] and edge["parent_dataset"]:
                    parent = ".".join(filter(None, [edge["parent_dataset"], edge["parent_column"]]))
                    child = ".".join(filter(None, [written["dataset_fqn"], edge["column_name"]]))
                    found.add(f"{parent} > {child}".replace("db.public.", ""))
        return found
