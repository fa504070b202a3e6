"""Writes docs/commands.md from the commands' own help. A test fails if the page is out of date."""

import re
from pathlib import Path

import click

from dbt_provenance.cli.main import main

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
_LOCATION = ("project_dir", "profiles_dir", "profile", "target", "target_path", "vars")
_INTRODUCTION = """# Commands

`python scripts/command_reference.py` writes this page from each command's `--help`.

Commands find the project as dbt does, by `--project-dir`, `--profiles-dir`, `--profile`, `--target`,
`--target-path`, `--vars` and the `DBT_*` variables. Those flags are left out below. The exit code is 0 if
all is fine, 1 if a check found something, and 2 for a wrong call or unusable input. `NAME` is a model,
`source.table`, unique id or `database.schema.table`, optionally with `.column`. Several commands share these:

| Flag | Meaning |
|---|---|
| `--format` | `text` by default. `json` prints only JSON on standard output. |
| `--as-of` | Answer as of a date, a time (UTC unless it has a zone) or a run's id. |
| `--artifacts` | Read the code in the target folder, not the warehouse. |
"""
_SAID_ABOVE = re.compile(r"NAME is a model, source.table, unique id or fqn, optionally with .column.\s*")


def reference() -> str:
    root = click.Context(main, info_name="dbt-provenance", terminal_width=100)
    sections = (_section(root, name) for name in main.list_commands(root))
    return "\n".join([_INTRODUCTION, *sections])


def _section(root: click.Context, name: str) -> str:
    command = main.get_command(root, name)
    assert command is not None
    options = [one for one in command.params if one.name not in _LOCATION]
    shared = {one: flag for one in options if (flag := _as_shared(one))}
    brief = click.Command(
        name,
        params=[one for one in options if one not in shared],
        help=_SAID_ABOVE.sub("", command.help or ""),
        options_metavar=" ".join(shared.values()),
        add_help_option=False,
    )
    text = brief.get_help(click.Context(brief, root, name)).replace("Options:\n", "")
    return f"## {name}\n\n```text\n{text}\n```\n"


def _as_shared(option: click.Parameter) -> str | None:
    if option.name in ("as_of", "artifacts"):
        return f"[{option.opts[0]}]"
    if option.name == "output_format" and option.default == "text" and isinstance(option.type, click.Choice):
        return f"[--format={'|'.join(option.type.choices)}]"
    return None


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
