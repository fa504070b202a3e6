"""What a question costs on a large graph, beyond starting up and connecting.

    python -m benchmarks.impact --models 5000

The generated project is traced and written to the store as a run would write it. Its models are not built.
The warehouse is DuckDB, or the one that the variables in profiles/profiles.yml name.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from benchmarks.generated import DATABASE, LAYERS, PROJECT, generate
from benchmarks.measure import PROVENANCE, measure, medians, print_table

REPOSITORY = Path(__file__).resolve().parents[1]
PROFILES = REPOSITORY / "profiles"
BASELINE = "start and connect"
_CONNECT = f"""
from pathlib import Path
from dbt_provenance.garbage import collect_rarely
collect_rarely()
import dbt_provenance.cli.commands.impact
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.question import open_question
with open_question(Location(profiles_dir=Path({str(PROFILES)!r}))): pass
"""


def make_project(folder: Path, models: int) -> None:
    project = generate(models)
    # With a single seed under all of it, a column of that seed reaches every model.
    project.models = {name: re.sub(r"raw_\d+", "raw_0", code) for name, code in project.models.items()}
    project.write_artifacts(folder / "generated")
    (folder / "dbt_project.yml").write_text(f"name: {PROJECT}\nversion: 1.0.0\nprofile: provenance_tests\n")
    (folder / "dbt_packages").mkdir()
    (folder / "dbt_packages" / "provenance").symlink_to(REPOSITORY)
    # A child's peak memory counts from its parent's, so this process must stay small.
    fill = "from benchmarks.impact import fill_store; fill_store()"
    subprocess.run([sys.executable, "-c", fill], cwd=REPOSITORY, check=True)


def fill_store() -> None:
    from dbt_provenance.dbt_host.location import Location
    from dbt_provenance.dbt_host.session import open_session
    from dbt_provenance.dbt_host.target_folder import TargetFolder
    from dbt_provenance.graph.runs import Run
    from dbt_provenance.store.graph_facets import Facet, lineage_facet, node_facet, schema_facet
    from dbt_provenance.store.graph_writer import write_versions

    folder = Path(os.environ["DBT_PROJECT_DIR"])
    graph = TargetFolder(folder / "generated").graph()
    facets = []
    for node in graph.nodes.values():
        edges = [
            {"parent_node_id": parent, "parent_dataset": graph.nodes[parent].fqn, "origin": "parsed"}
            for parent in node.parents
        ]
        facets += [
            node_facet(node),
            schema_facet(node, graph.schemas[node.id]),
            lineage_facet(node, graph.lineage[node.id], None, ()),
            Facet("edges", node, "", {"edge_versions": edges}),
        ]
    with open_session(Location(folder, PROFILES), may_create=True) as session:
        store, now = session.create_store(), datetime.now(timezone.utc)
        write_versions(store, Run("benchmark", store.environment, PROJECT, "run", "dev", now, now), facets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="keep the project in this folder, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        os.environ.update(
            DBT_PROJECT_DIR=str(folder),
            DBT_PROFILES_DIR=str(PROFILES),
            PROVENANCE_DUCKDB_PATH=str(folder / f"{DATABASE}.duckdb"),
        )
        if not (folder / "dbt_project.yml").exists():
            make_project(folder, options.models)
        os.chdir(folder)
        _compare(options.models, options.rounds)


def _compare(models: int, rounds: int) -> None:
    reads = Counter(
        name for code in generate(models).models.values() for name in re.findall(r"'(m\d+)'", code)
    )
    staging = max((f"m{number}" for number in range(models // LAYERS)), key=reads.__getitem__)
    questions = [
        f"impact {staging}.c1 --format json",
        "impact raw_0.c1 --format json",
        "impact raw_0 --format json",
        f"upstream m{models - 1}.c1 --format json",
        "orphans --format json",
    ]
    contenders = {BASELINE: partial(measure, sys.executable, "-c", _CONNECT)}
    contenders.update({f"`{one}`": partial(measure, *PROVENANCE, *one.split()) for one in questions})
    costs = medians(contenders, rounds)
    base = costs[BASELINE]
    rows = [
        (name, *(f"{one:.2f}" for one in (wall, wall - base.wall, cpu - base.cpu)), f"{megabytes:.0f}")
        for name, (wall, cpu, megabytes) in costs.items()
    ]
    print_table(("", "Wall s", "Beyond start-up, wall s", "Beyond start-up, CPU s", "Peak MB"), rows)


if __name__ == "__main__":
    main()
