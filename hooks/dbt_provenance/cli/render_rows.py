"""Rows of the user's own data for a person, and the report of `rows`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from dbt_provenance.analysis.rows.answer import FoundRows, RowTrace
from dbt_provenance.cli.render import heading, one_line, table, text
from dbt_provenance.words import count, listed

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
        condition = f" on {one_line(side.condition)}" if side.condition else ""
        yield (
            f"In {side.name}, {count(side.rows, 'row')} found no match in {listed(side.datasets)} "
            f"({side.join}{condition})."
        )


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
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text(written if len(written) <= _WIDEST_VALUE else one_line(written, _WIDEST_VALUE))
