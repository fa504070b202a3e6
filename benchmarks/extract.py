"""`extract` beside sqlglot's lineage, sqlglot's parser alone and dbt-colibri, each as a whole process.

python -m benchmarks.extract                  a generated project
python -m benchmarks.extract path/to/target   any folder with manifest.json and catalog.json
python -m benchmarks.extract --growth         ten times the models, columns and CTEs
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.generated import GeneratedProject, generate
from benchmarks.measure import PROVENANCE, Cost, measure, medians, print_costs, print_table

BASELINE = "sqlglot.lineage"
_SQLGLOT = (sys.executable, "-m", "benchmarks.sqlglot_peer")


def extract(target_dir: Path, *, warm: bool = False) -> Cost:
    """A cold run starts without a cache, and pays for writing one."""
    if not warm:
        shutil.rmtree(target_dir / "provenance", ignore_errors=True)
    return measure(*PROVENANCE, "extract", "--format=json", "--target-path", target_dir)


def compare(target_dir: Path, colibri: str | None, rounds: int) -> None:
    contenders: dict[str, Callable[[], Cost]] = {
        BASELINE: partial(measure, *_SQLGLOT, "lineage", target_dir),
        "sqlglot, parsing only": partial(measure, *_SQLGLOT, "parse", target_dir),
        "extract, cold": partial(extract, target_dir),
        "extract, warm": partial(extract, target_dir, warm=True),
    }
    if colibri:
        files = [f"--{name}={target_dir / name}.json" for name in ("manifest", "catalog")]
        output = f"--output-dir={target_dir / 'colibri'}"
        contenders["dbt-colibri"] = partial(
            measure, colibri, "generate", "--disable-telemetry", output, *files
        )
    builds = sorted(f"{one.name} {one.version}" for one in distributions() if one.name.startswith("sqlglot"))
    print(f"{', '.join(builds)}; medians of {rounds}\n")
    print_costs(medians(contenders, rounds), BASELINE)


def growth(scratch: Path) -> None:
    """CPU time less that of a project of one model, since workers would hide growth in wall time."""

    def seconds(project: GeneratedProject) -> float:
        project.write_artifacts(scratch)
        return min(extract(scratch).cpu for _ in range(2))

    start_up = seconds(generate(1))
    rows = []
    for what, small, make in (
        ("models", 500, generate),
        ("columns in each of 50 models", 200, partial(generate, 50)),
        ("CTEs in each of 50 models", 50, _chained),
    ):
        one, ten = (seconds(make(size)) - start_up for size in (small, 10 * small))
        rows.append((f"{small:,} to {10 * small:,} {what}", f"{one:.2f}", f"{ten:.2f}", f"{ten / one:.1f}"))
    print_table(("", "CPU s", "CPU s at ten times", "Ratio"), rows)


def _chained(length: int) -> GeneratedProject:
    project = generate(50)
    steps = "".join(f", s{n + 1} as (select * replace (c1 + c2 as c1) from s{n})" for n in range(length))
    for name, code in project.models.items():
        project.models[name] = f"with s0 as ({code}){steps} select * from s{length}"
    return project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target_dir", nargs="?", type=Path)
    parser.add_argument("--models", type=int, default=2000, help="the size of the generated project")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--colibri", default=shutil.which("colibri"), help="dbt-colibri's `colibri` program")
    parser.add_argument("--growth", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.growth:
            return growth(scratch)
        if options.target_dir:
            for name in ("manifest.json", "catalog.json"):
                shutil.copy(options.target_dir / name, scratch)
        else:
            generate(options.models).write_artifacts(scratch)
        return compare(scratch, options.colibri, options.rounds)


if __name__ == "__main__":
    main()
