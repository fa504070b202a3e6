"""A dataset's history for a person: a table of builds, then each change as a diff."""

from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from dbt_provenance.analysis.history import History, HistoryChange, HistoryEntry
from dbt_provenance.cli.render import diff, heading, seconds, status, table, text
from dbt_provenance.words import listed, one_line, short_id

_KINDS = {"sql": "SQL", "schema": "Schema", "edges": "Edges", "derivation": "Derivation"}


def history_report(history: History, label: str) -> Iterator[RenderableType]:
    yield text(label, "bold")
    yield from _builds(history)
    if history.restores:
        yield heading("Restores")
        restores = ((one.at, short_id(one.run_id), one.actor, one.reason) for one in history.restores)
        yield table(["Time (UTC)", "To the build of", "By", "Reason"], restores, optional=["By", "Reason"])
    yield heading("Changes" if history.changes else "No change of SQL, schema or edges is recorded.")
    for _, changes in groupby(history.changes, key=lambda change: change.run_id):
        yield from _changes_of_run(history, list(changes))
    if history.is_cut_short:
        yield text("\nThere is more. Raise --limit, or go back with --as-of.", "dim")


def _builds(history: History) -> Iterator[RenderableType]:
    if not history.builds:
        yield "\nNo build of it is recorded."
        return
    changed = {change.run_id: change for change in history.changes if change.kind == "sql"}
    rows = (
        (
            one.at,
            status(one.status),
            *_counts(one),
            seconds(one.duration_seconds),
            *_who(history, one.run_id),
            _note(one, changed.get(one.run_id)),
        )
        for one in history.builds
    )
    yield ""
    headers = [
        "Time (UTC)",
        "Status",
        "Rows",
        "Change",
        "Took",
        "Scheduled run",
        "Run",
        "By",
        "Commit",
        "Note",
    ]
    yield table(headers, rows, right=["Rows", "Change", "Took"], optional=headers)


def _counts(entry: HistoryEntry) -> tuple[str, Text]:
    count, change = entry.row_count, entry.row_count_change
    return (
        "" if count is None else f"{'~' if entry.row_count_is_estimate else ''}{count:,}",
        text(f"{change:+,}", "green" if change > 0 else "red") if change else text(""),
    )


def _who(history: History, run_id: str) -> tuple[str, str, str, str]:
    run = history.runs.get(run_id)
    if run is None:
        return "", short_id(run_id), "", ""
    scheduled = run.scheduled.label if run.scheduled else ""
    return scheduled, short_id(run_id), run.actor or "", short_id(run.git_commit or "")


def _note(entry: HistoryEntry, change: HistoryChange | None) -> str:
    notes = [
        "the run has not finished, and may have built it" if entry.status == "unknown" else None,
        "new SQL" if change else None,
        f"{listed(change.variables)} changed" if change and change.variables else None,
        entry.mode if entry.mode != "full" else None,
        one_line(entry.error or "", 60),
    ]
    return "; ".join(filter(None, notes))


def _changes_of_run(history: History, changes: list[HistoryChange]) -> Iterator[RenderableType]:
    changes.sort(key=lambda change: list(_KINDS).index(change.kind))
    who = zip(("in", "run", "by", "commit"), _who(history, changes[0].run_id), strict=True)
    described = ", ".join(f"{word} {value}" for word, value in who if value)
    yield text(f"\n{changes[0].at:%Y-%m-%d %H:%M:%S}  {described}", "yellow")
    for change in changes:
        yield text(f"  {_KINDS[change.kind]}", "bold")
        shown = diff(change.diff) if change.diff else text("The code changed; no text is kept of how.", "dim")
        yield Padding.indent(shown, 4)
