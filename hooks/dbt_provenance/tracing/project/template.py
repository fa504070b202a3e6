"""Finds a model's `is_incremental()` blocks in its compiled SQL, and writes the SQL of the other kind of run.

No Jinja is run. The raw code is read as known text with gaps where macros would write, and is laid over
the compiled SQL. Only a block whose place is certain is exchanged.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_TAG = re.compile(r"\{#.*?#\}|\{\{[-+]?(?P<value>.*?)-?\}\}|\{%[-+]?\s*(?P<tag>.*?)\s*[-+]?%\}", re.DOTALL)
_CONDITION = re.compile(r"if\s+(?P<negated>not\s+)?(?:dbt\.)?is_incremental\(\s*\)")
_OPENS = re.compile(r"(?:if|for|call|filter|macro|raw|with)\b|set\b[^=]*$")
_WRITES_NOTHING = re.compile(r"\s*config\s*\(")
_WITH = re.compile(r"(?i)(?<=\bwith)\b|(?<=\brecursive)\b")


class _Gap(NamedTuple):
    """Text that only dbt can write."""

    is_value: bool


_Part = str | _Gap


@dataclass
class _Block:
    """One `{% if is_incremental() %}`, with what it writes on each kind of run."""

    indent: str
    bodies: dict[bool, list[_Part]] = field(default_factory=lambda: {True: [], False: []})


class Variants(NamedTuple):
    """A model's SQL on a first run and on a later one. One of them is what dbt compiled."""

    full: str | None
    incremental: str | None
    compiled_is_incremental: bool


def variants_of(
    code: str, compiled: str, render: Callable[[str], str | None], *, has_injected_ctes: bool
) -> Variants | None:
    """Both variants, or None if the code has no block or cannot be laid over the compiled SQL.

    `render` gives the text of a `{{ ... }}` expression, where that is known.
    """
    template = list(_read(code, render))
    blocks = [part for part in template if isinstance(part, _Block)]
    if not blocks:
        return None
    if has_injected_ctes:
        template = list(_with_room_for_ctes(template))
    # A gap could swallow a whole block, so the variant that expects more text is tried first.
    for is_incremental in sorted((True, False), key=lambda kind: -_known_length(blocks, kind)):
        if spans := _locate(template, is_incremental, compiled):
            other = _exchange(compiled, blocks, spans, not is_incremental)
            return Variants(other, compiled, True) if is_incremental else Variants(compiled, other, False)
    return None


def incremental_text(code: str) -> str:
    """What the blocks write on later runs, without layout: it changes only when a person edits them."""
    blocks = (part for part in _read(code, lambda expression: expression) if isinstance(part, _Block))
    text = "".join(part for block in blocks for part in block.bodies[True] if isinstance(part, str))
    return _squeezed(re.sub(r"--[^\n]*", "", text)).casefold()


def _read(code: str, render: Callable[[str], str | None]) -> Iterator[_Part | _Block]:
    block: _Block | None = None
    branch, depth = True, 0
    for text, tag in _tokens(code):
        parts: list[_Part] = [] if depth else [text]
        statement = (tag and tag["tag"]) or ""
        if depth:
            depth += bool(_OPENS.match(statement)) - statement.startswith("end")
        elif tag and tag["value"] and not _WRITES_NOTHING.match(tag["value"]):
            parts.append(render(tag["value"].strip()) or _Gap(is_value=True))
        elif _OPENS.match(statement) and (block or not _CONDITION.fullmatch(statement)):
            depth = 1
            parts.append(_Gap(is_value=False))

        if block is None:
            yield from parts
            if not depth and (condition := _CONDITION.fullmatch(statement)):
                block, branch = _Block(indent=text[len(text.rstrip()) :]), not condition["negated"]
            continue
        block.bodies[branch].extend(parts)
        if not parts or depth:
            continue
        if statement == "endif":
            yield block
            block = None
        elif statement == "else":
            branch = not branch
        elif statement.startswith("elif"):
            branch = not branch
            block.bodies[branch].append(_Gap(is_value=False))


def _tokens(code: str) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Each stretch of plain text, with the Jinja tag that ends it."""
    position = 0
    for tag in _TAG.finditer(code):
        yield code[position : tag.start()], tag
        position = tag.end()
    yield code[position:], None


def _with_room_for_ctes(template: Sequence[_Part | _Block]) -> Iterator[_Part | _Block]:
    """dbt writes ephemeral models at the very start, or after the statement's own `with`."""
    yield _Gap(is_value=False)
    for part in template:
        if isinstance(part, str):
            first, *rest = _WITH.split(part)
            yield first
            for piece in rest:
                yield from (_Gap(is_value=False), piece)
        else:
            yield part


def _known_length(blocks: Sequence[_Block], is_incremental: bool) -> int:
    bodies = (block.bodies[is_incremental] for block in blocks)
    return sum(len(_squeezed(part)) for body in bodies for part in body if isinstance(part, str))


def _locate(
    template: Sequence[_Part | _Block], is_incremental: bool, compiled: str
) -> list[tuple[int, int]] | None:
    """Where each block starts and ends in the compiled SQL, if there is only one way to read it."""
    stretches = [""]
    marks: list[tuple[int, int]] = []

    def add(part: _Part) -> None:
        if isinstance(part, str):
            stretches[-1] += _squeezed(part)
        else:
            stretches.append("")

    for part in template:
        if isinstance(part, _Block):
            marks.append((len(stretches) - 1, len(stretches[-1])))
            for inner in part.bodies[is_incremental]:
                add(inner)
            marks.append((len(stretches) - 1, len(stretches[-1])))
        else:
            add(part)

    text = _squeezed(compiled)
    earliest = _earliest(stretches, text)
    mirrored = _earliest([stretch[::-1] for stretch in reversed(stretches)], text[::-1])
    if earliest is None or mirrored is None:
        return None
    if any(earliest[i] != len(text) - mirrored[-1 - i] - len(stretches[i]) for i, _ in marks):
        return None
    after = [0, *(index + 1 for index, character in enumerate(compiled) if not character.isspace())]
    positions = [after[earliest[i] + offset] for i, offset in marks]
    return list(zip(positions[::2], positions[1::2], strict=True))


def _earliest(stretches: Sequence[str], text: str) -> list[int] | None:
    """The first place for each stretch, where they must open and close the text and come in order."""
    if len(stretches) == 1:
        return [0] if text == stretches[0] else None
    starts, position = [], 0
    for stretch in stretches[:-1]:
        start = text.find(stretch, position)
        if start < 0:
            return None
        starts.append(start)
        position = start + len(stretch)
    last = len(text) - len(stretches[-1])
    return [*starts, last] if starts[0] == 0 and last >= position and text.endswith(stretches[-1]) else None


def _exchange(
    compiled: str, blocks: Sequence[_Block], spans: Sequence[tuple[int, int]], is_incremental: bool
) -> str | None:
    pieces, position = [], 0
    for block, (start, end) in zip(blocks, spans, strict=True):
        body = block.bodies[is_incremental]
        if any(isinstance(part, _Gap) and not part.is_value for part in body):
            return None
        # An unknown value, such as a var, reads no column: so it can hide an edge, but not invent one.
        written = "".join(part if isinstance(part, str) else "null" for part in body)
        pieces += [compiled[position:start], block.indent, written, " "]
        position = end
    return "".join([*pieces, compiled[position:]])


def _squeezed(text: str) -> str:
    return "".join(text.split())
