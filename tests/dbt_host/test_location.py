import pytest
from click.testing import CliRunner

from dbt_provenance.cli.main import main
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.errors import ProjectError
from dbt_provenance.onboarding.yaml_file import YamlFile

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


def test_settings_are_read_from_vars_yml_without_dbt(project):
    (project / "vars.yml").write_text("vars: {provenance: {schema: audit}, shop: {provenance: {keep: 2}}}")
    settings = Location(project).settings_as_written()
    assert (settings.schema, settings.keep) == ("audit", 2)


@pytest.mark.parametrize(
    ("variables", "env_file", "flags", "target"),
    [
        ({"DBT_TARGET": "old"}, "", [], "old"),
        ({"DBT_TARGET": "old", "DBT_ENGINE_TARGET": "new"}, "", [], "new"),
        ({"DBT_ENGINE_TARGET": "new"}, "", ["-t", "flag"], "flag"),
        ({}, "DBT_ENGINE_TARGET=file", [], "file"),
        ({"DBT_ENGINE_TARGET": "new"}, "DBT_ENGINE_TARGET=file", [], "new"),
    ],
)
def test_a_command_acts_on_the_target_that_dbt_would(
    project, monkeypatch, variables, env_file, flags, target
):
    (project / ".env").write_text(env_file)
    monkeypatch.chdir(project)
    unset = dict.fromkeys(["DBT_TARGET", "DBT_ENGINE_TARGET", "DBT_PROFILES_DIR"])
    done = CliRunner().invoke(main, ["prune", *flags], env=unset | variables)
    assert f"does not have a target named '{target}'" in done.output


def test_the_profiles_in_the_home_folder_come_before_those_beside_another_folders_project(
    project, monkeypatch
):
    home = project / "home"
    (home / ".dbt").mkdir(parents=True)
    (home / ".dbt/profiles.yml").write_text("shop: {target: mine, outputs: {mine: {type: duckdb}}}")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("ARTIFACTS", "built")
    monkeypatch.chdir(home)
    assert Location(project).artifacts() == project / "built/mine"


@pytest.mark.parametrize(
    "read",
    [
        lambda folder: Location(vars="{day: 2025-02-30}").variables(),
        lambda folder: Location(folder).artifacts(),
        lambda folder: YamlFile.read(folder / "dbt_project.yml").data,
    ],
)
def test_a_date_that_does_not_exist_is_refused_as_bad_yaml(tmp_path, read):
    (tmp_path / "dbt_project.yml").write_text("vars: {day: 2025-02-30}")
    with pytest.raises(ProjectError, match="is not valid YAML"):
        read(tmp_path)
