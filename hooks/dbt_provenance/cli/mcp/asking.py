"""Runs a command in this process, and gives what it printed."""

import gc
import json
import threading
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict
from importlib import import_module
from io import StringIO
from typing import Any

import click
from mcp.server.mcpserver.exceptions import ToolError

from dbt_provenance.cli import commands
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.errors import ProvenanceError

_turn = threading.Lock()
"""The SDK calls tools on threads. The standard streams and dbt's adapters belong to the whole process."""


def ask(location: Location, command: str, *names: str, **options: object) -> dict[str, Any]:
    """What `dbt-provenance COMMAND --format json` answers. No value can be taken for a flag."""
    flags = [
        f"--{key.replace('_', '-')}{'' if value is True else f'={value}'}"
        for key, value in {**asdict(location), **options, "format": "json"}.items()
        if value is not None and value is not False
    ]
    program: click.Command = import_module(f"{commands.__name__}.{command}").command
    return captured(lambda: program.main([*flags, "--", *names], command, standalone_mode=False))


def captured(print_answer: Callable[[], object]) -> dict[str, Any]:
    """The JSON that it prints, with its `warnings`, which an agent would not see on standard error."""
    printed, remarks = StringIO(), StringIO()
    with _turn:
        try:
            with redirect_stdout(printed), redirect_stderr(remarks):
                print_answer()
        except ProvenanceError as error:
            raise ToolError(str(error)) from None
        except click.ClickException as error:
            raise ToolError(error.format_message()) from None
        finally:
            # A command's process hardly ever collects, and each call builds a graph anew.
            gc.unfreeze()
            gc.collect()
    warnings = [line.removeprefix("Warning: ") for line in remarks.getvalue().splitlines()]
    answer: dict[str, Any] = json.loads(printed.getvalue())
    return {"warnings": warnings, **answer} if warnings else answer
