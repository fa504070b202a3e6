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
    click.echo(as_json(answer))


def as_json(answer: object) -> str:
    return json.dumps(answer, default=_as_text)


def _as_text(value: Any) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
