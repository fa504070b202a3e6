"""What `diff` prints on a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from dbt_provenance.analysis.review.changes import Review
from dbt_provenance.cli import render
from dbt_provenance.cli.review_outline import Entry, headline, owners, sections
from dbt_provenance.words import first_of, one_line

_LONGEST_SQL = 300


def show_review(review: Review) -> None:
    lines = [render.text(f"{headline(review)}.", "bold")]
    for section in sections(review):
        lines.append(render.heading(section.title))
        lines += (line for entry in section.entries for line in _lines(entry, section.is_grave))
    if owned := owners(review):
        lines += [render.heading("Whom to tell"), *(_listing(owner, names) for owner, names in owned)]
    lines += (render.text(f"\n{note}", "dim") for note in review.notes)
    render.show(Text("\n").join(lines))


def _lines(entry: Entry, is_grave: bool) -> Iterator[Text]:
    subject = render.text(f"  {entry.subject}", "bold red" if is_grave else "bold")
    yield Text.assemble(subject, render.text(f": {entry.summary}"))
    for sign, style, sql in (("-", "red", entry.before), ("+", "green", entry.after)):
        if sql:
            yield render.text(f"    {sign} {one_line(sql, _LONGEST_SQL)}", style)
    yield from (_listing(f"  {label}", names) for label, names in entry.facts)


def _listing(label: str, names: Sequence[str]) -> Text:
    return Text.assemble(render.text(f"  {label}: ", "dim"), render.text(first_of(names)))
