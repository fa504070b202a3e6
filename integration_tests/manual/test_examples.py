"""Every page's examples, in order, on a copy of the demo."""

import os
import shutil

import pytest

from integration_tests.harness.processes import Process
from integration_tests.manual.examples import PAGES
from integration_tests.manual.exemptions import steps_to_run
from integration_tests.manual.reader import Reader
from integration_tests.manual.supplies import SUPPLIES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    result = Process("dbt-provenance", ["demo"], folder, dict(os.environ)).wait()
    assert result.code == 0, result.output
    return folder / "provenance-demo"


@pytest.mark.parametrize("page", [page for page in PAGES if steps_to_run(page)])
def test_a_reader_can_follow_the_page(page, demo, tmp_path):
    with Reader(shutil.copytree(demo, tmp_path / demo.name, symlinks=True)) as reader:
        if page in SUPPLIES:
            SUPPLIES[page](reader)
        problems = list(reader.follow(steps_to_run(page)))
    if problems:
        pytest.fail("\n\n".join(problems), pytrace=False)
