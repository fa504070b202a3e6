"""Plants each incident in a project with a healthy history, runs real dbt, and asks `why`.

python -m benchmarks.why.accuracy [--measure columns rows] [--only WORD] [--keep FOLDER]
"""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.measure import print_table
from benchmarks.why import shop
from benchmarks.why.cases import GOOD_RUNS, HEALTHY, INCIDENTS, Case
from integration_tests.harness.project import DbtProject
from integration_tests.harness.warehouses import DuckDB

TARGET = 0.95
"""With `measure: columns`, the share of incidents whose true origin must come first."""

Causes = list[dict[str, Any]]


def build_history(project: DbtProject, measure: str, runs: int = GOOD_RUNS) -> None:
    project.write(shop.FILES)
    project.settings(measure=measure)
    for run in range(runs):
        project.warehouse.query(";".join(shop.load(shop.FIRST_DAYS + run - 1) if run else shop.creation()))
        project.dbt("run")


def plant(project: DbtProject, case: Case, runs_before: int = GOOD_RUNS) -> None:
    today = shop.FIRST_DAYS + runs_before - 1
    for file, old, new in case.edits:
        project.write({file: shop.FILES[file].replace(old, new, 1)})
    for day in range(today, today + case.later + 1):
        for statement in [*shop.load(day, case.not_loaded), *(case.sql if day == today else ())]:
            project.warehouse.query(statement)
        project.dbt(*case.dbt, code=None)


def verdict(case: Case, causes: Causes) -> str:
    named = [cause["node"].split(".", 2)[2] for cause in causes]
    if case.origin is None:
        return f"false alarm: {named[0]}" if named else "right"
    if not named:
        return "nothing found"
    if named[0] != case.origin or case.innocent in named:
        return f"wrong: {', '.join(named)}"
    return "right" if causes[0]["kind"] == case.kind else f"right, as {causes[0]['kind']}"


def _verdicts(folder: Path, measure: str, cases: list[Case]) -> dict[Case, str]:
    """The cases share one project, which saves dbt from parsing it for each. Each leaves its database."""
    folder.mkdir(parents=True)
    project = DbtProject(folder, DuckDB(folder))
    build_history(project, measure)
    healthy = shutil.copy(project.warehouse.path, folder / "healthy")
    verdicts = {}
    for case in cases:
        project.write(shop.FILES)
        shutil.copy(healthy, project.warehouse.path)
        plant(project, case)
        causes = project.provenance("why", case.ask, "--format", "json").json["causes"]
        verdicts[case] = verdict(case, causes)
        print(f"{measure}, {case.name}: {causes[0]['evidence'] if causes else 'no cause'}", file=sys.stderr)
        kept = folder / "cases" / re.sub(r"\W+", "_", case.name)
        kept.mkdir(parents=True)
        shutil.move(project.warehouse.path, kept)
    return verdicts


def _right(verdicts: dict[Case, str], cases: list[Case]) -> int:
    return sum(verdicts[case].startswith("right") for case in cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", nargs="+", default=["columns", "rows"], choices=["columns", "rows"])
    parser.add_argument("--only", default="", help="Run the cases whose names hold this.")
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave the databases.")
    options = parser.parse_args()
    incidents, healthy = (
        [one for one in group if options.only in one.name] for group in (INCIDENTS, HEALTHY)
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        results = {one: _verdicts(folder / one, one, incidents + healthy) for one in options.measure}
    rows = [(case.name, *(found[case] for found in results.values())) for case in incidents + healthy]
    for title, cases in (("True origin first", incidents), ("Nothing reported when healthy", healthy)):
        rows.append(
            (f"**{title}**", *(f"{_right(found, cases)} of {len(cases)}" for found in results.values()))
        )
    print_table(("Case", *(f"`measure: {measure}`" for measure in results)), rows)
    has_false_alarm = any(_right(found, healthy) < len(healthy) for found in results.values())
    is_short = "columns" in results and _right(results["columns"], incidents) < TARGET * len(incidents)
    sys.exit(has_false_alarm or is_short)


if __name__ == "__main__":
    main()
