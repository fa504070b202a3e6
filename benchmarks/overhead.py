"""`dbt run` with and without the package, and under dbt-ol, in turns and with a warm parse.

python -m benchmarks.overhead views [--warehouse duckdb] [--rounds 10] [--history 1000000]
python -m benchmarks.overhead --project path/to/a/built/project
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.generated import LAYERS, PROJECT, generate
from benchmarks.measure import Cost, measure, medians, print_costs
from integration_tests.harness.postgres import PostgresServer, find_binaries
from integration_tests.harness.project import REPOSITORY
from integration_tests.harness.warehouses import DuckDB, Postgres, Warehouse

_BIN = Path(sys.executable).parent
_COLUMNS = 5
_HISTORY = Path(__file__).with_name("grow_history.sql")


class Scenario(NamedTuple):
    models: int
    materialization: str
    command: tuple[str, ...]
    layers: int = LAYERS


SCENARIOS = {
    # With views on views, dbt's own `drop ... cascade` deadlocks on Postgres.
    "views": Scenario(200, "view", ("run",), layers=1),
    "tables": Scenario(200, "table", ("run",)),
    "one": Scenario(2000, "table", ("run", "--select", "m0")),
    "parse": Scenario(2000, "table", ("parse",)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", choices=SCENARIOS, default="views")
    parser.add_argument("--warehouse", choices=["duckdb", "postgres"], default="postgres")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--history", type=int, default=0, help="also run with this many rows in the log")
    parser.add_argument("--project", type=Path, help="a project on DuckDB, with its profiles.yml, instead")
    parser.add_argument("--no-peer", action="store_true", help="leave dbt-ol out")
    options = parser.parse_args()
    os.environ.update(DBT_SEND_ANONYMOUS_USAGE_STATS="false")

    with tempfile.TemporaryDirectory() as name, _warehouses(options.warehouse) as new_warehouse:
        folder = Path(name)
        if options.project:
            contenders = _given(options.project, folder)
        else:
            contenders = _generated(SCENARIOS[options.scenario], folder, new_warehouse, options)
        for warm_up in contenders.values():
            warm_up()
        print_costs(medians(contenders, options.rounds), "dbt")


def _generated(
    scenario: Scenario, folder: Path, new_warehouse: Callable[[Path], Warehouse], options: argparse.Namespace
) -> dict[str, Callable[[], Cost]]:
    def contender(name: str, program: str, has_package: bool, history: int = 0) -> Callable[[], Cost]:
        project = folder / name
        generate(scenario.models, _COLUMNS, layers=scenario.layers).write_files(project)
        with (project / "dbt_project.yml").open("a") as config:
            config.write(f"models: {{{PROJECT}: {{+materialized: {scenario.materialization}}}}}\n")
        if has_package:
            _add_package(project)
        warehouse = new_warehouse(project)
        events = {"OPENLINEAGE__TRANSPORT__TYPE": "file", "OPENLINEAGE__TRANSPORT__APPEND": "true"}
        events["OPENLINEAGE__TRANSPORT__LOG_FILE_PATH"] = str(project / "events.jsonl")
        env = {**warehouse.env, "DBT_PROFILES_DIR": str(REPOSITORY / "profiles")}
        _run("dbt", ("seed",), project, env)
        if history:
            _run("dbt", scenario.command, project, env)
            copies = history // warehouse.value("select count(*) from lineage.provenance_log")
            warehouse.query(_HISTORY.read_text().format(copies=copies))
        return partial(
            _run, program, scenario.command, project, env | (events if program == "dbt-ol" else {})
        )

    contenders = {"dbt": contender("bare", "dbt", False), "with the package": contender("ours", "dbt", True)}
    if options.history:
        contenders[f"and {options.history:,} rows of history"] = contender(
            "old", "dbt", True, options.history
        )
    if scenario.command[0] == "run" and not options.no_peer:
        contenders["dbt-ol"] = contender("peer", "dbt-ol", False)
    return contenders


def _given(project: Path, folder: Path) -> dict[str, Callable[[], Cost]]:
    bare, ours = (Path(shutil.copytree(project, folder / name, symlinks=True)) for name in ("bare", "ours"))
    _add_package(ours)
    return {
        "dbt": partial(_run, "dbt", ("run",), bare, {}),
        "with the package": partial(_run, "dbt", ("run",), ours, {}),
    }


def _add_package(project: Path) -> None:
    file = project / "packages.yml"
    packages = yaml.safe_load(file.read_text())["packages"] if file.exists() else []
    file.write_text(yaml.safe_dump({"packages": [*packages, {"local": str(REPOSITORY)}]}))
    (project / "dbt_packages").mkdir(exist_ok=True)
    (project / "dbt_packages" / "provenance").symlink_to(REPOSITORY)


def _run(program: str, command: tuple[str, ...], project: Path, env: dict[str, str]) -> Cost:
    variables = (f"{name}={value}" for name, value in env.items())
    return measure(
        "env", f"--chdir={project}", f"PATH={_BIN}:{os.environ['PATH']}", *variables, program, *command
    )


@contextmanager
def _warehouses(kind: str) -> Iterator[Callable[[Path], Warehouse]]:
    """Each contender gets a database of its own."""
    if kind == "duckdb":
        yield DuckDB
        return
    with ExitStack() as stack:
        server = PostgresServer(find_binaries())
        server.start()
        stack.callback(server.remove)
        yield lambda _: Postgres(server.port)


if __name__ == "__main__":
    main()
