from types import SimpleNamespace

import pytest

_VIEWS = ("provenance_log", "pipeline_audit", "column_profiles")


@pytest.fixture(scope="session")
def run_and_look():
    """Run dbt, and keep what it printed and logged, and the row counts of `tables` as they then stood."""

    def run(project, *args, code=0, tables=()):
        output = project.dbt(*args, code=code).output
        query = project.warehouse.query
        log, checks, profiles = (
            query(f"select * from lineage.{view} where run_id = '{project.last_run_id}'") for view in _VIEWS
        )
        return SimpleNamespace(
            output=output,
            builds={row["table_name"]: row for row in log},
            statuses={row["table_name"]: row["status"] for row in log},
            checks=checks,
            profiles=profiles,
            incidents=query("select * from lineage.incidents order by opened_at"),
            trust={_bare(row): row for row in query("select * from lineage.trust")},
            counts={
                name: project.warehouse.value(f"select count(*) from analytics.{name}") for name in tables
            },
            open={
                _bare(row): row for row in query("select * from lineage.incidents where status <> 'closed'")
            },
        )

    return run


def _bare(row):
    return row["dataset_fqn"].rpartition(".")[2]
