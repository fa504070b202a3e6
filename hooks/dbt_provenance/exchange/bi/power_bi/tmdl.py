"""Reads a semantic model's TMDL into the shape that model.bim has."""

import re
from pathlib import Path

from dbt_provenance.exchange.bi.documents import Json, json_of, mapping, noting, text_of
from dbt_provenance.exchange.ingest.refusals import BadEntryError

_NAME = r"'(?:[^']|'')*'|[^\s=:'.]+"
_PROPERTY = re.compile(r"(\w+)\s*:\s*(.*)")
_OBJECT = re.compile(r"(ref\s+)?(\w+)(?:\s+('(?:[^']|'')*'|[^=']+?))?\s*(?:(=)\s*(.*))?")
_FENCE = "```"
_REFERENCES = ("column", "sortByColumn", "groupByColumn", "expressionSource")
_NOT_READ = ("cultures", "perspectives", "TMDLScripts", "DAXQueries")


def model_in(path: Path, problems: list[str]) -> Json:
    if path.is_file():
        return _bim(path)
    if (path / "model.bim").is_file():
        try:
            return _bim(path / "model.bim")
        except BadEntryError as error:
            raise BadEntryError(f"model.bim: {error}") from None
    folder = path / "definition" if (path / "definition").is_dir() else path
    model: Json = {}
    for file in sorted(folder.rglob("*.tmdl")):
        if not {*file.relative_to(folder).parts} & {*_NOT_READ}:
            with noting(problems, file.relative_to(path).as_posix()):
                parse(text_of(file), model)
    return model


def _bim(file: Path) -> Json:
    document = json_of(file)
    if "model" not in document:
        raise BadEntryError("it holds no semantic model")
    return mapping(document, "model")


def parse(source: str, model: Json) -> Json:
    """Add a file's objects to `model`. One object may be declared in several files.

    >>> parse("table Sales\\n\\tmeasure 'All' = 1\\n\\t\\tisHidden", {})["tables"]
    [{'name': 'Sales', 'measures': [{'name': 'All', 'expression': '1', 'isHidden': {}}]}]
    """
    lines = source.split("\n")
    parents = [(-1, model)]
    number = 0
    while number < len(lines):
        line, depth = lines[number].strip(), _depth(lines[number])
        number += 1
        if not line or line.startswith("//"):
            continue
        while parents[-1][0] >= depth:
            parents.pop()
        parent = parents[-1][1]
        if found := _PROPERTY.fullmatch(line):
            _set(parent, found[1], found[2])
            continue
        if not (found := _OBJECT.fullmatch(line)):
            raise BadEntryError(f"line {number}: it is not valid TMDL")
        _, kind, name, equals, value = found.groups()
        if equals:
            value, number = _expression(value, lines, number, depth, is_property=not name)
        if kind in ("model", "database") and parent is model:
            child = model
        elif name:
            child = _child(parent, "hierarchies" if kind == "hierarchy" else f"{kind}s", _unquoted(name))
        elif isinstance(parent.setdefault(kind, {}), dict):
            child = parent[kind]
        else:
            raise BadEntryError(f"line {number}: it is not valid TMDL")
        if equals and kind == "partition":
            child["source"] = {"type": value}
        elif equals:
            child["filterExpression" if kind == "tablePermission" else "expression"] = value
        parents.append((depth, child))
    return model


def _depth(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip())


def _expression(
    first: str, lines: list[str], start: int, depth: int, *, is_property: bool
) -> tuple[str, int]:
    """The text after `=`, and the line at which to go on."""
    end = start
    if first == _FENCE:
        while end < len(lines) and lines[end].strip() != _FENCE:
            end += 1
        if end == len(lines):
            raise BadEntryError(f"line {start}: the expression lacks its closing {_FENCE}")
        return "\n".join(lines[start:end]), end + 1
    # An object's properties are indented less than its expression, which takes all that lies deeper.
    following = next((_depth(line) for line in lines[start : start + 50] if line.strip()), 0)
    least = depth + 1 if is_property else depth + 5 if first else max(depth + 1, min(following, depth + 5))
    while end < len(lines) and (not lines[end].strip() or _depth(lines[end]) >= least):
        end += 1
    return "\n".join([first, *lines[start:end]]).strip(), end


def _child(parent: Json, key: str, name: str) -> Json:
    if not isinstance(parent.get(key), list):
        parent[key] = []
    siblings: list[Json] = parent[key]
    if not (found := next((each for each in siblings if each["name"] == name), None)):
        siblings.append(found := {"name": name})
    return found


def _set(parent: Json, key: str, value: str) -> None:
    if key in ("fromColumn", "toColumn") and (found := re.fullmatch(rf"({_NAME})\.({_NAME})", value)):
        parent[key.replace("Column", "Table")], parent[key] = map(_unquoted, found.groups())
    else:
        parent[key] = _unquoted(value, "'" if key in _REFERENCES else '"')


def _unquoted(name: str, quote: str = "'") -> str:
    return name[1:-1].replace(quote * 2, quote) if len(name) > 1 and name[0] == name[-1] == quote else name
