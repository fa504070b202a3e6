"""No example goes without a way to run it, and a wrong one fails. Nothing here runs dbt."""

import re
import shlex

import click
import pytest

from dbt_provenance.cli.main import main
from integration_tests.harness.project import REPOSITORY
from integration_tests.manual.examples import PAGES, shows, steps_of
from integration_tests.manual.exemptions import EXEMPT, steps_to_run
from integration_tests.manual.reader import BROKERS, COLLECTOR, SERVERS, Reader, addresses, is_read_by_dbt

PROGRAMS = {"dbt", "dbt-provenance", "cat", "curl", "echo", "export"}


def unrunnable(steps):
    return [
        str(step) for number, step in enumerate(steps) if not can_run(step, steps[:number], steps[number:])
    ]


def can_run(step, earlier, later):
    if step.kind == "excerpt":
        return bool(earlier) and earlier[-1].kind in ("command", "script")
    if addresses(step.code) - {COLLECTOR, *BROKERS, *SERVERS}:
        return False
    if step.kind == "command":
        return next(word for word in step.code.split() if "=" not in word) in PROGRAMS
    if step.kind == "file":
        commands = (one.code for one in later if one.kind == "command")
        return is_read_by_dbt(step.file) or any(step.file in command for command in commands)
    return step.kind is not None


@pytest.mark.parametrize("page", PAGES)
def test_each_example_is_run_or_exempt(page):
    assert unrunnable(steps_to_run(page)) == [], "see examples.py and exemptions.py"


@pytest.mark.parametrize(
    "text",
    [
        "```\nno language\n```",
        "Words\n\n    indented code",
        "```toml\nkey = 1\n```",
        "```yaml\nnames: no file\n```",
        "```yaml\n# unused.yml\nkey: 1\n```",
        "```text\nthe output of nothing\n```",
        "```console\nno prompt\n```",
        "- In a list:\n\n  ```sh\n  make\n  ```",
        "```sh\ncurl https://lineage.example.com\n```",
        "```sh\ncurl lineage.example.com\n```",
        "```yaml\n# openlineage.yml\nservers: kafka.example.com:9092\n```",
    ],
)
def test_an_example_that_nothing_runs_is_found(text):
    assert len(unrunnable(steps_of("new.md", text))) == 1


@pytest.mark.parametrize("page", EXEMPT)
def test_each_exemption_is_needed_and_its_test_exists(page):
    for start, reason in EXEMPT[page].items():
        assert any(step.code.startswith(start) for step in steps_of(page)), start
        file, _, test = reason.partition("::")
        assert not test or f"def {test}(" in (REPOSITORY / file).read_text(encoding="utf-8"), reason


@pytest.mark.parametrize("page", PAGES)
def test_commands_use_real_flags_even_if_exempt(page):
    for step in (step for step in steps_of(page) if step.kind == "command"):
        for example in re.findall(r"dbt-provenance ([a-z][^\n|<>&#)]*)", step.code.partition("  # ")[0]):
            name, *arguments = shlex.split(example)
            command = main.get_command(click.Context(main), name)
            assert command is not None, step
            if not isinstance(command, click.Group):
                command.make_parser(click.Context(command)).parse_args(arguments)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("```sh\ncat missing | cat\n```", "exit code 1"),
        ("```sh\necho fine  # exits with 1\n```", "exit code 0"),
        ("```sh\necho '[WARNING] unknown setting'\n```", "unknown setting"),
        ("```sh\necho localhost:1\n```", "nothing stands in"),
        ("```console\n$ echo 1 row\n2 rows\n```", "1 row"),
        ("```sh\necho 1 row\n```\n```text\n2 rows\n```", "1 row"),
        ("```sql\nselect 1 where false\n```", "no row"),
        ("```sql\nselect missing\n```", "missing"),
        ("```python\n1 / 0\n```", "ZeroDivisionError"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
    ],
)
def test_a_wrong_example_fails(text, said, tmp_path):
    with Reader(tmp_path) as reader:
        [problem] = reader.follow(steps_of("new.md", text))
    assert said in problem.partition("\n")[2]


def test_shown_output_may_differ_only_in_spacing_times_and_ids():
    printed = "run 5cb068f6 at 2025-03-04 03:10:00\n  120 rows\nmore"
    assert shows("run 17d0ba82 at 2025-01-01 11:17:53  120 rows ...", printed)
    assert not shows("run 17d0ba82 at 2025-01-01 11:17:53  121 rows ...", printed)
    assert not shows("run 17d0ba82 at 2025-01-01 11:17:53  120 rows", printed)
