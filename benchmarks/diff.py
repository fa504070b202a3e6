"""`diff` on a generated project, beside tracing all of one version with `extract`.

python -m benchmarks.diff --models 5000
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.extract import extract
from benchmarks.generated import LAYERS, GeneratedProject, generate
from benchmarks.measure import PROVENANCE, Cost, measure, medians, print_costs

BASELINE = "extract, cold"


def edits(project: GeneratedProject) -> dict[str, Mapping[str, str]]:
    """Each scenario's new code by model. The first models stand at the top, and the last at the bottom."""
    names = list(project.models)

    def wrapped(name: str, columns: str) -> dict[str, str]:
        return {name: f"select {columns} from ({project.models[name]}) as earlier"}

    all_code = "".join(project.models.values())
    top = max(names[: len(names) // LAYERS], key=lambda name: all_code.count(f"'{name}'"))
    return {
        "no change": {},
        "a formula in a mart": wrapped(names[-1], "* replace (c1 + 1 as c1)"),
        "a column removed from the most read staging model": wrapped(top, "* exclude (c1)"),
        "every model reformatted": {name: f"-- formatted\n{code}" for name, code in project.models.items()},
    }


def cold(command: list[object], target_dir: Path) -> Cost:
    shutil.rmtree(target_dir / "provenance", ignore_errors=True)
    return measure(*command)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    project = generate(options.models)
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch, "state")
        project.write_artifacts(state)
        contenders: dict[str, Callable[[], Cost]] = {BASELINE: partial(extract, state)}
        for name, edited in edits(project).items():
            target = Path(scratch, name)
            replace(project, models={**project.models, **edited}).write_artifacts(target)
            (target / "catalog.json").unlink()  # A pull request's job runs `dbt compile`, which writes none.
            command = [*PROVENANCE, "diff", "--format=json", "--state", state, "--target-path", target]
            answer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            reached = {node for change in answer["changes"] for node in change["impact"]}
            label = f"diff, {name}: {answer['traced']:,} traced, {len(reached):,} affected"
            contenders[label] = partial(cold, command, target)
        print_costs(medians(contenders, options.rounds), BASELINE)


if __name__ == "__main__":
    main()
