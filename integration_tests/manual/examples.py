"""Finds the manual's fenced examples, and turns each into the steps that a reader would take.

| Block | Step |
|---|---|
| `sh` | Each command must exit with 0, or with N if it ends in `# exits with N`. |
| `console` | The same for each `$ ` line, which must print the lines below it, if there are any. |
| `yaml` or `sql` that begins with a file's name in a comment | The file is written, or YAML is added to it. |
| other `sql` | It must give a row. |
| `python`, `pycon`, `graphql` | It is run as a script, as a doctest, or against the page's server. |
| `text` | It must be part of what the step before printed, or sent as an alert. |

In shown output `...` stands for any text. Spacing, times and ids may differ.
"""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from integration_tests.harness.project import REPOSITORY

PAGES = {path.name: path for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]}

_FILE_NAME = re.compile(r"(?:#|--) ([\w/]+\.(?:yml|sql))\n")
_HELP_EXAMPLES = re.compile(r"(?m)^ +Examples?:\n((?: +\S.*\n)+)")
_KINDS = {"sql": "query", "python": "script", "pycon": "doctest", "graphql": "graphql", "text": "excerpt"}
_VARYING = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d(:\d\d)?|\b[0-9a-f]{8}[0-9a-f-]*\b")


@dataclass(frozen=True)
class Step:
    """`kind` is None where there is no way to run the block."""

    page: str
    line: int
    kind: str | None
    code: str
    file: str | None = None
    output: str = ""

    def __str__(self):
        return f"{self.page}:{self.line}: {self.code.splitlines()[0]}"


def steps_of(page, text=None):
    tokens = MarkdownIt().parse(text or PAGES[page].read_text(encoding="utf-8"))
    return [
        step
        for block in tokens
        if block.type in ("fence", "code_block")
        for step in _steps(page, block.map[0] + 1, block.info, block.content)
    ]


def shows(shown, printed):
    pattern = ".*".join(re.escape(_comparable(part)) for part in shown.split("..."))
    return re.fullmatch(pattern, _comparable(printed)) is not None


def _comparable(text):
    return "".join(re.sub("─+", "─", _VARYING.sub("#", text)).split())


def _steps(page, line, language, code):
    if language == "text" and code.startswith("Usage: dbt-provenance"):
        language, code = "sh", "".join(_HELP_EXAMPLES.findall(code))
    if language == "sh":
        return [Step(page, line, "command", command) for command in _commands(code)]
    if language == "console" and code.startswith("$ "):
        parts = (part.partition("\n") for part in re.split(r"(?m)^\$ ", code)[1:])
        return [Step(page, line, "command", command, output=output) for command, _, output in parts]
    if language in ("yaml", "sql") and (name := _FILE_NAME.match(code)):
        return [Step(page, line, "file", code, file=name[1])]
    return [Step(page, line, _KINDS.get(language), code)]


def _commands(script):
    """A command goes on after a closing `|` or backslash, and through a loop."""
    command = r"\S.*; do\n(?:.*\n)*?\s*done$|\S(?:.*[|\\]\n)*.*"
    return [found for found in re.findall(command, script, re.MULTILINE) if not found.startswith("#")]
