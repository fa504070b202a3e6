import pytest

from dbt_provenance.dbt_host.location import Location
from dbt_provenance.errors import ProjectError

PROJECT = """
name: shop
profile: shop
target-path: "{{ env_var('ARTIFACTS') }}/{{ target.name }}"
packages-install-path: "{{ env_var('PACKAGES', 'vendored') }}"
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("ARTIFACTS", raising=False)
    (tmp_path / "dbt_project.yml").write_text(PROJECT)
    (tmp_path / "profiles.yml").write_text("shop: {target: dev, outputs: {dev: {type: duckdb}}}")
    return tmp_path.resolve()


def test_jinja_in_a_folder_is_rendered(project, monkeypatch):
    monkeypatch.setenv("ARTIFACTS", "built")
    location = Location(project, project)
    assert (location.artifacts(), location.packages()) == (project / "built/dev", project / "vendored")


def test_a_folder_that_cannot_be_rendered_is_refused_unless_the_flag_names_one(project):
    with pytest.raises(ProjectError, match=r"(?s)ARTIFACTS.*Pass --target-path"):
        Location(project, project).artifacts()
    assert Location(project, project, target_path=project / "kept").artifacts() == project / "kept"
