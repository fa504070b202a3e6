import json
from datetime import datetime, timezone

import pytest

from dbt_provenance.exchange.alerts.alert import make_alert, to_message
from dbt_provenance.exchange.alerts.config import read_alerts
from dbt_provenance.exchange.alerts.destinations import destinations_of
from dbt_provenance.graph.incidents import Incident
from integration_tests.harness.alert_services import (
    JIRA_TOKEN,
    JIRA_USER,
    PAGERDUTY_PATH,
    ROUTING_KEY,
    SLACK_PATH,
    AlertServices,
)
from tests.graph.builders import GraphBuilder

MARKUP = '<!channel> <https://example.com|click> *bold* & "quoted" {noformat} [~admin]\nnext line'


@pytest.fixture
def services():
    with AlertServices() as server:
        yield server


def sender(**channel):
    [destination] = destinations_of(read_alerts({"channels": {"one": channel}}).channels.values())
    return destination.sender


def slack(services):
    return sender(type="slack", url=services.url + SLACK_PATH)


def jira(services, **options):
    return sender(**{"type": "jira", "url": services.url, "project": "DATA", "token": JIRA_TOKEN, **options})


def pagerduty(services, **options):
    url = services.url + PAGERDUTY_PATH
    return sender(**{"type": "pagerduty", "url": url, "routing_key": ROUTING_KEY, **options})


def send(to, notice="opened", name="orders", reason="null_rate > 0.05"):
    graph = (
        GraphBuilder().source("raw", "id").add("orders", {"id": "raw.id"}, **{"owners": ("finance",)}).build()
    )
    incident = Incident("abc123", name, "open", datetime.now(timezone.utc), reason, node_id=name)
    [outcome] = to.send([to_message(make_alert(graph, incident, notice, "shop.db.analytics", None))])
    return outcome


def test_slack_gets_only_plain_text(services):
    assert send(slack(services), name=MARKUP, reason=MARKUP).verdict == "delivered"
    [message] = services.slack
    texts = [block.get("text") or block["elements"][0] for block in message["blocks"]]
    assert {text["type"] for text in texts} == {"plain_text"}
    assert message["mrkdwn"] is False
    assert "<" not in json.dumps(message)
    assert "&lt;!channel&gt;" in message["text"]


def test_long_text_is_cut_to_each_services_limits(services):
    for to in (slack(services), jira(services, user=JIRA_USER), pagerduty(services)):
        assert send(to, name="&" * 5000, reason="<" * 50_000).verdict == "delivered"
    assert services.slack[0]["blocks"][0]["text"]["text"].endswith("&amp;…")


@pytest.mark.parametrize(
    ("trouble", "verdict"),
    [
        ((400, "invalid_payload"), "refused"),
        ((403, "action_prohibited"), "unavailable"),
        ((404, f"no_service {SLACK_PATH}"), "unavailable"),
        ((410, "channel_is_archived"), "unavailable"),
        ((500, "rollup_error"), "unavailable"),
        ((302, "moved", {"Location": "/sign-in"}), "unavailable"),
    ],
)
def test_an_error_is_reported_without_the_address(services, trouble, verdict):
    services.trouble = trouble
    outcome = send(slack(services))
    assert outcome.verdict == verdict
    assert outcome.reason.startswith(f"HTTP {trouble[0]} {trouble[1].split()[0]}")
    assert "s3cret" not in outcome.reason


def test_a_rate_limit_says_how_long_to_wait(services):
    services.trouble = (429, "rate_limited", {"Retry-After": 7})
    assert send(slack(services)).retry_after == 7


@pytest.mark.parametrize("options", [{"user": JIRA_USER}, {}], ids=["cloud", "data center"])
def test_one_jira_issue_follows_an_incident(services, options):
    for notice in ("opened", "escalated", "closed"):
        assert send(jira(services, **options), notice, name=MARKUP).verdict == "delivered"
    [issue] = services.issues
    assert issue["status"] == "Done"
    assert len(issue["comments"]) == 2
    if options:
        assert issue["description"]["content"][0]["content"][0]["text"].startswith(MARKUP)
    else:
        assert issue["description"].count("{noformat}") == 2


def test_a_lost_answer_makes_no_second_issue(services):
    services.lose_answers = True
    to = jira(services, user=JIRA_USER, fields={"labels": ["data"], "priority": {"name": "High"}})
    assert [send(to).verdict, send(to).verdict] == ["unavailable", "delivered"]
    [issue] = services.issues
    assert (issue["labels"][0], issue["priority"]) == ("data", {"name": "High"})


@pytest.mark.parametrize("options", [{"user": JIRA_USER}, {}], ids=["cloud", "data center"])
def test_a_lost_answer_makes_no_second_comment(services, options):
    to = jira(services, **options)
    send(to)
    services.lose_answers = True
    assert [send(to, "closed").verdict, send(to, "closed").verdict] == ["unavailable", "delivered"]
    [issue] = services.issues
    assert (len(issue["comments"]), issue["status"]) == (1, "Done")


@pytest.mark.parametrize("labels", ["${TEAM}", ["${TEAM}"]])
def test_jira_labels_may_be_one_or_a_list_and_hold_variables(services, monkeypatch, labels):
    monkeypatch.setenv("TEAM", "data")
    send(jira(services, fields={"labels": labels}))
    assert services.issues[0]["labels"] == ["data", "dbt-provenance", "incident-abc123"]


@pytest.mark.parametrize("notice", ["escalated", "closed"])
@pytest.mark.parametrize("options", [{"user": JIRA_USER}, {}], ids=["cloud", "data center"])
@pytest.mark.parametrize("says_so", [True, False])
def test_with_an_expired_token_an_alert_waits_for_a_new_one(services, options, notice, says_so):
    services.login_headers = services.login_headers if says_so else {}
    send(jira(services, **options))
    outcome = send(jira(services, token="0ld-t0ken", **options), notice)
    assert outcome.verdict == "unavailable"
    assert "may have expired" in outcome.reason
    assert send(jira(services, **options), notice).verdict == "delivered"
    [issue] = services.issues
    assert len(issue["comments"]) == 1


def test_one_pagerduty_alert_follows_an_incident(services):
    for notice in ("opened", "escalated", "acknowledged", "closed"):
        assert send(pagerduty(services), notice).verdict == "delivered"
    [events] = services.pages.values()
    assert [one["event_action"] for one in events] == ["trigger", "trigger", "acknowledge", "resolve"]
    assert [one["payload"]["severity"] for one in events[:2]] == ["warning", "error"]
    assert events[0]["payload"]["summary"] == "Data incident: orders. orders: null_rate > 0.05."
    send(pagerduty(services, severity="critical"))
    assert events[-1]["payload"]["severity"] == "critical"


def test_a_page_waits_while_the_key_or_the_address_is_wrong(services):
    outcome = send(pagerduty(services, routing_key="s3cret-but-wrong"))
    assert (outcome.verdict, "routing key" in outcome.reason) == ("unavailable", True)
    assert "s3cret" not in outcome.reason
    assert send(pagerduty(services, url=f"{services.url}/other")).verdict == "unavailable"


def test_jira_says_what_is_wrong(services):
    refusal = send(jira(services, project="NONE"))
    assert refusal.verdict == "refused"
    assert "valid value for project" in refusal.reason


def test_a_secret_is_read_when_the_alert_is_sent(services, monkeypatch):
    to = sender(type="webhook", url=f"{services.url}/hook", headers={"Authorization": "Bearer ${HOOK_KEY}"})
    assert send(to).reason == "the variable HOOK_KEY is not set"
    monkeypatch.setenv("HOOK_KEY", "s3cret")
    assert send(to, reason=MARKUP).verdict == "delivered"
    [(_, headers, body)] = services.hooks
    assert (headers["Authorization"], headers["Idempotency-Key"]) == ("Bearer s3cret", "abc123:opened")
    assert (body["incident"]["reason"], body["owners"]) == (MARKUP, ["finance"])


def test_netrc_does_not_replace_a_channels_token(services, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ann password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert send(jira(services)).verdict == "delivered"
    send(sender(type="webhook", url=f"{services.url}/hook", headers={"authorization": "Bearer s3cret"}))
    [(_, headers, _)] = services.hooks
    assert {name.lower(): value for name, value in headers.items()}["authorization"] == "Bearer s3cret"
