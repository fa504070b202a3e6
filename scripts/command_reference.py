"""Writes docs/commands.md from the commands' own help. A test fails if the page is out of date."""

from pathlib import Path

import click

from dbt_provenance.cli.main import main

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
_LOCATION = ("project_dir", "profiles_dir", "profile", "target", "target_path", "vars")
_INTRODUCTION = """# Commands

`python scripts/command_reference.py` writes this page from each command's `--help`.

Commands find the project as dbt does, by `--project-dir`, `--profiles-dir`, `--profile`, `--target`,
`--target-path`, `--vars` and the `DBT_*` variables. Those flags are left out below. `--format json`
prints only JSON on standard output. The exit code is 0 if all is fine, 1 if a check found something,
and 2 for a wrong call or unusable input. `NAME` is a model, `source.table`, unique id or
`database.schema.table`, optionally with `.column`.
"""


def reference() -> str:
    root = click.Context(main, info_name="dbt-provenance", terminal_width=100)
    sections = (_section(root, name) for name in main.list_commands(root))
    return "\n".join([_INTRODUCTION, *sections])


def _section(root: click.Context, name: str) -> str:
    command = main.get_command(root, name)
    assert command is not None
    shown = [parameter for parameter in command.params if parameter.name not in _LOCATION]
    brief = click.Command(name, params=shown, help=command.help, add_help_option=False)
    return f"## {name}\n\n```text\n{brief.get_help(click.Context(brief, root, name))}\n```\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
