"""The audit report as JSON or CSV. Each holds every row, and comes in pieces to spare memory."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from dbt_provenance.analysis.audit.report import AuditReport
from dbt_provenance.cli.output import json_pieces
from dbt_provenance.iterables import batched

_ROWS_A_PIECE = 1000
_LONGEST_CELL = 32_000
"""Excel holds 32,767 characters in a cell, and would read the rest as new rows."""
_CUT = "\n[Cut here. The JSON report has all of it.]"
_would_be_evaluated = re.compile(
    r"[\t\r\n']|\s*[=+\-@＝＋－＠]|\s*[\d.,]+(e[+-]?\d+)?\s*$", re.IGNORECASE
).match
_SUMMARY_FIELDS = ("section", "name", "value")
_FINDING_FIELDS = ("status", "kind", "message", "run_id", "dataset")


def as_json_pieces(report: AuditReport) -> Iterator[str]:
    sections = {name: (row._asdict() for row in section.rows) for name, section in report.sections.items()}
    return json_pieces(report.summary() | sections)


def as_csv_pieces(report: AuditReport) -> Iterator[str]:
    """One table, in which the column `section` says what each row is."""
    fields = (field for section in report.sections.values() for field in section.fields)
    header = list(dict.fromkeys([*_SUMMARY_FIELDS, *_FINDING_FIELDS, *fields]))
    # Excel takes a file without this mark to be in the machine's own code page.
    yield "\ufeff" + _lines(header, [dict(zip(header, header, strict=True))])
    for piece in batched(_rows(report), _ROWS_A_PIECE):
        yield _lines(header, piece)


def _lines(header: list[str], rows: list[Mapping[str, Any]]) -> str:
    text, blank = io.StringIO(), dict.fromkeys(header, "")
    cells = ((blank | {name: _cell(value) for name, value in row.items()}).values() for row in rows)
    csv.writer(text).writerows(cells)
    return text.getvalue()


def _rows(report: AuditReport) -> Iterator[Mapping[str, Any]]:
    summary = report.summary()
    verification = summary.pop("verification")
    del verification["findings"]
    verification |= {f"head_{name}": value for name, value in (verification.pop("head") or {}).items()}
    for section, facts in (("report", summary), ("verification", verification)):
        yield from ({"section": section, "name": name, "value": value} for name, value in facts.items())
    for one in report.verification.findings:
        values = (one.severity, one.kind, one.message, one.run_id, one.table)
        yield {"section": "findings", **dict(zip(_FINDING_FIELDS, values, strict=True))}
    for name, (_, rows) in report.sections.items():
        yield from ({"section": name, **row._asdict()} for row in rows)


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula or a number gets an apostrophe in front."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, list):
        value = ", ".join(value)
    if not isinstance(value, str):
        return value
    if len(value) > _LONGEST_CELL:
        value = value[:_LONGEST_CELL] + _CUT
    return f"'{value}" if _would_be_evaluated(value) else value
