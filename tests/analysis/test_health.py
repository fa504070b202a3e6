from datetime import datetime, timedelta, timezone

import pytest

from dbt_provenance.analysis.health import Health, judge
from dbt_provenance.analysis.verdict import overdue_at, verdict
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.runs import Run
from tests.graph.builders import GraphBuilder

MONDAY = datetime(2025, 3, 3, 2, tzinfo=timezone.utc)
GRAPH = (
    GraphBuilder()
    .source("raw", "amount", "email", owners=("Billing",))
    .add("orders", {"amount": "raw.amount"})
    .add("revenue", {"total": "sum:orders.amount"}, owners=("Analytics",))
    .add("people", {"email": "raw.email"})
    .node("board", "exposure", parents=("revenue",), owners=("Finance",))
    .node("mailing", "exposure", parents=("people",), owners=("Marketing",))
    .build()
)


def run(status="success", at=MONDAY):
    return Run("id", "shop/s", "shop", "build", "prod", at, at, status)


def sign(node, *fields):
    return node, Health(*fields)


def health(*signs):
    built = (sign(name, "healthy") for name in ("raw", "orders", "revenue", "people"))
    return judge(GRAPH, [*built, *signs])


def sentence(*signs, status="success", has_results=True, began=None):
    judged = verdict(GRAPH, health(*signs), run(status), has_results, began)
    parts = (part if isinstance(part, str) else GRAPH.label(part) for part in judged.sentence)
    return judged.state, "".join(parts)


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ([], {}),
        ([sign("orders", "warning")], {"orders": ("warning", None)}),
        (
            [sign("orders", "failed"), sign("revenue", "skipped")],
            {"orders": ("failed", None), "revenue": ("skipped", "orders"), "board": ("suspect", "orders")},
        ),
        (
            [sign("orders", "skipped"), sign("revenue", "skipped")],
            {"orders": ("skipped", None), "revenue": ("skipped", "orders"), "board": ("suspect", "orders")},
        ),
        (
            [sign("raw", "unusual", "nulls", "email")],
            {"raw": ("unusual", None), "people": ("suspect", "raw"), "mailing": ("suspect", "raw")},
        ),
    ],
    ids=["nothing", "a warning", "a failure", "skips whose cause is mended", "one column's values"],
)
def test_trouble_marks_what_it_reaches_with_its_origin(signs, expected):
    found = health(*signs)

    assert found.keys() == GRAPH.nodes.keys()
    assert {
        node: (one.state, one.origin) for node, one in found.items() if one.state != "healthy"
    } == expected


def test_the_sentence_tells_of_the_gravest_trouble_only():
    signs = sign("people", "warning"), sign("orders", "failed")

    assert sentence(*signs, status="error", began=Place("raw", "amount")) == (
        "failed",
        "orders is failing; it began in raw.amount and reaches board, "
        "so tell Billing, Finance and Analytics.",
    )


@pytest.mark.parametrize(
    ("status", "has_results", "state", "said"),
    [
        ("success", True, "healthy", "Nothing failed or warned"),
        ("running", False, "unfinished", "has not finished"),
        ("interrupted", True, "failed", "was interrupted"),
        ("error", False, "failed", "does not parse"),
        ("error", True, "failed", "The last dbt build failed."),
    ],
)
def test_sound_datasets_do_not_hide_a_run_that_went_wrong(status, has_results, state, said):
    found = sentence(status=status, has_results=has_results)

    assert (found[0], said in found[1]) == (state, True)


@pytest.mark.parametrize(
    ("hours", "silence"),
    [
        ([0, 1, 2, 3], None),
        ([24 * day for day in range(10)], 36),
        ([24 * day + hour for day in range(12) for hour in range(10) if day % 7 < 5], 1.5 * 63),
    ],
    ids=["an afternoon by hand", "nightly", "working hours"],
)
def test_a_run_is_overdue_by_the_longest_recent_silence(hours, silence):
    runs = [run(at=MONDAY + timedelta(hours=hour)) for hour in hours]

    assert overdue_at(runs) == (silence and runs[-1].started_at + timedelta(hours=silence))
