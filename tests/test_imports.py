"""What the package imports: only what it declares, nothing in a circle, and one class by each name."""

import re
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

tomllib = pytest.importorskip("tomllib")

PACKAGE = "dbt_provenance"
BROUGHT_BY_ADAPTERS = {"agate", "dbt", "dbt_common", "duckdb", "psycopg2"}
"""Each is used only on a warehouse whose adapter chooses its version."""
LOADED_BY_OTHERS = {"sqlglotc", "tzdata"}
CLASS = re.compile(r"(?m)^class ([A-Z]\w*)")


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph(PACKAGE, include_external_packages=True, cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_modules_import_each_other(imports):
    """Imports inside functions count, and so do those for annotations. The error lists the circle."""
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_the_libraries_imported_are_those_declared(imports):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [
        one for name, listed in project["optional-dependencies"].items() if name != "dev" for one in listed
    ]
    declared = {canonicalize_name(Requirement(one).name) for one in [*project["dependencies"], *extras]}
    declared = {name for name in declared - LOADED_BY_OTHERS if not name.startswith("dbt-")}

    modules = {name.partition(".")[0] for name in imports} - {PACKAGE, *sys.stdlib_module_names}
    installed = packages_distributions()
    providers = {
        module: set(map(canonicalize_name, installed.get(module, [module])))
        for module in modules - BROUGHT_BY_ADAPTERS
    }
    assert [module for module, names in providers.items() if not names & declared] == []
    assert declared.difference(*providers.values()) == set()


def test_a_class_name_means_one_thing():
    """The types of the API are exempt: their names are public, and mirror ours."""
    root = Path(__file__).parents[1] / "hooks" / PACKAGE
    files = (file for file in root.rglob("*.py") if file.parent != root / "web" / "api")
    names = Counter(name for file in files for name in CLASS.findall(file.read_text("utf-8")))
    assert [name for name, times in names.items() if times > 1] == []
