"""Channels as destinations of the outbox."""

from collections.abc import Collection

from dbt_provenance.exchange.alerts.config import Channel
from dbt_provenance.exchange.delivery.routes import Destination


def outbox_name(channel_name: str) -> str:
    return f"alerts:{channel_name}"


def destinations_of(channels: Collection[Channel]) -> list[Destination]:
    if not channels:
        return []
    # These import `requests`, which a run with nothing to send should not pay for.
    from dbt_provenance.exchange.alerts.jira import Jira
    from dbt_provenance.exchange.alerts.pagerduty import PagerDuty
    from dbt_provenance.exchange.alerts.slack import Slack
    from dbt_provenance.exchange.alerts.webhook import Webhook

    services: dict[str, type[Slack | Jira | PagerDuty | Webhook]] = {
        "slack": Slack,
        "jira": Jira,
        "pagerduty": PagerDuty,
        "webhook": Webhook,
    }
    return [Destination(outbox_name(one.name), services[one.type](one)) for one in channels]
