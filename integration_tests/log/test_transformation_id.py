import pytest

from integration_tests.log.shop import FILES, log_of, open_shop


def ids_after_build(project):
    project.dbt("build", "--exclude-resource-type", "test")
    return {name: row["transformation_id"] for name, row in log_of(project).items()}


def changed_by(project, before, files):
    project.write(files)
    after = ids_after_build(project)
    changed = {name for name in before if after[name] != before[name]}
    before.update(after)
    return changed


@pytest.fixture(scope="module")
def shop(make_project):
    project = open_shop(make_project("duckdb", macros_only=True))
    return project, ids_after_build(project)


def test_it_survives_run_ids_times_incremental_runs_and_line_endings(shop):
    project, ids = shop
    assert len(set(ids.values())) == 5
    ledger = project.folder / "models/ledger.sql"
    ledger.write_bytes(ledger.read_bytes().replace(b"\n", b"\r\n"))
    assert ids_after_build(project) == ids


def test_it_follows_the_model_its_macros_and_its_seed_file(shop):
    edits = {
        "models/stg_orders.sql": FILES["models/stg_orders.sql"] + " where id > 0",
        "macros/cents.sql": FILES["macros/cents.sql"].replace("100", "1000"),
        "seeds/countries.csv": FILES["seeds/countries.csv"] + "BE,Belgium\n",
    }
    assert changed_by(*shop, edits) == {"stg_orders", "orders", "countries"}


def test_it_follows_ephemeral_models_and_settings_outside_the_file(shop):
    project, ids = shop
    project.configure(models={"shop": {"ledger": {"+unique_key": "id"}, "+tags": ["unrelated"]}})
    edits = {"models/paid.sql": FILES["models/paid.sql"].replace("> 0", "> 1")}
    assert changed_by(project, ids, edits) == {"orders", "ledger"}
