"""What `diff` prints on a terminal."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text

from dbt_provenance.analysis.data_diff.answer import DataDiff, Example
from dbt_provenance.analysis.review.changes import Review
from dbt_provenance.cli.render import heading, text
from dbt_provenance.cli.render.data_outline import DataOutline
from dbt_provenance.cli.render.review_outline import OutlineEntry, charts, headline, owners, sections
from dbt_provenance.graph.dashboards import caption
from dbt_provenance.graph.project import Node
from dbt_provenance.words import first_of, one_line

_LONGEST_SQL = 300
_is_bare = re.compile(r"[\w.:+@-]{1,60}").fullmatch


def review_report(review: Review, data: DataDiff | None = None) -> Text:
    """In one piece, since rich is slow over many."""
    outline = data and DataOutline(review, data, is_shared=False)
    lines = [text(f"{': '.join(filter(None, outline.headline()))}.", "bold")] if outline else []
    lines.append(text(f"{headline(review)}.", "" if outline else "bold"))
    for section in outline.sections() if outline else sections(review):
        lines.append(heading(section.title))
        lines += (line for entry in section.entries for line in _lines(entry, section.is_severe))
    if listed := charts(review, data):
        lines += [heading("Charts"), *(_chart(node, effect) for node, effect in listed)]
    for diff in data.datasets if data else ():
        if diff.examples:
            lines += [
                heading(f"Differing rows of {review.nodes[diff.node].name}"),
                *map(_example, diff.examples),
            ]
    if owned := owners(review):
        lines += [heading("Whom to tell"), *(_listing(owner, names) for owner, names in owned)]
    lines += (
        text(f"\n{note}", "dim") for note in (*review.notes, *([outline.coverage()] if outline else ()))
    )
    return Text("\n").join(lines)


def _lines(entry: OutlineEntry, is_severe: bool, indent: str = "  ") -> Iterator[Text]:
    subject = text(f"{indent}{entry.subject}", "bold red" if is_severe else "bold")
    yield Text.assemble(subject, text(f": {entry.summary}"))
    for sign, style, sql in (("-", "red", entry.before), ("+", "green", entry.after)):
        if sql:
            yield text(f"    {sign} {one_line(sql, _LONGEST_SQL)}", style)
    yield from (line for part in entry.parts for line in _lines(part, is_severe, f"{indent}  "))
    yield from (_listing(f"{indent}{label}", names) for label, names in entry.known_facts)


def _example(row: Example) -> Text:
    key = [f"{name} = {_shown(value)}" for name, value in row.key.items()]
    if row.before is not None and row.after is not None:
        moves = (f"{name}: {_shown(row.before[name])} → {_shown(new)}" for name, new in row.after.items())
        return text(f"  ~ {', '.join([*key, *moves])}")
    values = (f"{name} = {_shown(value)}" for name, value in (row.before or row.after or {}).items())
    sign, style = ("+", "green") if row.before is None else ("-", "red")
    return text(f"  {sign} {', '.join([*key, *values])}", style)


def _shown(value: str | None) -> str:
    """Quoted where it could be taken for another, as with spaces around it."""
    if value is None:
        return "null"
    return value if _is_bare(value) and value != "null" else repr(value[:_LONGEST_SQL])


def _chart(node: Node, effect: str) -> Text:
    facts = filter(None, [effect, ", ".join(node.owners), node.details["url"]])
    return Text.assemble(text(f"  {caption(node)}", "bold"), text(f": {'; '.join(facts)}"))


def _listing(label: str, names: Sequence[str]) -> Text:
    return Text.assemble(text(f"  {label}: ", "dim"), text(first_of(names)))
