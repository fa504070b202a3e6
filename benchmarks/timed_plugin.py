"""Runs dbt, and writes to a file the CPU seconds of our plugin: its loading, its callback and its wrapper.

python benchmarks/timed_plugin.py seconds.txt parse
"""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from dbt.cli.main import cli

_seconds: list[float] = []


def _timed(function: Callable[..., Any], sign: int = 1) -> Callable[..., Any]:
    def timed(*arguments: Any, **named: Any) -> Any:
        started = time.thread_time()
        try:
            return function(*arguments, **named)
        finally:
            _seconds.append(sign * (time.thread_time() - started))

    return timed


def _time_the_wrapper() -> None:
    """What `defer_macros` puts around dbt's builder of namespaces, less the builder's own time.

    Reading the clock costs more than the wrapper does, so a pair of timers with nothing between is taken off.
    """
    from dbt_provenance.dbt_host import deferred_macros

    wrap = deferred_macros._deferring

    def timed_wrap(build: Callable[..., Any], generator: Callable[..., Any]) -> Callable[..., Any]:
        empty_pair = _timed(_timed(build), -1)
        return _timed(wrap(_timed(empty_pair, -1), generator))

    deferred_macros._deferring = timed_wrap


def main() -> None:
    file = Path(sys.argv.pop(1))
    [plugin] = _timed(lambda: import_module("dbt_provenance").plugins)()
    plugin.initialize, plugin._on_event = _timed(plugin.initialize), _timed(plugin._on_event)
    _time_the_wrapper()
    try:
        cli()
    finally:
        file.write_text(str(sum(_seconds)))


if __name__ == "__main__":
    main()
