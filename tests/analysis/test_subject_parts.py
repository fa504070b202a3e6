"""The parts of `subject` that need no warehouse."""

import pytest

from dbt_provenance.analysis.subject.answer import Gap, Site
from dbt_provenance.analysis.subject.model_sql import ModelSql
from dbt_provenance.analysis.subject.plan import erasure_plan
from tests.graph.builders import GraphBuilder, place


@pytest.fixture
def graph():
    return (
        GraphBuilder()
        .source("raw", "id", "other")
        .add("events", {"id": "raw.id"}, materialization="incremental")
        .add("clicks", {"id": "raw.id"}, materialization="incremental", path="models/events/clicks.sql")
        .build()
    )


def test_a_full_refresh_spares_a_folder_with_the_models_name(graph):
    gaps = [Gap(Site(name, name, "incremental", None, None), "no key") for name in ("clicks", "events")]
    assert [step.command for step in erasure_plan(graph, [], gaps)] == [
        "dbt run --select clicks --full-refresh",
        "dbt run --select events,package:shop,file:events.sql --full-refresh",
    ]


def test_a_value_is_followed_through_a_union_of_hundreds(graph):
    arms = ["select other as id from db.s.raw", *["select id from db.s.raw"] * 600]
    model = ModelSql(graph, "events", " union all ".join(arms), "duckdb")
    assert model.origins_of("id") == {place("raw.id"), place("raw.other")}


def test_what_is_only_subtracted_gives_no_value(graph):
    model = ModelSql(graph, "events", "select id from db.s.raw except select other from db.s.raw", "duckdb")
    assert model.origins_of("id") == {place("raw.id")}
