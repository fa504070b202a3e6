import pytest

from dbt_provenance.analysis.orphans import Cost, OrphanModel, find_orphans
from dbt_provenance.dbt_host.target_folder import TargetFolder
from dbt_provenance.graph.project import Relation
from dbt_provenance.graph.runs import BuildTime
from tests.extraction.targets import Target
from tests.graph.builders import GraphBuilder

TIMES = {
    "stg": BuildTime(2, 2.0),
    "used": BuildTime(2, 8.0),
    "step": BuildTime(1, 5.0),
    "dead": BuildTime(2, 6.0),
}


@pytest.fixture
def shop():
    staged = {name: f"raw.{name}" for name in ("id", "status", "named", "unread")}
    return (
        GraphBuilder()
        .source("raw", *staged)
        .add("stg", {**staged, "_run_id": ""})
        .add("used", {"id": "stg.id"}, rows="where:stg.status", reads=["stg.named"])
        .add("step", {"id": "stg.id"})
        .add("dead", {"id": "step.id"}, owners=("ana",))
        .node("test", "test", parents=("dead", "stg"))
        .node("board", "exposure", parents=("used",), owners=("ana", "bo"))
    )


def test_an_orphan_costs_its_own_time_and_that_of_what_is_built_only_for_it(shop):
    assert find_orphans(shop.build(), TIMES).models == [
        OrphanModel("dead", 2, 3.0, 6.0, ("step",), 5.0, True)
    ]


def test_a_column_is_read_by_a_value_a_filter_a_mention_or_an_exposure(shop):
    assert [(one.node, one.column) for one in find_orphans(shop.build(), TIMES).columns] == [
        ("stg", "unread")
    ]


def test_an_unresolved_reader_may_read_any_column(shop):
    shop.add("opaque", {}, status="unresolved", parents=["stg"])
    assert find_orphans(shop.build(), TIMES).columns == []


def test_a_node_counts_once_behind_an_exposure_or_an_owner(shop):
    orphans = find_orphans(shop.build(), TIMES)
    assert orphans.exposures == [Cost("board", 2, 5.0, 10.0)]
    assert orphans.owners == [Cost("ana", 4, 13.0, 21.0), Cost("bo", 2, 5.0, 10.0)]


def test_a_source_over_a_seed_is_no_reader():
    builder = GraphBuilder().node("seed", "seed", relation=Relation("db", "s", "raw")).source("raw", "id")
    assert [one.node for one in find_orphans(builder.build(), {}).models] == ["seed"]


@pytest.mark.parametrize(
    "strategy",
    [
        {"strategy": "timestamp", "updated_at": "changed_at"},
        {"strategy": "check", "check_cols": ["status"]},
        {"strategy": "check", "check_cols": ["status"], "updated_at": "changed_at"},
    ],
)
@pytest.mark.parametrize("prefix", ["dbt_", "scd_"])
def test_the_columns_that_dbt_adds_to_a_snapshot_are_needed_under_any_name(tmp_path, strategy, prefix):
    added = ("scd_id", "updated_at", "valid_from", "valid_to", "is_deleted")
    config = {
        "materialized": "snapshot",
        "unique_key": "id",
        "hard_deletes": "new_record",
        "snapshot_meta_column_names": {f"dbt_{name}": prefix + name for name in added},
        **strategy,
    }
    target = Target().source("orders", id="int", status="text", changed_at="timestamp", note="text")
    target.model("past", "select * from @raw.orders", config=config)
    target.model("report", "select id, status, changed_at from @past")
    nodes = target.sections["nodes"]
    nodes["snapshot.shop.past"] = nodes.pop("model.shop.past")
    nodes["model.shop.report"]["depends_on"]["nodes"] = ["snapshot.shop.past"]
    graph = TargetFolder(target.write(tmp_path), use_cache=False).graph()

    assert f"{prefix}valid_to" in graph.columns("snapshot.shop.past")
    assert [one.column for one in find_orphans(graph, {}).columns] == ["note"]
