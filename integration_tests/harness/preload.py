"""What the fork server imports once. Our own package is not among it, so a test can hide it from dbt."""

import gc
from importlib import import_module

for _module in (
    "dbt.cli.main",
    "dbt.adapters.duckdb",
    "dbt.adapters.postgres",
    "dbt.task.build",
    "dbt.task.deps",
    "dbt.task.docs.generate",
    "dbt.task.freshness",
    "openlineage.client",
    "rich.console",
    "sqlglot",
):
    import_module(_module)
gc.freeze()
