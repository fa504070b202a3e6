"""What destroys data, or touches another environment, is shown first and goes ahead only on a yes."""

import sys
from collections.abc import Iterable

import click
from rich.console import RenderableType

from dbt_provenance.cli.render import show
from dbt_provenance.errors import ProvenanceError

yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")


def confirm(question: str | None, preview: Iterable[RenderableType], output_format: str) -> None:
    """Show the preview, and ask if there is a question. With JSON, the preview is shown only for that.

    Call it with no session open: a database file would keep dbt waiting until the answer comes.
    """
    is_json = output_format == "json"
    if question or not is_json:
        show(*preview, stderr=is_json)
    if question and not _has_terminal():
        raise ProvenanceError("Nothing was changed. There is no terminal to ask at: to go ahead, add --yes.")
    if question and not click.confirm(question, err=True):
        raise ProvenanceError("Nothing was changed.")


def _has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
