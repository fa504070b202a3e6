"""What a command prints besides its report. None of it needs rich, which takes long to import."""

import json
from typing import Any

import click

from dbt_provenance.words import printable


def remark(*lines: str) -> None:
    """On standard error, so that it stays out of an answer that is piped."""
    for line in lines:
        click.echo(printable(line), err=True)


def warn(*warnings: str) -> None:
    remark(*(f"Warning: {warning}" for warning in warnings))


def print_json(answer: object) -> None:
    print(as_json(answer), flush=True)


def as_json(answer: object) -> str:
    return json.dumps(answer, default=_plain, check_circular=False)


def _plain(value: Any) -> object:
    """The parts of a large answer are made one at a time, as they are written."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
