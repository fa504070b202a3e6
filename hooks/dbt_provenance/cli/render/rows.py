"""Rows of the user's own data for a person, and the reports of `rows` and `history --rows`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from dbt_provenance.analysis.rows.answer import FoundRows, RowTrace
from dbt_provenance.analysis.rows.differences import Differences, TableVersion
from dbt_provenance.cli.render import heading, run_label, table, text
from dbt_provenance.words import count, listed, one_line

_WIDEST_VALUE = 80


def row_table(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> RenderableType:
    return table(columns, ([_cell(row[column]) for column in columns] for row in rows))


def left_out(total: int, shown: int) -> Iterator[Text]:
    if total > shown:
        yield text(f"… and {total - shown:,} more. Raise --limit to see them.", "dim")


def trace_report(trace: RowTrace) -> Iterator[RenderableType]:
    for notice in trace.notices:
        yield text(notice.message, "yellow")
    if not trace.output.total:
        yield f"No row of {trace.output.name} meets the condition."
        return
    yield from _found(trace.output, f"{trace.output.name}: {count(trace.output.total, 'row')} asked about")
    for found in trace.inputs:
        share = f"{found.total:,} of {count(found.size, 'row')}"
        yield from _found(found, f"{found.name}: {share}, {count(found.step, 'step')} up")
    if trace.unmatched:
        yield heading("No match")
    for side in trace.unmatched:
        condition = f" {one_line(side.condition)}" if side.condition else ""
        yield (
            f"In {side.name}, {count(side.rows, 'row')} found no match in {listed(side.datasets)} "
            f"({side.join}{condition})."
        )


def differences_report(found: Differences, label: str) -> Iterator[RenderableType]:
    yield text(f"{label}: from {_version(found.before)} to {_version(found.after)}", "bold")
    for word, names in (("added", found.columns_added), ("removed", found.columns_removed)):
        if names:
            yield f"Columns {word}, and so not compared: {', '.join(names)}."
    if not any(found.totals.values()):
        yield "No row differs."
    for kind, rows in (("removed", found.removed), ("added", found.added)):
        if total := found.totals[kind]:
            yield heading(f"{count(total, 'row')} {kind}")
            yield row_table(found.columns, rows)
            yield from left_out(total, len(rows))
    if total := found.totals["changed"]:
        yield heading(f"{count(total, 'row')} changed, by {', '.join(found.key)}")
        pairs = ((pair["before"], pair["after"]) for pair in found.changed)
        yield table(
            found.columns, ([_change(old[one], new[one]) for one in found.columns] for old, new in pairs)
        )
        yield from left_out(total, len(found.changed))


def _version(version: TableVersion) -> str:
    if version.run_id is None or version.built_at is None:
        return "the table as it is now"
    return run_label(version.run_id, version.built_at)


def _change(old: Any, new: Any) -> Text:
    return _cell(new) if old == new else Text.assemble(_cell(old), " → ", _cell(new), style="yellow")


def _found(found: FoundRows, title: str) -> Iterator[RenderableType]:
    yield heading(title)
    if found.rows:
        yield row_table(found.columns, found.rows)
    if found.window_rows:
        yield text(f"In the same window partitions ({found.window_total:,}):", "dim")
        yield row_table(found.columns, found.window_rows)
    yield from left_out(found.total, len(found.rows) + len(found.window_rows))


def _cell(value: Any) -> Text:
    """A value as it is stored: an id is not grouped in thousands, and a null is not blank."""
    if value is None:
        return text("null", "dim")
    is_json = isinstance(value, bool | int | float | list | dict)
    written = json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
    return text(written if len(written) <= _WIDEST_VALUE else one_line(written, _WIDEST_VALUE))
