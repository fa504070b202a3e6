import duckdb

from integration_tests.openlineage.shop import FILES


def test_export_as_of_an_earlier_moment(duckdb_project):
    project = duckdb_project
    project.write(FILES)
    project.dbt("build")
    first = project.last_run_id
    project.write({"models/best.sql": "select total from {{ ref('revenue') }}"})
    project.dbt("run", "--select", "best")
    project.provenance("export", "--format", "parquet", "--output", "then", "--as-of", first)
    project.provenance("export", "--format", "parquet", "--output", "now")

    def of_best(folder, file, column):
        table = duckdb.read_parquet(str(project.folder / folder / f"{file}.parquet"))
        return table.filter("node = 'model.shop.best'").select(column).fetchall()

    assert of_best("then", "columns", "name") + of_best("then", "nodes", "run_id") == [
        ("customer",),
        (first,),
    ]
    assert of_best("now", "columns", "name") + of_best("now", "nodes", "run_id") == [
        ("total",),
        (project.last_run_id,),
    ]
    assert "--output" in project.provenance("export", "--format", "parquet", code=2).stderr
