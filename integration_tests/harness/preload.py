"""What the fork server does once. It does not import our own package, so a test can hide that from dbt."""

import gc
from importlib import import_module
from pathlib import Path

from dbt.clients.jinja_static import statically_extract_macro_calls
from dbt_common.clients import jinja
from dbt_common.tests import enable_test_caching

MODULES = (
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
)


def parse_macros():
    """Fill the caches that dbt keeps for its own tests. Their key is the source text."""
    enable_test_caching()
    folders = [Path(__file__).resolve().parents[2], *map(Path, import_module("dbt.include").__path__)]
    for file in (file for folder in folders for file in macro_files(folder)):
        kinds = {"macro", "materialization", "test"}
        for block in jinja.extract_toplevel_blocks(file.read_text().strip(), kinds, collect_raw_data=False):
            jinja.parse(block.full_block)
            statically_extract_macro_calls(block.full_block, {})


def macro_files(folder):
    return [*folder.glob("macros/**/*.sql"), *folder.glob("*/macros/**/*.sql")]


for _module in MODULES:
    import_module(_module)
parse_macros()
gc.freeze()
