"""A review as a pull-request comment. Names and SQL stand in code spans, so none can mention or link."""

import re
from collections.abc import Iterator, Sequence

from dbt_provenance.analysis.data_diff.answer import DataDiff
from dbt_provenance.analysis.review.changes import Review
from dbt_provenance.cli.render.data_outline import DataOutline
from dbt_provenance.cli.render.review_outline import OutlineEntry, charts, headline, owners, sections
from dbt_provenance.graph.dashboards import caption, link
from dbt_provenance.words import count, first_of, one_line, printable

MOST_BYTES = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_LONGEST_SPAN = 300
_LONGEST_SELECTOR = 2_000
_MOST_OWNERS = 20
_MOST_CHARTS = 20
# An underscore at a word's edge is emphasis.
_is_plain = re.compile(r"(?:[^\W_]|[ ,]|(?<=[^\W_])_(?=[^\W_]))*").fullmatch
_COMMAND_OR_WORD = re.compile(r"(?P<command>`dbt [a-z -]+`)\.?|\S+")


def markdown(review: Review, data: DataDiff | None = None) -> str:
    """The most severe changes come first, so they are the last to be cut."""
    blocks = [f"## Column lineage: {headline(review).lower()}\n"]
    ending = "\n".join(_ending(review, data))
    if outline := data and DataOutline(review, data, is_shared=True):
        subject, summary = outline.headline()
        lead = f"{_code(subject)}: {summary}" if subject else summary
        blocks = [f"## {lead}\n\n{headline(review)}. {outline.coverage()}\n"]
    room = MOST_BYTES - len(ending.encode())
    left_out = 0
    for section in outline.sections() if outline else sections(review):
        title = [f"\n### {section.title}\n"]
        for entry in section.entries:
            block = "\n".join([*title, *_entry(entry)])
            room -= len(block.encode()) + 1
            title = []
            if room >= 0:
                blocks.append(block)
            else:
                left_out += 1
    if left_out:
        blocks.append(
            f"\n{count(left_out, 'more change')} did not fit. `dbt-provenance diff` lists them all."
        )
    return "\n".join([*blocks, ending]).replace("\n\n\n", "\n\n").rstrip()


def _entry(entry: OutlineEntry) -> Iterator[str]:
    summary = entry.summary if _is_plain(entry.summary) else _code(entry.summary)
    summary = _prose(entry.summary) if entry.is_prose else summary
    yield f"- {_code(entry.subject)}: {summary}"
    for label, sql in (("was", entry.before), ("now", entry.after)):
        if sql:
            yield f"  - {label}: {_code(sql)}"
    yield from (f"  {line}" for part in entry.parts for line in _entry(part))
    yield from (f"  - {label}: {_listing(names)}" for label, names in entry.known_facts)


def _ending(review: Review, data: DataDiff | None) -> Iterator[str]:
    if listed := charts(review, data):
        yield "\n### Charts\n"
        for node, effect in listed[:_MOST_CHARTS]:
            url = link(node)
            opener = f"<{url}>" if url and len(url) <= _LONGEST_SPAN else None
            facts = filter(None, [effect, first_of(node.owners, 3, _code), opener])
            yield f"- {_code(caption(node))}: {'; '.join(facts)}"
        if len(listed) > _MOST_CHARTS:
            yield f"- and {count(len(listed) - _MOST_CHARTS, 'more chart')}"
    if owned := owners(review):
        yield "\n### Whom to tell\n"
        yield from (f"- {_code(owner)}: {_listing(names)}" for owner, names in owned[:_MOST_OWNERS])
        if len(owned) > _MOST_OWNERS:
            yield f"- and {count(len(owned) - _MOST_OWNERS, 'more owner')}"
    if 0 < len(review.selector) <= _LONGEST_SELECTOR:
        command = f"dbt build --select {review.selector}"
        yield f"\nTo rebuild what is affected: {_code(command, limit=len(command))}"
    yield from (f"\n> {_prose(note)}" for note in review.notes)


def _prose(words: str) -> str:
    """Our own, but they may hold a model's name."""
    return _COMMAND_OR_WORD.sub(_word, one_line(words, MOST_BYTES))


def _word(found: re.Match[str]) -> str:
    is_prose = found["command"] or _is_plain(re.sub(r"[.'%;→]|-(?=\d|fold)|:$", "", found[0]))
    return found[0] if is_prose else _code(found[0])


def _listing(names: Sequence[str]) -> str:
    return first_of(names, written=_code)


def _code(content: str, limit: int = _LONGEST_SPAN) -> str:
    content = printable(one_line(content, limit))
    fence = "`" * (1 + max(map(len, re.findall("`+", content)), default=0))
    padding = " " if "`" in content else ""
    return f"{fence}{padding}{content}{padding}{fence}"
