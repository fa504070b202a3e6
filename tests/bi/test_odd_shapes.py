"""Whatever stands in place of a part of a tool's document, it is read or refused, and nothing crashes."""

import copy
import random
from contextlib import suppress

import pytest

from dbt_provenance.exchange.bi.content import Content
from dbt_provenance.exchange.bi.grafana.dashboard import content_of
from dbt_provenance.exchange.bi.metabase.questions import Questions
from dbt_provenance.exchange.bi.superset.assets import SupersetDataset, chart_of, native_filters
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from tests.bi import test_grafana as grafana
from tests.bi import test_metabase as metabase
from tests.bi import test_superset as superset
from tests.bi.shop import shown_in

TRIES = 150
ODD = [None, "", "x", 0, 1, True, [], ["x"], [[]], [None], {}, {"x": []}, [{}]]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


def read_grafana(document):
    return content_of(document, "file")


def read_superset(document):
    source = SupersetDataset("d1", document["dataset"], None, None)
    chart, own = chart_of("c", document["chart"], source)
    list(native_filters(document["metadata"], {"d1": source}))
    return Content("c", [source.dataset, *own], [chart])


def read_metabase(document):
    cards = [{**one, "id": number} for number, one in enumerate(document.values(), 1)]
    questions = Questions(cards, lambda path: metabase.metabase({}).pages.get(path, {}))
    charts = [questions.chart(one, "", []) for one in cards]
    return Content("c", list(questions.datasets.values()), charts)


PARAMS = {
    "metrics": [superset.simple("amount"), superset.sql("max(id)"), "count"],
    "adhoc_filters": [{"expressionType": "SIMPLE", "subject": "status"}],
    "order_by_cols": ['["note", true]'],
    "query_mode": "x",
}
JOIN = {"alias": "C", "source-table": 2, "fields": "all", "condition": ["=", metabase.ID, metabase.EMAIL]}
QUERIES = [
    metabase.on_orders(
        joins=[JOIN], filter=["segment", 8], expressions={"a": metabase.DAY}, fields=[metabase.ID]
    ),
    metabase.staged({"source-card": 1, "aggregation": [["sum", {"name": "n"}, ["field", {}, "id"]]]}),
    metabase.native(
        "select {{d}} from {{#2}}", d={"type": "dimension", "dimension": metabase.DAY, "table-id": None}
    ),
]


@pytest.mark.parametrize(
    ("read", "document"),
    [
        (
            read_grafana,
            {
                "dashboard": grafana.board(
                    grafana.panel("select $by from s.orders", libraryPanel={"uid": "a"})
                )
            },
        ),
        (
            read_superset,
            {
                "dataset": superset.DATASET,
                "chart": {"params": PARAMS},
                "metadata": superset.DASHBOARD["metadata"],
            },
        ),
        (read_metabase, {str(number): metabase.card(0, "C", query) for number, query in enumerate(QUERIES)}),
    ],
)
def test_a_part_of_another_type_crashes_nothing(read, document):
    chance, charts = random.Random(0), 0
    for _ in range(TRIES):
        changed = copy.deepcopy(document)
        holder, key = chance.choice([place for part in changed.values() for place in places_in(part)])
        holder[key] = chance.choice(ODD)
        with suppress(BadEntryError):
            charts += any(node.kind == "chart" for node in shown_in(read(changed)).nodes.values())
    assert charts > TRIES / 2
