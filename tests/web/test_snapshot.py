"""The snapshot and the spool, on a real DuckDB file with a few tables of the store's kind."""

import random
import shutil
from contextlib import suppress
from datetime import datetime, timezone

import pytest

from dbt_provenance.errors import StoreError, WarehouseError
from dbt_provenance.store.snapshot.folder import SnapshotFolder
from dbt_provenance.store.snapshot.replica import MemoryWarehouse, Replica
from dbt_provenance.store.snapshot.writer import publish
from dbt_provenance.store.store import Store

TABLES = {
    "store_format": "format_version integer, package_version text",
    "spool_batches": "batch_id text, environment text, arrived_at timestamp",
    "facts": "n integer, note text, noted_at timestamp",
}


class FileWarehouse(MemoryWarehouse):
    def __init__(self, file):
        super().__init__(str(file.parent))
        self.execute(
            f"attach {self.engine.literal(str(file))} as shop; create schema if not exists shop.lineage"
        )
        for name, columns in {**TABLES, "kept_rows": "secret text"}.items():
            self.execute(f"create table if not exists shop.lineage.{name} ({columns})")

    def call_macro(self, name):
        return (
            TABLES
            if name == "table_definitions"
            else {"totals": "select count(*) as n from shop.lineage.facts"}
        )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "it's a=b").mkdir()
    folder = SnapshotFolder(tmp_path / "it's a=b" / "shop.duckdb", "lineage")
    folder.create()
    return folder


@pytest.fixture
def replica(folder):
    replica = Replica(folder, "dev", "shop", "lineage")
    yield replica
    replica.close()


def run(folder, *statements):
    """What a dbt run does. It returns the warning, and the facts that the file then holds."""
    warehouse = FileWarehouse(folder.database_file)
    for statement in statements:
        warehouse.execute(statement)
    store = Store(warehouse, "dev", "shop", "lineage")
    outcome = publish(store), facts(store)
    warehouse.close()
    return outcome


def add(first, count):
    return f"insert into shop.lineage.facts (n) select * from range({first}, {first + count})"


def facts(store):
    return [row["n"] for row in store.select("select n from facts order by n")]


def test_no_copy_is_written_until_something_reads_one(tmp_path):
    assert run(SnapshotFolder(tmp_path / "shop.duckdb", "lineage"), add(0, 2)) == (None, [0, 1])
    assert [file.name for file in tmp_path.iterdir()] == ["shop.duckdb"]


def test_the_replica_equals_the_file_through_appends_rollbacks_and_prunes(folder, replica):
    chance, top = random.Random(1), 0
    for _ in range(25):
        count = chance.choice([0, 1, 7, 300])
        prune = f"delete from shop.lineage.facts where n % 5 = {chance.randrange(5)}"
        extra = chance.choice(
            ["select 1", "select 1", f"begin; {add(-9, 3)}; rollback", f"{prune}; checkpoint shop"]
        )
        warning, held = run(folder, extra, add(top, count))
        top += count

        assert (warning, facts(replica.store())) == (None, held)
    assert replica.store().warehouse.query("from shop.lineage.totals") == [{"n": len(held)}]


def test_a_run_leaves_a_long_history_alone_and_files_stay_few(folder):
    run(folder, add(0, 100_000))
    [history] = folder.read().tables["facts"].files
    for number in range(20):
        run(folder, add(200_000 + number, 1))

    files = folder.read().tables["facts"].files
    assert files[0] == history
    assert len(files) <= 5
    assert {name.partition("-")[0] for name in folder.files()} == set(TABLES)


@pytest.mark.parametrize("loss", ["database", "part", "index", "folder"])
def test_the_next_run_mends_whatever_was_lost(folder, replica, loss):
    run(folder, add(0, 3))
    replica.store()
    {
        "database": folder.database_file.unlink,
        "part": (folder.path / folder.read().tables["facts"].files[0]).unlink,
        "index": lambda: (folder.path / "contents.json").write_text("{"),
        "folder": lambda: shutil.rmtree(folder.path.parent),
    }[loss]()
    with suppress(StoreError, WarehouseError):
        replica.store()
    _, held = run(folder, add(10, 3))

    assert facts(replica.store()) == held


def test_without_a_snapshot_the_database_is_not_created(folder, replica):
    with pytest.raises(StoreError, match="Run dbt first"):
        replica.store()
    assert not folder.database_file.exists()


def test_spooled_rows_show_at_once_and_arrive_exactly_once(folder, replica):
    run(folder)
    row = {"n": 1, "note": "it's \\ ☃", "noted_at": datetime(2025, 3, 1, tzinfo=timezone.utc)}
    replica.append({"facts": [row]})
    [file] = folder.spool.iterdir()
    content = file.read_bytes()
    assert replica.store().select("select * from facts") == [row]

    run(folder)
    assert not file.exists()
    # As if that run had been killed before it could remove the file.
    file.write_bytes(content)
    assert replica.store().select("select * from facts") == [row]
    assert run(folder) == (None, [1])


def test_an_unusable_batch_is_set_aside_and_the_others_arrive(folder, replica):
    run(folder)
    for batch in ({"facts": [{"n": 1}]}, {"facts": [{"n": 2}, {"n": "two"}]}, {"facts": [{"n": 3}]}):
        replica.append(batch)

    assert facts(replica.store()) == [1, 3]
    assert run(folder) == (None, [1, 3])
    assert [file.suffix for file in folder.spool.iterdir()] == [".refused"]


def test_a_read_only_database_leaves_the_spool_as_it_is(folder, replica):
    run(folder)
    replica.append({"facts": [{"n": 1}]})
    warehouse = MemoryWarehouse(str(folder.path))
    warehouse.execute(f"attach {warehouse.engine.literal(str(folder.database_file))} as shop (read_only)")

    assert "Could not update the snapshot" in publish(Store(warehouse, "dev", "shop", "lineage"))
    assert [file.suffix for file in folder.spool.iterdir()] == [".json"]
