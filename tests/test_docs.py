import re
import shlex
from pathlib import Path

import click
import pytest

from dbt_provenance.cli.main import main
from scripts.command_reference import PAGE, reference

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(?m)^\s*(?:\$ )?(?:\w+=\S+ )*dbt-provenance ([a-z][^\n|>&#]*)")


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run python scripts/command_reference.py"


def test_each_command_has_an_example():
    for section in reference().split("\n## ")[1:]:
        assert f"dbt-provenance {section.split()[0]}" in section.partition("Example")[2], section


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_use_real_flags(page):
    text = page.read_text(encoding="utf-8")
    targets = re.findall(r"\]\((?!http|#)([^)#\s]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []

    code = "\n".join(re.findall(r"(?s)```\w*\n(.*?)```", text)).replace("\\\n", " ")
    for example in EXAMPLE.findall(code):
        name, *arguments = shlex.split(example)
        command = main.get_command(click.Context(main), name)
        assert command is not None, example
        if not isinstance(command, click.Group):
            command.make_parser(click.Context(command)).parse_args(arguments)
