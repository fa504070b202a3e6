"""The names in Tableau's formulas and attributes, which are written `[a].[b]`."""

import re

_NAME = r"\[(?:[^\]]|\]\])*\]"
_PATH = re.compile(rf"{_NAME}(?:\.{_NAME})*")
_IN_FORMULA = re.compile(
    rf"""//[^\n]*|/\*.*?\*/|"[^"]*"|'[^']*'|\#[^#\n]*\#|({_PATH.pattern})|([^\W\d]\w*)(?!\w|\s*\()""",
    re.DOTALL,
)


def parts_of(path: str) -> tuple[str, ...]:
    """
    >>> parts_of("[sales].[Price [net]]]")
    ('sales', 'Price [net]')
    """
    return tuple(part[1:-1].replace("]]", "]") for part in re.findall(_NAME, path)) or (path,)


def name_of(path: str) -> str:
    return parts_of(path)[-1]


def paths_in(text: str) -> list[tuple[str, ...]]:
    return [parts_of(path) for path in _PATH.findall(text)]


def names_in(formula: str) -> tuple[list[tuple[str, ...]], list[str]]:
    """The bracketed names outside strings and comments, and the bare words, which may be fields too."""
    found = _IN_FORMULA.findall(formula)
    return [parts_of(path) for path, _ in found if path], [word for _, word in found if word]
