"""Lineage that a user declares in YAML."""

import pytest

from dbt_provenance.exchange.ingest.intake import Intake
from dbt_provenance.exchange.ingest.sources import Options, Sources
from tests.ingest.bench import HOME, Taken


def test_a_bad_declaration_has_its_line_and_field():
    text = """datasets:
      - {name: budget, namespace: sheets}
      - {name: public.a, from: budget, columns: [id, {name: total, from: Amount}]}
      - {name: public.b, form: budget}
      - {name: public.c, from: budgte}
      - {name: public.a}
    """
    taken = Taken(text, "yaml")
    assert taken.edges == {"sheets/budget > a", "sheets/budget.Amount > a.total"}
    assert taken.refusals == [
        "line 4: form is not a known key. Did you mean 'from'?",
        "line 5: from[0] names budgte, which neither this file nor dbt knows. Did you mean 'budget'?",
        "line 6: name is declared twice",
    ]
    assert taken.column("reports", "is_whole") == [False]


@pytest.mark.parametrize("text", ["datasets: [", "- a", "models: []", "\x00"])
def test_a_file_that_is_no_declaration_changes_nothing(text):
    taken = Taken(text, "yaml")
    assert (taken.tally.refused, taken.rows) == (1, {})


def described(text):
    taken = Taken(text, "yaml")
    assert taken.refusals == []
    return taken.column("report_descriptions", "content")


@pytest.mark.parametrize(
    "tags", ["pii, gdpr", "pii,gdpr,", "pii; gdpr", "['pii, gdpr']", "[pii, ' gdpr', '']"]
)
def test_tags_may_be_listed_without_brackets(tags):
    [description] = described(f"datasets:\n- name: a.b\n  columns:\n  - name: mail\n    tags: {tags}")
    assert description.columns[0].tags == ("pii", "gdpr")


def test_a_key_without_a_value_says_nothing_and_text_stays_text():
    [description] = described("""datasets:
      - name: a.b
        description:
        namespace:
        from:
        owners: ann, bob
        columns: [{name: 007, type: , masked: , description: 2026-03-04}, no, 1.10]
    """)
    assert [column.name for column in description.columns] == ["007", "no", "1.10"]
    assert (description.columns[0].description, description.owners) == ("2026-03-04", ("ann", "bob"))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("datasets:\n- name: café.a".encode("cp1252"), "line 2: the text is not UTF-8"),
        (
            "datasets:\n- name: a.b\n  tags: pii\n  tags: gdpr",
            "line 4: not valid YAML: a key is written twice",
        ),
    ],
)
def test_a_file_that_would_be_misread_is_refused(content, said):
    taken = Taken(content, "yaml")
    assert (taken.refusals[0][: len(said)], taken.rows) == (said, {})


def test_a_file_does_not_replace_another_of_its_name(tmp_path):
    taken = Taken("")
    intake = Intake(HOME, taken)
    sources = Sources(intake, Options())
    for team in ("sales", "finance"):
        (tmp_path / team).mkdir()
        (tmp_path / team / "lineage.yml").write_text(f"datasets: [{{name: public.{team}}}]")
        sources.take_file(tmp_path / team / "lineage.yml")
    intake.flush()
    assert taken.column("report_datasets", "dataset_fqn") == ["db.public.sales"]
    [refusal] = map(str, intake.tally.refusals)
    assert "finance" in refusal and "would replace what" in refusal
