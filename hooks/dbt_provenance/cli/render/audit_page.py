"""The audit report as one HTML file, to read and to print."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from dbt_provenance.analysis.audit.report import AuditReport
from dbt_provenance.cli.render.pages import html_pieces
from dbt_provenance.version import __version__

_MOST_ROWS = 2000
_MOST_FINDINGS = 200
_NEVER_CUT = ("sources", "columns", "transformations", "shared_code")
"""These grow with the project, where the others grow with every run."""


class _Shown(NamedTuple):
    rows: list[Any]
    more: int

    @property
    def total(self) -> int:
        return len(self.rows) + self.more


def as_html_pieces(report: AuditReport) -> Iterator[str]:
    sections = {
        name: _first(section.rows, None if name in _NEVER_CUT else _MOST_ROWS)
        for name, section in report.sections.items()
    }
    order = ("failure", "warning", "note")
    findings = sorted(report.verification.findings, key=lambda one: order.index(one.severity))
    return html_pieces(
        "audit_report.html",
        report=report,
        findings=_first(findings, _MOST_FINDINGS),
        version=__version__,
        **sections,
    )


def _first(rows: Iterable[Any], most: int | None) -> _Shown:
    remaining = iter(rows)
    return _Shown(list(islice(remaining, most)), sum(1 for _ in remaining))
