"""What `extract` prints for a person."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from dbt_provenance.cli.render import heading, status, text
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Project
from dbt_provenance.iterables import grouped
from dbt_provenance.words import count, first_of

_COLUMNS_SHOWN = 8


def extraction_report(
    project: Project, lineage: Mapping[str, Lineage], notes: Sequence[str]
) -> Iterator[str | Text]:
    yield _tally("model", [found.status for found in lineage.values()])
    yield _tally("column", [column.status for found in lineage.values() for column in found.columns])
    named = sorted(((project.nodes[node].name, found) for node, found in lineage.items()), key=lambda n: n[0])
    if open_ends := [line for name, found in named for line in _open_ends(name, found)]:
        yield heading("Not resolved")
        yield from open_ends
    if warnings := [f"{name}: {warning}" for name, found in named for warning in found.warnings]:
        yield heading("Declared lineage to check")
        yield from warnings
    yield from (f"\n{note}" for note in notes)


def _tally(noun: str, statuses: Sequence[str]) -> str:
    counts = Counter(statuses)
    parts = (f"{counts[one]:,} {one}" for one in ("resolved", "partial", "unresolved"))
    return f"{count(len(statuses), noun)}: {', '.join(parts)}"


def _open_ends(name: str, lineage: Lineage) -> Iterator[str | Text]:
    if lineage.status == "resolved":
        return
    yield Text.assemble(text(f"{name} ("), status(lineage.status), text(f"): {lineage.reason}"))
    open_ends = (column for column in lineage.columns if column.status != "resolved")
    for reason, columns in grouped(open_ends, lambda column: column.reason).items():
        why = "" if reason in (None, lineage.reason) else f": {reason}"
        yield f"  {first_of([column.name for column in columns], _COLUMNS_SHOWN)}{why}"
