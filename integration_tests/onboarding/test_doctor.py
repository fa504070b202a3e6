import uuid


def diagnosis(project, code):
    return {
        one["check"]: one
        for one in project.provenance("doctor", "--format", "json", code=code).json["checks"]
    }


def test_it_guides_a_project_from_nothing_to_healthy(make_bare_project):
    project = make_bare_project("duckdb")
    assert "dbt-provenance init && dbt deps" in diagnosis(project, 1)["macros"]["message"]
    assert not project.warehouse.path.exists()

    project.provenance("init")
    project.dbt("deps")
    project.dbt("run")
    healthy = diagnosis(project, 0)
    assert {healthy[check]["status"] for check in ("macros", "settings", "store", "last run")} == {"pass"}

    config = project.folder / "dbt_packages/provenance/dbt_project.yml"
    config.write_text(config.read_text().replace('version: "', 'version: "9', 1))
    project.settings(mesure="rows")
    project.write({"openlineage.yml": "transport: [not: a mapping"})
    sick = diagnosis(project, 1)
    assert "The dbt package is version 9" in sick["macros"]["message"]
    assert "Did you mean 'measure'?" in sick["settings"]["message"]
    assert sick["openlineage"]["status"] == "fail"


def test_it_finds_packages_in_a_folder_that_a_variable_names(make_project):
    project = make_project("duckdb")
    (project.folder / "dbt_packages").rename(project.folder / "vendored")
    project.configure(**{"packages-install-path": "{{ env_var('PACKAGES', 'vendored') }}"})
    assert diagnosis(project, None)["macros"]["status"] == "pass"


def test_it_names_a_missing_grant_and_a_refused_connection(postgres_project):
    project = postgres_project
    role = project.env["PROVENANCE_PG_USER"] = f"reader_{uuid.uuid4().hex[:8]}"
    assert f'role "{role}" does not exist' in diagnosis(project, 1)["connection"]["message"]
    project.warehouse.query(f"create role {role} login")
    project.warehouse.query(diagnosis(project, 1)["store"]["message"].partition("Ask for: ")[2])
    assert diagnosis(project, 0)["store"]["status"] == "warn"
