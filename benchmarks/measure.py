"""Times whole processes, and prints the results side by side."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PROVENANCE = (sys.executable, "-m", "dbt_provenance")
_MAXRSS_PER_MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024

# An installed package has bytecode, as its peers here do. Without it, every process compiles ours.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Seconds, those of child processes included."""
    megabytes: float
    """The peak of the largest single process."""


def measure(*command: object, did_its_work: Callable[[str], bool] | None = None) -> Cost:
    """Run a command to its end. One that fails, by its exit code or what it printed, ends the benchmark."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode or did_its_work:
            output.seek(0)
            printed = output.read().decode(errors="replace")
            if process.returncode or (did_its_work and not did_its_work(printed)):
                sys.exit(f"{command} failed, with exit code {process.returncode}:\n{printed[-4000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MAXRSS_PER_MEGABYTE)


def measure_sql(connection: Any, sql: str) -> Cost:
    """Its CPU time is this process's, and on Linux that of a local Postgres's backend."""
    backend = getattr(connection, "get_backend_pid", None)

    def cpu() -> float:
        served = int(Path(f"/proc/{backend()}/schedstat").read_text().split()[0]) / 1e9 if backend else 0
        return time.process_time() + served

    # DuckDB's cursor would be another session.
    cursor = connection.cursor() if backend else connection
    started, used = time.perf_counter(), cpu()
    cursor.execute(sql)
    return Cost(time.perf_counter() - started, cpu() - used, 0)


Contenders = Mapping[str, Callable[[], Cost]]


def in_turns(contenders: Contenders, rounds: int) -> dict[str, list[Cost]]:
    """Each runs once a round, so that a busy moment weighs on them all. Every other round is in reverse."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for number in range(rounds):
        for name in list(contenders)[:: -1 if number % 2 else 1]:
            costs[name].append(contenders[name]())
    return costs


def medians(contenders: Contenders, rounds: int) -> dict[str, Cost]:
    return {name: _median(costs) for name, costs in in_turns(contenders, rounds).items()}


def _median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def print_rounds(rounds: Mapping[str, Sequence[Cost]], baseline: str) -> None:
    """A Markdown table of medians. Each round is compared with the baseline's own, as the machine drifts."""
    rows = []
    for name, costs in rounds.items():
        pairs = list(zip(costs, rounds[baseline], strict=True))
        ratios = sorted(cost.wall / base.wall for cost, base in pairs)
        middle = ratios[len(ratios) // 4 :][: len(ratios) - len(ratios) // 4 * 2]
        added = statistics.median(cost.wall - base.wall for cost, base in pairs)
        wall, cpu, megabytes = _median(costs)
        ratio, spread = f"{statistics.median(ratios):.2f}", f"{middle[0]:.2f} to {middle[-1]:.2f}"
        rows.append((name, f"{wall:.2f}", f"{added:.2f}", ratio, spread, f"{cpu:.2f}", f"{megabytes:.0f}"))
    print_table(("", "Wall s", "Added s", "Ratio", "Middle half", "CPU s", "Peak MB"), rows)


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
