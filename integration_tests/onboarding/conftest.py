import shutil

import pytest


@pytest.fixture(scope="session")
def make_bare_project(make_project):
    """A project with two models that has not heard of this package."""

    def make(warehouse_name):
        project = make_project(warehouse_name)
        shutil.rmtree(project.folder / "dbt_packages")
        project.write(
            {
                "packages.yml": None,
                "models/payments.sql": "select 1 as order_id, 5 as amount union all select 1, 7",
                "models/totals.sql": """
                    {{ config(materialized='table') }}
                    select order_id, sum(amount) as total from {{ ref('payments') }} group by order_id
                """,
            }
        )
        return project

    return make
