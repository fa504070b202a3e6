from datetime import datetime, timezone

import pytest

from dbt_provenance.graph.incidents import Incident
from dbt_provenance.web.edition import WITHHELD, Edition
from dbt_provenance.web.revision import Revision
from dbt_provenance.web.viewer import Viewer
from tests.graph.builders import GraphBuilder

NOW = datetime.now(timezone.utc)


@pytest.mark.parametrize(
    ("reason", "breach", "is_withheld"),
    [
        ("too few rows", {"message": "too few rows"}, False),
        ("nulls in\nmessage", {}, True),
        ("too many nulls", {"column": "message"}, True),
    ],
)
def test_an_incident_is_withheld_only_if_it_names_a_hidden_column(reason, breach, is_withheld):
    graph = GraphBuilder().source("raw", "id", "message", docs={"message": {"tags": ("pii",)}}).build()
    stored = [Incident("a", "db.s.raw", "open", NOW, reason, breaches=[breach])]
    revision = Revision("shop", Edition(graph), {"first": NOW}, ask=lambda question: stored)

    [incident] = Viewer(revision, restricted=True).incidents()
    assert incident.reason == (WITHHELD if is_withheld else reason)
