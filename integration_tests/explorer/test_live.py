"""The server beside running dbt: it starts before, during or after a run, and is never in its way."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from playwright.sync_api import expect

from integration_tests.harness.server import Server
from integration_tests.harness.waiting import wait_for

FIRST = {"models/first.sql": "select 1 as id"}
SECOND = {"models/second.sql": "select id from {{ ref('first') }}"}


def downstream(server):
    return [one["name"] for one in server.client.get("/lineage/table/first").json().get("downstream", [])]


@pytest.mark.slow
def test_a_server_started_before_any_run_shows_each_run_and_never_holds_dbt_up(project, page):
    project.write(FIRST)
    done = Event()

    def keep_asking():
        statuses = set()
        while not done.wait(0.05):
            statuses.add(server.client.get("/lineage/history/first").status_code)
        return statuses

    with Server(project) as server, ThreadPoolExecutor() as pool:
        assert "Run dbt first" in server.get("/lineage/table/first", 503)["detail"]
        page.goto(f"{server.url}/#/graph")
        expect(page.get_by_text("There is no lineage to show yet")).to_be_visible()
        asking = pool.submit(keep_asking)
        try:
            project.dbt("run")
            expect(page.locator(".card")).to_have_count(1)
            project.write(SECOND)
            assert "[WARNING] provenance" not in project.dbt("run").output
            expect(page.locator(".card")).to_have_count(2)
        finally:
            done.set()
        assert asking.result() == {503, 200}
        assert downstream(server) == ["second"]
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    assert project.warehouse.value("select count(*) from lineage.access_log where status = 200") > 0


def test_a_server_starts_and_answers_while_another_process_holds_the_duckdb_file(shop):
    # The first use leaves the snapshot.
    shop.provenance("site", "--runs", 1, "--output", "free.html")
    with shop.warehouse.connect(), Server(shop) as server:
        assert server.get("/lineage/why/revenue.total")["causes"]
        assert "Wrote" in shop.provenance("site", "--runs", 1, "--output", "held.html").stdout


@pytest.mark.slow
def test_the_server_reconnects_to_postgres(postgres_project):
    postgres_project.write({**FIRST, **SECOND})
    postgres_project.dbt("run")
    others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    with Server(postgres_project) as server:
        assert downstream(server) == ["second"]
        wait_for(lambda: ("idle",) in postgres_project.warehouse.rows(f"select state {others}"))
        postgres_project.warehouse.query(f"select pg_terminate_backend(pid) {others}")

        assert wait_for(lambda: server.client.get("/lineage/history/first").json().get("builds"))
