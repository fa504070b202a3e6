"""Trees, tables and messages on the terminal. Users' text stays text: no markup, no control codes.

A command's `*_report` function yields the parts that `show` prints. A long one has its own module here.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from rich import box
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from dbt_provenance.cli.output import print_json
from dbt_provenance.words import printable, short_id, utc

_WIDTH_IN_A_PIPE = 10_000
_MOST_ROWS_TO_LAY_OUT = 200
_MOST_PADDING = 60
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_STATUS_STYLES = {
    **dict.fromkeys(("success", "pass", "resolved"), "green"),
    **dict.fromkeys(("warn", "skipped", "partial", "running", "unknown"), "yellow"),
    **dict.fromkeys(("error", "fail", "blocked", "unresolved", "interrupted"), "red"),
}


def show(*parts: RenderableType, stderr: bool = False) -> None:
    """Print each part on its own lines. In a pipe nothing is wrapped, so that a name can be searched for."""
    console = Console(markup=False, emoji=False, highlight=False, stderr=stderr)
    renderables = [text(part) if isinstance(part, str) else part for part in parts]
    if console.is_terminal:
        for part in renderables:
            console.print(part, crop=False)
        return
    console.width = _WIDTH_IN_A_PIPE
    with console.capture() as captured:
        for part in renderables:
            console.print(part, crop=False)
    console.file.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))
    console.file.flush()


def show_answer(output_format: str, answer: Mapping[str, object], report: Iterable[RenderableType]) -> None:
    """The answer as JSON, or else its report, which is read only then."""
    if output_format == "json":
        print_json(answer)
    else:
        show(*report)


def text(value: object, style: str = "") -> Text:
    """Any value as inert text. None is blank, a time is shown to the second, a whole number in groups."""
    if isinstance(value, Text):
        return value
    if isinstance(value, datetime):
        value = f"{value:%Y-%m-%d %H:%M:%S}"
    elif isinstance(value, int) and not isinstance(value, bool):
        value = f"{value:,}"
    return Text("" if value is None else printable(str(value)), style)


def heading(title: str) -> Text:
    """A section's title, after a blank line."""
    return text(f"\n{title}", "bold")


def status(word: str) -> Text:
    """The status of a build, a test or a lineage, in its colour."""
    return text(word, _STATUS_STYLES.get(word, ""))


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    right: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> RenderableType:
    """A table whose cells pass through `text`.

    `right` names the columns to align right, and `optional` those to leave out if they are blank.
    """
    cells = [[text(cell) for cell in row] for row in rows]
    if optional:
        shown = [
            index
            for index, header in enumerate(headers)
            if header not in optional or any(row[index].plain for row in cells)
        ]
        headers, cells = (
            [headers[index] for index in shown],
            [[row[index] for index in shown] for row in cells],
        )
    if len(cells) > _MOST_ROWS_TO_LAY_OUT:
        return _aligned(headers, [[cell.plain for cell in row] for row in cells], right)
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        result.add_column(text(header), justify="right" if header in right else "left", overflow="fold")
    for row in cells:
        result.add_row(*row)
    return result


def _aligned(headers: Sequence[str], rows: list[list[str]], right: Sequence[str]) -> RenderableType:
    """rich takes a millisecond to lay out each row, so a long table is padded by hand."""
    widths = [min(max(map(len, column)), _MOST_PADDING) for column in zip(headers, *rows, strict=True)]
    pads = [str.rjust if header in right else str.ljust for header in headers]
    lines = (
        "   ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
        for row in (headers, *rows)
    )
    return Segments([Segment("\n".join(lines) + "\n")])


def copyable(command: str) -> RenderableType:
    """A line that is meant to be copied, so it is never wrapped."""
    return Segments([Segment(f"{printable(command)}\n")])


def diff(unified: str) -> Text:
    """A unified diff in colour."""
    return Text("\n").join(text(line, _DIFF_STYLES.get(line[:1], "")) for line in unified.splitlines())


def seconds(duration: float | None) -> str:
    """`0.42 s`, `3 min 05 s`. Unknown is blank."""
    if duration is None:
        return ""
    minutes, rest = divmod(round(duration), 60)
    return f"{minutes:,} min {rest:02} s" if minutes else f"{duration:.2f} s"


def masked_legend() -> Text:
    return text("masked: only a hash or a count is made from the value, so it cannot be read there.", "dim")


def run_label(run_id: str, at: datetime) -> str:
    return f"run {short_id(run_id)} ({utc(at)})"
