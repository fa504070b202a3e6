"""Puts the dbt package inside the wheel, so that `dbt-provenance init` needs no network."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DBT_PACKAGE = ("dbt_project.yml", "macros", "models")


class BundleDbtPackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install reads the checkout. A copy in site-packages would go stale.
        if version == "editable":
            return
        for name in DBT_PACKAGE:
            if Path(self.root, name).exists():
                build_data["force_include"][name] = f"dbt_provenance/dbt_package/{name}"
