"""Times whole processes, and prints the results side by side."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

PROVENANCE = (sys.executable, "-m", "dbt_provenance")
_MAXRSS_PER_MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Seconds, those of child processes included."""
    megabytes: float
    """The peak of the largest single process."""


def measure(*command: object) -> Cost:
    """Run a command to its end. One that fails ends the benchmark, with what it printed."""
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command} exited with {process.returncode}:\n{errors.read().decode()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MAXRSS_PER_MEGABYTE)


def medians(contenders: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Contenders take turns in each round, so that a busy moment weighs on them all."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            costs[name].append(run())
    return {name: Cost(*map(statistics.median, zip(*runs, strict=True))) for name, runs in costs.items()}


def print_costs(costs: Mapping[str, Cost], baseline: str) -> None:
    """A Markdown table, with each wall time as a share of the baseline's."""
    rows = [
        (name, f"{c.wall:.2f}", f"{c.wall / costs[baseline].wall:.2f}", f"{c.cpu:.2f}", f"{c.megabytes:.0f}")
        for name, c in costs.items()
    ]
    print_table(("", "Wall s", "Ratio", "CPU s", "Peak MB"), rows)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (headers, ["---"] * len(headers), *rows):
        print(f"| {' | '.join(map(str, row))} |")
