from datetime import datetime, timezone

import pytest

from dbt_provenance.analysis.history import History
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.incidents import Incident
from dbt_provenance.store.node_history import Restore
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


def test_the_reason_for_a_restore_is_withheld_only_if_it_names_a_hidden_column():
    graph = GraphBuilder().source("raw", "id", "email", docs={"email": {"tags": ("pii",)}}).build()
    place = Place(next(iter(graph.nodes)))
    restores = [Restore("run", NOW, "ann", reason) for reason in ("email was blank", "a bad load", None)]
    answers = iter([place, History(place, [], [], {}, False, restores)])
    revision = Revision("shop", Edition(graph), {"first": NOW}, ask=lambda question: next(answers))

    history = Viewer(revision, restricted=True).history("raw")
    assert [one.reason for one in history.restores] == [WITHHELD, "a bad load", None]
