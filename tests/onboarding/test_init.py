import json
import shutil
import subprocess
from pathlib import Path

import pytest

from dbt_provenance.onboarding import package_copy
from dbt_provenance.version import __version__
from tests.extraction.targets import run

REPOSITORY = Path(__file__).resolve().parents[2]
COPY = "local_packages/provenance"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop\n")
    return tmp_path


def init(project, *args, code=0):
    return run("init", "--project-dir", project, *args, code=code).output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def init_with_release(project, version, files):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(package_copy, "__version__", version)
        patch.setattr(
            package_copy, "bundled_files", lambda: {"dbt_project.yml": b"name: provenance", **files}
        )
        init(project)


def test_it_copies_the_package_and_declares_a_relative_path(project):
    output = init(project)
    assert (project / "packages.yml").read_text() == f"packages:\n  - local: {COPY}\n"
    assert (project / COPY / "dbt_project.yml").read_bytes() == (REPOSITORY / "dbt_project.yml").read_bytes()
    assert f"packages.yml: create it, with `local: {COPY}`" in output
    assert not any(str(project).encode() in content for content in contents(project).values())


def test_repeating_it_changes_nothing_even_after_git_converted_line_endings(project):
    init(project)
    for path, content in contents(project).items():
        path.write_bytes(content.replace(b"\n", b"\r\n"))
    before = contents(project)
    assert "Nothing to change" in init(project)
    assert contents(project) == before


def test_a_dry_run_reports_and_writes_nothing(project):
    answer = json.loads(init(project, "--dry-run", "--format", "json"))
    assert [change.split(":")[0] for change in answer["changes"]] == [COPY, "packages.yml"]
    assert list(contents(project)) == [project / "dbt_project.yml"]


@pytest.mark.parametrize(
    ("files", "edited"),
    [
        ({"dependencies.yml": "packages: []\n"}, "dependencies.yml"),
        ({"dependencies.yml": "projects: []\n"}, "dependencies.yml"),
        ({"dependencies.yml": "packages: []\n", "packages.yml": "# moved\n"}, "dependencies.yml"),
        ({"dependencies.yml": "projects: []\n", "packages.yml": ""}, "packages.yml"),
    ],
)
def test_it_edits_the_file_that_dbt_reads(project, files, edited):
    for name, text in files.items():
        (project / name).write_text(text)
    init(project)
    assert [file.name for file in project.glob("*.yml") if COPY in file.read_text()] == [edited]


@pytest.mark.parametrize(
    "entry",
    [
        "git: https://example.com/acme/dbt-provenance.git",
        "private: acme/dbt_provenance",
        "{tarball: 'https://example.com/p.tgz', name: provenance}",
        f"local: {REPOSITORY}",
        "git: https://example.com/acme/fork.git",
    ],
)
def test_a_package_declared_another_way_is_left_alone(project, entry):
    (project / "packages.yml").write_text(f"packages:\n  - {entry}\n")
    (project / "package-lock.yml").write_text(
        "packages:\n  - git: https://example.com/acme/fork.git\n    name: provenance\n"
    )
    before = contents(project)
    assert "left alone" in init(project)
    assert contents(project) == before


def test_an_upgrade_replaces_our_files_and_keeps_the_users(project):
    init_with_release(project, "0.0.1", {"macros/retired.sql": b"old"})
    (project / COPY / "NOTES.md").write_text("mine")
    assert f"replace version 0.0.1 of the dbt package with {__version__}" in init(project)
    assert not (project / COPY / "macros/retired.sql").exists()
    assert (project / COPY / "NOTES.md").read_text() == "mine"
    assert "Nothing to change" in init(project)


def test_going_back_a_version_needs_force(project):
    init_with_release(project, "99.0.0", {})
    assert "newer than this install" in init(project, code=2)
    assert "replace version 99.0.0" in init(project, "--force")


@pytest.mark.parametrize("receipt", ["<<<<<<< HEAD", '{"version": "next", "files": {}}'])
def test_a_damaged_receipt_is_named(project, receipt):
    init(project)
    (project / COPY / package_copy.RECEIPT).write_text(receipt)
    assert f"{package_copy.RECEIPT} is damaged" in init(project, code=2)


def test_an_edited_copy_is_overwritten_only_with_force(project):
    init(project)
    edited = project / COPY / "dbt_project.yml"
    edited.write_text("name: provenance # mine")
    assert "did not write: dbt_project.yml" in init(project, code=2)
    assert "mine" in edited.read_text()
    init(project, "--force")
    assert "mine" not in edited.read_text()


def test_a_clone_without_the_copy_gets_it_back_where_it_is_declared(project):
    init(project, "--into", "vendor/provenance")
    before = contents(project)
    shutil.rmtree(project / "vendor")
    init(project)
    assert contents(project) == before


def test_it_warns_when_git_ignores_the_copy(project):
    subprocess.run(["git", "init", "-q", project], check=True)
    assert "git ignores" not in init(project)
    (project / ".gitignore").write_text("*_packages/\n")
    assert f"git ignores {COPY}" in init(project)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"packages.yml": "packages: [\n"}, "not valid YAML"),
        ({"packages.yml": "packages: []", "dependencies.yml": "packages: []"}, "Keep one list"),
        ({"dbt_project.yml": "name: provenance"}, "itself named"),
        ({"dbt_project.yml": "clean-targets: [target, local_packages]"}, "`clean-targets`"),
        ({"dbt_project.yml": "packages-install-path: local_packages"}, "`packages-install-path`"),
        ({"local_packages": "a file"}, "cannot be written"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(project, files, cause):
    for name, text in files.items():
        (project / name).write_text(text)
    before = contents(project)
    assert cause in init(project, code=2)
    assert contents(project) == before


@pytest.mark.parametrize("packages", [None, "# ours\npackages:\n  - package: a/b  # why\n    version: 1\n"])
def test_removing_leaves_the_project_as_it_was(project, packages):
    if packages:
        (project / "packages.yml").write_text(packages)
    before = contents(project), sorted(project.iterdir())
    init(project)
    assert "delete the copy" in init(project, "--remove", "--dry-run")
    assert (project / COPY).is_dir()
    init(project, "--remove")
    assert (contents(project), sorted(project.iterdir())) == before
    assert "Nothing to change" in init(project, "--remove")


@pytest.mark.parametrize("folder", ["models", "analyses", "seeds", "snapshots", "tests", "macros", "checks"])
def test_every_folder_that_dbt_parses_is_kept_working(project, folder):
    if folder == "checks":
        (project / "dbt_project.yml").write_text("name: shop\nanalysis-paths: [checks]\n")
    assert "which dbt parses" in init(project, "--into", f"{folder}/provenance", code=2)

    init(project)
    (project / folder).mkdir()
    (project / folder / "audit.sql").write_text("select * from {{ source('provenance', 'runs') }}")
    assert f"would fail without it: {folder}/audit.sql" in init(project, "--remove", code=2)


def test_removing_is_refused_while_a_model_needs_the_package_or_the_copy_holds_work(project):
    init(project)
    model = project / "models/stamped.sql"
    model.parent.mkdir()
    model.write_text("{{ provenance.with_audit_columns('final') }}")
    assert "would fail without it: models/stamped.sql" in init(project, "--remove", code=2)
    model.unlink()
    (project / COPY / "macros/hooks.sql").write_text("mine")
    before = contents(project)
    assert "did not write: macros/hooks.sql" in init(project, "--remove", code=2)
    assert contents(project) == before
