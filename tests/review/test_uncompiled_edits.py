"""A model's file is newer than the artifacts that a command reads."""

import os

import pytest

from tests.extraction.targets import Target, run


@pytest.mark.parametrize(
    "command", [("diff", "--state", "state"), ("impact", "models/one.sql", "--artifacts")]
)
@pytest.mark.parametrize(("saved", "is_warned"), [("select 2 as id", True), ("select 1 as id\r\n", False)])
def test_an_edit_that_is_not_compiled_gets_a_warning(tmp_path, command, saved, is_warned):
    shop = Target().model("one", "select 1 as id", original_file_path="models/one.sql")
    shop.write(tmp_path / "state")
    os.utime(shop.write(tmp_path / "target") / "manifest.json", (0, 0))
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "one.sql").write_text(saved)
    warnings = run(*command, "--project-dir", tmp_path).stderr
    assert ("edits to 1 model, such as models/one.sql" in warnings) == is_warned
