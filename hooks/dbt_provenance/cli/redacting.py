"""`prune --redact`: shows how many rows would change, asks, and changes them."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from dbt_provenance.analysis.redacting import ProjectToday, redact
from dbt_provenance.bundle import PACKAGE, bundled_package
from dbt_provenance.cli.confirming import confirm
from dbt_provenance.cli.render import show_answer, table
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.exchange.openlineage.emitter import EVENTS_FILE
from dbt_provenance.graph.placeholders import variables_named
from dbt_provenance.words import count

_AFTERWARDS = (
    "Change any secret that was stored: backups, archives, pages and events that were sent still hold it."
)


def redact_history(location: Location, *, dry_run: bool, yes: bool, output_format: str) -> None:
    def rows_changed(*, dry_run: bool) -> Counter[str]:
        with open_session(location, read_only=dry_run) as session:
            today, folder = _project_today(location), location.artifacts()
            return redact(session.store, today, folder, folder / EVENTS_FILE, dry_run=dry_run)

    counts = rows_changed(dry_run=dry_run or not yes)
    total = count(counts.total(), "row")
    outcome = "There is nothing to redact."
    if counts:
        question = None if dry_run or yes else f"Take secrets and values out of {total}, for good?"
        confirm(question, [table(["Table", "Rows"], counts.items(), right=["Rows"]), ""], output_format)
        if question:
            counts = rows_changed(dry_run=False)
        outcome = f"Would redact {total}." if dry_run else f"Redacted {total}. {_AFTERWARDS}"
    show_answer(output_format, {"redacted": counts, "dry_run": dry_run}, [outcome])


def _project_today(location: Location) -> ProjectToday:
    folder = location.project()
    files = (file for ending in ("yml", "yaml", "sql") for file in folder.glob(f"**/*.{ending}"))
    written = (_text(file) for file in files if not file.is_relative_to(location.artifacts().absolute()))
    names = {name for text in written for name in variables_named(text)}
    values = {name: value for key, value in os.environ.items() if (name := f"env_var:{key}") in names}
    given = {f"var:{key}": value for key, value in location.variables().items() if key != PACKAGE}
    return ProjectToday(
        values | given,
        _text(folder / "dbt_project.yml") + _text(folder / "vars.yml"),
        " ".join(map(_text, (bundled_package() / "macros").rglob("*.sql"))),
    )


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8", errors="replace")
    return ""
