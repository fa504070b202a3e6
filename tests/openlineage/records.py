"""The record of a small run: a source, a model that was built and tested, one that failed, one skipped."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn
from dbt_provenance.graph.project import ColumnDoc, Node, Project, Relation
from dbt_provenance.graph.runs import Build, BuildInput, Check, Run, RunRecord

START = datetime(2026, 1, 5, 9, tzinfo=timezone.utc)
END = START + timedelta(seconds=5)
RUN = Run(
    "0b8f1f0e-8c5f-4d55-9d0c-6d1f6f6c2a11", "shop.db.analytics", "shop", "build", "prod", START, END, "error"
)
AWKWARD = 'It\'s "50%" \\ {{ x }}\nnaïve 数'


def model(name, **fields):
    return Node(f"model.shop.{name}", "model", name, "shop", Relation("db", "analytics", name), **fields)


RAW = Node("source.shop.raw.payments", "source", "raw.payments", "shop", Relation("db", "raw", "payments"))
REVENUE = model(
    "revenue",
    parents=(RAW.id,),
    description=AWKWARD,
    owners=("finance",),
    tags=("daily",),
    columns={
        "total": ColumnDoc("total", "All paid", tags=("money",)),
        "gone": ColumnDoc("gone", tags=("pii",)),
    },
)
BROKEN = model("broken", parents=(REVENUE.id,))
SKIPPED = model("skipped", parents=(BROKEN.id,))
NOT_NULL = Node("test.shop.not_null_total", "test", "not_null_total", details={"test": "not_null"})
LINEAGE = Lineage(
    "partial",
    "an unknown function",
    (
        TracedColumn("id", "resolved", (Input(RAW.fqn, "id", "DIRECT", "IDENTITY"),), "id"),
        TracedColumn(
            "total",
            "resolved",
            (
                Input(RAW.fqn, "amount", "DIRECT", "AGGREGATION"),
                Input(RAW.fqn, "amount", "INDIRECT", "CONDITIONAL"),
                Input("db.raw.rates", "rate", "DIRECT", "AGGREGATION"),
            ),
            "sum(amount * rate)",
        ),
        TracedColumn("one", "resolved"),
        TracedColumn("mystery", "unresolved"),
    ),
    rows=(Input(RAW.fqn, "id", "INDIRECT", "GROUP_BY"),),
)


def build(node, status="success", read=(), **fields):
    inputs = tuple(BuildInput(parent.id, parent.fqn) for parent in read)
    return Build(RUN.id, node.id, node.fqn, status, END, inputs=inputs, **fields)


def check(name, status, node=REVENUE, kind="test", **fields):
    return Check(RUN.id, f"test.shop.{name}", kind, name, status, END, node and node.id, **fields)


def record(*more_nodes, **changes):
    nodes = {node.id: node for node in (RAW, REVENUE, BROKEN, SKIPPED, NOT_NULL, *more_nodes)}
    whole = RunRecord(
        RUN,
        Project("shop", "postgres", nodes, {}),
        builds=(
            build(
                REVENUE,
                read=[RAW],
                started_at=START,
                materialization="table",
                row_count=7,
                transformation_id="t1",
            ),
            build(BROKEN, "error", [REVENUE], started_at=START, error=AWKWARD),
            build(SKIPPED, "skipped", [BROKEN]),
        ),
        checks=(
            check("not_null_total", "pass", column="total", severity="ERROR", failures=0),
            check("few_refunds", "warn", severity="warn", failures=3),
            check("fresh", "error", RAW, "freshness", message="too old"),
            check("sums", "fail", kind="unit_test"),
        ),
        schemas={
            RAW.fqn: {"id": "integer", "amount": "numeric"},
            "db.raw.rates": {"rate": ""},
            REVENUE.fqn: {"id": "integer", "TOTAL": "numeric", "one": "integer", "mystery": "text"},
        },
        lineage={REVENUE.id: LINEAGE},
        sql={REVENUE.id: "select 1"},
    )
    return replace(whole, **changes)
