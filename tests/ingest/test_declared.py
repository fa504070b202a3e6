"""Lineage that a user declares in YAML."""

import pytest

from tests.ingest.bench import Taken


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
        "line 4: form is not a known key",
        "line 5: from[0] names budgte, which neither this file nor dbt knows. Did you mean 'budget'?",
        "line 6: name is declared twice",
    ]
    assert taken.column("reports", "is_whole") == [False]


@pytest.mark.parametrize("text", ["datasets: [", "- a", "models: []", "\x00"])
def test_a_file_that_is_no_declaration_changes_nothing(text):
    taken = Taken(text, "yaml")
    assert (taken.tally.refused, taken.rows) == (1, {})
