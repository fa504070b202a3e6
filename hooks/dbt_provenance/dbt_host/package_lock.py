"""The hash by which `dbt deps` decides whether package-lock.yml still answers the list of packages."""

import os
from typing import Any


def lock_hash(packages: list[Any]) -> str | None:
    """What the installed dbt computes for these entries. None if it is absent or cannot read them."""
    try:
        from dbt.config.project import package_config_from_data
        from dbt.config.renderer import PackageRenderer
        from dbt.task.deps import _create_sha1_hash
        from dbt_common.context import set_invocation_context

        set_invocation_context(os.environ)
        unrendered = {"packages": packages}
        config = package_config_from_data(PackageRenderer({}).render_data(unrendered), unrendered)
        return str(_create_sha1_hash(config.packages))
    except Exception:
        # These names are private to dbt. Without them, `dbt deps` writes the lock file itself.
        return None
