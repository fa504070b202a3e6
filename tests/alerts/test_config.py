from datetime import timedelta

import pytest

from dbt_provenance.exchange.alerts.config import read_alerts

CHANNELS = {name: {"type": "webhook", "url": "${URL}"} for name in ("team", "money", "pager")}


@pytest.mark.parametrize(
    ("settings", "policy", "owners", "expected"),
    [
        ({}, [], [], ["team", "money", "pager"]),
        ({"owners": {"cfo": "money"}, "escalate_to": "pager"}, [], ["nobody"], ["team"]),
        ({"default": "team"}, ["#pager"], [], ["pager"]),
        ({"default": "team"}, ["unknown"], ["money"], ["team", "money"]),
        ({"default": "team", "owners": {"cfo": "money"}}, [], ["CFO"], ["team", "money"]),
        ({"default": []}, [], [], []),
        ({"default": "team"}, ["webhook"], ["team"], ["team", "money", "pager"]),
    ],
)
def test_routing(settings, policy, owners, expected):
    assert read_alerts({"channels": CHANNELS, **settings}).route(policy, owners) == expected


@pytest.mark.parametrize(
    ("mistake", "problem"),
    [
        ({"defualt": "team"}, "Did you mean 'default'?"),
        ({"default": "teem"}, "names no channel 'teem'. Did you mean 'team'?"),
        ({"owners": ["a"]}, "owners must be a mapping"),
        ({"escalate_after_minutes": "soon"}, "must be a number"),
        ({"escalate_after_minutes": "inf"}, "must be a number"),
        ({"channels": {**CHANNELS, "chat": "s3cret"}}, "channels.chat needs a `type`"),
        ({"channels": {**CHANNELS, "jira": {"url": "s3cret"}}}, "needs `project` and `token`"),
    ],
)
def test_a_mistake_is_named_and_silences_nothing_else(mistake, problem):
    alerts = read_alerts({"channels": CHANNELS, **mistake})
    [found] = alerts.problems
    assert problem in found
    assert "s3cret" not in found
    assert alerts.route([], []) == list(CHANNELS)
    assert alerts.escalate_after == timedelta(minutes=30)
