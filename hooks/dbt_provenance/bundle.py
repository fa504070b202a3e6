"""The name of our dbt package, and where the copy that came with this install is."""

from pathlib import Path

PACKAGE = "provenance"


def bundled_package() -> Path:
    """A wheel carries it, and an editable install reads the checkout."""
    python_package = Path(__file__).resolve().parent
    in_wheel = python_package / "dbt_package"
    return in_wheel if in_wheel.is_dir() else python_package.parents[1]
