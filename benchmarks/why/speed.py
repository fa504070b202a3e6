"""Times `why` on a model that descends from most of a large project, beside a command that only starts up.

python -m benchmarks.why.speed [--models 1000] [--runs 90] [--keep FOLDER]
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.generated import LAYERS, generate
from benchmarks.measure import PROVENANCE, measure, medians, print_costs
from integration_tests.harness.project import DbtProject
from integration_tests.harness.warehouses import DuckDB

_COLUMNS = 10
_START_UP = "start-up (`incidents`)"


def _build(project: DbtProject, models: int, runs: int) -> None:
    generated = generate(models - 1, _COLUMNS)
    last_layer = list(generated.models)[-(models // LAYERS) :]
    generated.models["summit"] = "\nunion all\n".join(
        f"select * from {{{{ ref('{name}') }}}}" for name in last_layer
    )
    generated.write_files(project.folder)
    project.configure(models={"+materialized": "table"})
    project.settings(measure="columns")
    project.dbt("build")
    reached = project.provenance("impact", generated.seeds[0], "--format", "json").json
    faulty = ", ".join(repr(one["node"]) for one in [reached, *reached["nodes"]])
    history = Path(__file__).with_name("history.sql").read_text(encoding="utf-8")
    project.warehouse.query(history.format(runs=runs, faulty=faulty))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=90)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave the project.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        project = DbtProject(folder, DuckDB(folder))
        _build(project, options.models, options.runs)
        print(project.provenance("why", "summit.c1").stdout.partition("\n")[0], end="\n\n")
        os.environ.update(project.env, DBT_PROJECT_DIR=str(folder))
        contenders = {_START_UP: partial(measure, *PROVENANCE, "incidents")}
        for name in (f"m{options.models - 2}.c1", "summit.c1", "summit"):
            contenders[f"`why {name}`"] = partial(measure, *PROVENANCE, "why", name)
        print_costs(medians(contenders, options.rounds), _START_UP)


if __name__ == "__main__":
    main()
