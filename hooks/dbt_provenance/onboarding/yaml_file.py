"""A user's YAML file, edited by splicing text so that every other byte stays as it was."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from dbt_provenance.errors import ProjectError

_BOM = "\ufeff"


@dataclass(frozen=True)
class YamlFile:
    """`text` has no byte order mark. A file that does not exist reads as an empty one."""

    path: Path
    text: str
    bom: str = ""

    @classmethod
    def read(cls, path: Path) -> "YamlFile":
        try:
            text = path.read_bytes().decode() if path.exists() else ""
        except UnicodeDecodeError as error:
            raise ProjectError(f"{path} is not saved as UTF-8, which dbt requires.") from error
        except OSError as error:
            raise ProjectError(f"{path} cannot be read: {error.strerror}.") from error
        return cls(path, text.removeprefix(_BOM), _BOM if text.startswith(_BOM) else "")

    def write(self) -> None:
        self.path.write_bytes((self.bom + self.text).encode())

    @cached_property
    def data(self) -> dict[str, Any]:
        try:
            data = yaml.safe_load(self.text)
        except (yaml.YAMLError, ValueError) as error:
            raise ProjectError(f"{self.path} is not valid YAML: {error}") from error
        if not isinstance(data, dict | None):
            raise ProjectError(f"{self.path} must hold `key: value` pairs at its top level.")
        return data or {}

    def items(self, key: str) -> list[Any]:
        """The list under a top-level key."""
        items = self.data.get(key)
        if not isinstance(items, list | None):
            raise ProjectError(f"`{key}` in {self.path} must be a list, with a dash before each entry.")
        return items or []

    def with_item(self, key: str, item: Mapping[str, str]) -> "YamlFile":
        """This file with one more item in the list under a top-level key, which is added if absent."""
        expected = {**self.data, key: [*self.items(key), item]}
        start, end, addition = _splice(self.text, key, item)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        edited = replace(self, text=self.text[:start] + addition.replace("\n", newline) + self.text[end:])
        if not edited._holds(expected):
            raise ProjectError(
                f"{self.path} is laid out in a way that cannot be edited safely. "
                f"Add {_flow(item)} under `{key}` yourself, then run this command again."
            )
        return edited

    def without_item(self, key: str, position: int) -> "YamlFile":
        """This file without one item of the list under a top-level key. An empty list stays as `[]`."""
        items = self.items(key)
        root = yaml.compose(self.text, yaml.SafeLoader)
        assert root is not None
        name, sequence = [pair for pair in root.value if pair[0].value == key][-1]
        start, end = _span_of_item(self.text, sequence, position)
        text = self.text[:start] + self.text[end:]
        if len(items) == 1 and not sequence.flow_style:
            colon = text.index(":", name.end_mark.index) + 1
            text = f"{text[:colon]} []{text[colon:]}"
        edited = replace(self, text=text)
        if not edited._holds({**self.data, key: items[:position] + items[position + 1 :]}):
            raise ProjectError(
                f"{self.path} is laid out in a way that cannot be edited safely. "
                f"Take the package out of `{key}` yourself, then run this command again."
            )
        return edited

    def _holds(self, expected: dict[str, Any]) -> bool:
        try:
            return self.data == expected
        except ProjectError:
            return False


def _splice(text: str, key: str, item: Mapping[str, str]) -> tuple[int, int, str]:
    """The span of `text` to replace, and what with."""
    root = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):
        return _add_to_empty_document(text, root, f"{key}:\n{_block(item, 2, 4)}")

    # Of two keys with one name, YAML readers keep the last.
    pairs = {name.value: (name, value) for name, value in root.value}
    if key not in pairs:
        if root.flow_style:
            return _add_to_flow(root, f'"{key}": [{_flow(item)}]')
        margin = root.start_mark.column
        return _add_lines(text, _end(root), f"{' ' * margin}{key}:\n{_block(item, margin + 2, margin + 4)}")

    name, value = pairs[key]
    if not isinstance(value, yaml.SequenceNode):
        return _replace_null(text, root, name, value, item)
    if value.flow_style:
        return _add_to_flow(value, _flow(item))
    return _add_lines(text, _end(value), _block(item, *_columns(text, value)))


def _span_of_item(text: str, sequence: yaml.SequenceNode, position: int) -> tuple[int, int]:
    """Its whole lines in a block, and with one of its commas between brackets."""
    items = sequence.value
    start, end = items[position].start_mark.index, _end(items[position])
    if not sequence.flow_style:
        return text.rfind("\n", 0, text.rindex("-", 0, start)) + 1, text.find("\n", end) + 1 or len(text)
    if position:
        return _end(items[position - 1]), end
    return start, items[1].start_mark.index if len(items) > 1 else sequence.end_mark.index - 1


def _add_to_empty_document(text: str, root: yaml.Node | None, lines: str) -> tuple[int, int, str]:
    if root is None or not root.value:
        return _add_lines(text, len(text), lines)
    return root.start_mark.index, root.end_mark.index, lines.rstrip("\n")


def _replace_null(
    text: str, root: yaml.MappingNode, name: yaml.Node, null: yaml.Node, item: Mapping[str, str]
) -> tuple[int, int, str]:
    if null.value or root.flow_style:
        return null.start_mark.index, null.end_mark.index, f"{'' if null.value else ' '}[{_flow(item)}]"
    margin = name.start_mark.column
    return _add_lines(text, name.end_mark.index, _block(item, margin + 2, margin + 4))


def _add_to_flow(collection: yaml.CollectionNode, addition: str) -> tuple[int, int, str]:
    if not collection.value:
        inside = collection.end_mark.index - 1
        return inside, inside, addition
    after = _end(_last_child(collection))
    return after, after, f", {addition}"


def _add_lines(text: str, after: int, lines: str) -> tuple[int, int, str]:
    """Put whole lines below the one that ends at or holds the position `after`."""
    line_break = text.find("\n", max(after - 1, 0))
    if line_break >= 0:
        return line_break + 1, line_break + 1, lines
    return len(text), len(text), f"\n{lines}" if text else lines


def _end(node: yaml.Node) -> int:
    """Where a node's last value ends. A block's own end mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _last_child(node)
    return int(node.end_mark.index)


def _last_child(collection: yaml.CollectionNode) -> yaml.Node:
    is_mapping = isinstance(collection, yaml.MappingNode)
    last: yaml.Node = collection.value[-1][1] if is_mapping else collection.value[-1]
    return last


def _columns(text: str, sequence: yaml.SequenceNode) -> tuple[int, int]:
    """The columns of a block list's dashes and of the text after them."""
    start = sequence.start_mark.index - sequence.start_mark.column
    dash = re.compile(r"^( *)-( *)", re.MULTILINE).search(text, start)
    margin, gap = (len(dash[1]), len(dash[2])) if dash else (2, 1)
    return margin, margin + 1 + max(gap, 1)


def _block(item: Mapping[str, str], dash: int, column: int) -> str:
    first, *rest = yaml.safe_dump(dict(item), allow_unicode=True, width=float("inf")).splitlines()
    lines = [f"{' ' * dash}-".ljust(column) + first, *(" " * column + line for line in rest)]
    return "\n".join(lines) + "\n"


def _flow(item: Mapping[str, str]) -> str:
    return yaml.safe_dump(dict(item), default_flow_style=True, allow_unicode=True, width=float("inf")).strip()
