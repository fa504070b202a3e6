"""dbt with and without the package, under dbt-ol and with Elementary, in turns and with a warm parse.

python -m benchmarks.overhead views [--warehouse duckdb] [--rounds 10] [--history 1000000]
python -m benchmarks.overhead small --elementary path/to/dbt_packages
python -m benchmarks.overhead --project path/to/a/seeded/project
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.generated import LAYERS, PROJECT, generate
from benchmarks.measure import Contenders, Cost, in_turns, measure, print_rounds, print_table
from integration_tests.harness.postgres import PostgresServer, find_binaries
from integration_tests.harness.project import REPOSITORY
from integration_tests.harness.warehouses import DuckDB, Postgres, Warehouse

_BIN = Path(sys.executable).parent
_COLUMNS = 5
_HISTORY = Path(__file__).with_name("grow_history.sql")
_TIMED_PLUGIN = Path(__file__).with_name("timed_plugin.py")
_BARE, _OURS, _PEER = "dbt", "With the package", "dbt-ol"


class Scenario(NamedTuple):
    models: int
    materialization: str
    command: tuple[str, ...]
    layers: int = LAYERS


SCENARIOS = {
    # With views on views, dbt's own `drop ... cascade` deadlocks on Postgres.
    "views": Scenario(200, "view", ("run",), layers=1),
    "tables": Scenario(200, "table", ("run",)),
    "small": Scenario(20, "table", ("run", "--select", "m10")),
    "one": Scenario(2000, "table", ("run", "--select", "m1000")),
    "parse": Scenario(2000, "table", ("parse",)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", choices=SCENARIOS, default="views")
    parser.add_argument("--warehouse", choices=["duckdb", "postgres"], default="postgres")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--history", type=int, default=0, help="then again, with this many rows in the log")
    parser.add_argument("--project", type=Path, help="a project on DuckDB, with its profiles.yml, instead")
    parser.add_argument("--no-peer", action="store_true", help="leave dbt-ol out")
    parser.add_argument("--elementary", type=Path, help="a folder that holds elementary and dbt_utils")
    options = parser.parse_args()
    os.environ.update(DBT_SEND_ANONYMOUS_USAGE_STATS="false")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.project:
            _compare(_given(options.project, folder), options.rounds)
            return
        with _warehouse(options.warehouse, folder) as warehouse:
            scenario = SCENARIOS[options.scenario]
            contenders = _generated(scenario, folder, warehouse)
            if options.no_peer or scenario.command[0] != "run":
                del contenders[_PEER]
            if options.elementary:
                contenders["Elementary"] = _with_elementary(options.elementary, scenario, folder, warehouse)
            _compare(contenders, options.rounds)
            if options.scenario == "parse":
                _time_our_python(folder / "ours", _variables(warehouse))
            if options.history:
                # A child's peak memory counts from its parent's, so this process must stay small.
                with ProcessPoolExecutor(1) as apart:
                    rows = apart.submit(_grow_history, warehouse, options.history).result()
                print(f"\nWith {rows:,} rows:")
                _compare({name: contenders[name] for name in (_BARE, _OURS)}, options.rounds)


def _grow_history(warehouse: Warehouse, rows: int) -> int:
    """Repeat the runs so far until the log has about this many rows, and say how many it has."""
    count = "select count(*) from lineage.provenance_log"
    warehouse.query(_HISTORY.read_text().format(copies=rows // warehouse.value(count)))
    return int(warehouse.value(count))


def _compare(contenders: Contenders, rounds: int) -> None:
    for warm_up in contenders.values():
        warm_up()
    print_rounds(in_turns(contenders, rounds), _BARE)


def _generated(scenario: Scenario, folder: Path, warehouse: Warehouse) -> dict[str, partial[Cost]]:
    """Each has a copy of the project, and all build into one database that holds every model already."""
    bare, ours, off, peer = (folder / name for name in ("bare", "ours", "off", "peer"))
    for project in (bare, ours, off, peer):
        generate(scenario.models, _COLUMNS, layers=scenario.layers).write_files(project)
        with (project / "dbt_project.yml").open("a") as config:
            config.write(f"models: {{{PROJECT}: {{+materialized: {scenario.materialization}}}}}\n")
    _add_package(ours)
    _add_package(off)
    with (off / "dbt_project.yml").open("a") as config:
        config.write("vars: {provenance: {enabled: false}}\n")
    env = _variables(warehouse)
    is_run = scenario.command[0] == "run"
    if is_run:
        _run("dbt", ("build",), ours, env)
    hidden = _hiding_our_plugin(folder)
    to_file = {
        "OPENLINEAGE__TRANSPORT__TYPE": "file",
        "OPENLINEAGE__TRANSPORT__APPEND": "true",
        "OPENLINEAGE__TRANSPORT__LOG_FILE_PATH": str(peer / "events.jsonl"),
    }
    return {
        _BARE: partial(_run, "dbt", scenario.command, bare, env | hidden),
        _OURS: partial(_run, "dbt", scenario.command, ours, env, _is_recorded if is_run else None),
        "With it switched off": partial(_run, "dbt", scenario.command, off, env),
        _PEER: partial(_run, "dbt-ol", scenario.command, peer, env | hidden | to_file),
    }


def _with_elementary(packages: Path, scenario: Scenario, folder: Path, warehouse: Warehouse) -> partial[Cost]:
    """Its own models are built once, and left out of the timed runs."""
    project = Path(shutil.copytree(folder / "bare", folder / "elementary"))
    for name in ("elementary", "dbt_utils"):
        _add_package(project, name, packages.resolve() / name)
    env = _variables(warehouse) | _hiding_our_plugin(folder)
    _run("dbt", ("run", "--select", "package:elementary"), project, env)
    return partial(_run, "dbt", (*scenario.command, "--exclude", "package:elementary"), project, env)


def _variables(warehouse: Warehouse) -> dict[str, str]:
    return {**warehouse.env, "DBT_PROFILES_DIR": str(REPOSITORY / "profiles")}


def _time_our_python(project: Path, env: Mapping[str, str]) -> None:
    file, rows = project / "seconds.txt", []
    for command in ("parse", "ls", "compile"):
        _run(sys.executable, (str(_TIMED_PLUGIN), str(file), command), project, env)
        rows.append((command, f"{float(file.read_text()) * 1000:.0f}"))
    print()
    print_table(("", "Our Python, ms"), rows)


def _given(project: Path, folder: Path) -> Contenders:
    bare, ours = (Path(shutil.copytree(project, folder / name, symlinks=True)) for name in ("bare", "ours"))
    _add_package(ours)
    return {
        _BARE: partial(_run, "dbt", ("run",), bare, _hiding_our_plugin(folder)),
        _OURS: partial(_run, "dbt", ("run",), ours, {}, _is_recorded),
    }


def _hiding_our_plugin(folder: Path) -> dict[str, str]:
    """Variables under which dbt finds an empty module in place of ours, as if that were not installed."""
    (folder / "hidden").mkdir(exist_ok=True)
    (folder / "hidden" / "dbt_provenance.py").touch()
    return {"PYTHONPATH": str(folder / "hidden")}


def _add_package(project: Path, name: str = "provenance", source: Path = REPOSITORY) -> None:
    file = project / "packages.yml"
    packages = yaml.safe_load(file.read_text())["packages"] if file.exists() else []
    file.write_text(yaml.safe_dump({"packages": [*packages, {"local": str(source)}]}))
    (project / "dbt_packages").mkdir(exist_ok=True)
    (project / "dbt_packages" / name).symlink_to(source)


def _is_recorded(printed: str) -> bool:
    """A fault in recording is only a warning, and would make us look fast."""
    has_summary = re.search(r"provenance: logged .* traced .* events", printed)
    return bool(has_summary) and "provenance: Could not" not in printed


def _run(
    program: str,
    command: tuple[str, ...],
    project: Path,
    env: Mapping[str, str],
    did_its_work: Callable[[str], bool] | None = None,
) -> Cost:
    variables = (f"{name}={value}" for name, value in {"PATH": f"{_BIN}:{os.environ['PATH']}", **env}.items())
    return measure("env", f"--chdir={project}", *variables, program, *command, did_its_work=did_its_work)


@contextmanager
def _warehouse(kind: str, folder: Path) -> Iterator[Warehouse]:
    if kind == "duckdb":
        yield DuckDB(folder)
        return
    server = PostgresServer(find_binaries())
    server.start()
    try:
        yield Postgres(server.port)
    finally:
        server.remove()


if __name__ == "__main__":
    main()
