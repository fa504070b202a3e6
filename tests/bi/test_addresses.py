import pytest

from dbt_provenance.exchange.bi.intake import BiIntake
from dbt_provenance.exchange.ingest.intake import Intake
from tests.bi.shop import HOME


def refusals_of(url):
    intake = Intake(HOME, None)
    BiIntake(intake).take_url(url)
    return list(map(str, intake.tally.refusals))


@pytest.mark.parametrize(
    "password", ["hunter2", "hunter2#x", "hunter2?x", "hunter2@x", "hunter2[x", "hunter2/x"]
)
def test_a_password_in_a_url_is_refused_and_not_shown(password):
    [refusal] = refusals_of(f"http://ann:{password}@/?tab=1")
    assert "it holds a user or a password" in refusal
    assert "hunter2" not in refusal


def test_a_url_that_cannot_be_parsed_is_refused():
    assert refusals_of("http://[") == ["http://[: the request failed with InvalidURL"]
