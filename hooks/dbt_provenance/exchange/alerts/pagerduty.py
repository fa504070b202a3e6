"""One PagerDuty alert for each incident, through the Events API v2."""

from typing import Any

from dbt_provenance.exchange.alerts.alert import Alert
from dbt_provenance.exchange.alerts.service import Service, UndeliveredError, misconfigured
from dbt_provenance.words import one_line

_ACTIONS = {"opened": "trigger", "escalated": "trigger", "acknowledged": "acknowledge", "closed": "resolve"}
_LONGEST_SUMMARY = 1024
_LONGEST_LINE = 3000
_ACCEPTED = 202


class PagerDuty(Service):
    """The incident's id is the `dedup_key`, so an event that is sent twice pages nobody twice."""

    def deliver(self, alert: Alert) -> None:
        key = str(self.option("routing_key")).strip()
        self._secrets.append(key)
        action = _ACTIONS[alert["event"]]
        event: dict[str, Any] = {
            "routing_key": key,
            "event_action": action,
            "dedup_key": f"dbt-provenance/{alert['incident']['id']}",
        }
        if action == "trigger":
            event |= {"client": "dbt-provenance", "payload": self._payload(alert)}
        try:
            response = self.request("POST", self.url(), json=event)
        except UndeliveredError as error:
            # A wrong key is a 400 too, but no fault of the alert's.
            if error.outcome.verdict == "refused" and "routing" in str(error).lower():
                raise misconfigured(str(error)) from None
            raise
        if response.status_code != _ACCEPTED:
            raise misconfigured(
                f"the answer was HTTP {response.status_code}, so the url may not be PagerDuty's"
            )

    def _payload(self, alert: Alert) -> dict[str, Any]:
        incident = alert["incident"]
        is_severe = incident["action"] == "block" or alert["event"] == "escalated"
        return {
            "summary": one_line(f"{alert['title']}. {alert['lines'][0]}", _LONGEST_SUMMARY),
            "source": one_line(incident["dataset_fqn"], _LONGEST_SUMMARY),
            "severity": self.option("severity", "error" if is_severe else "warning"),
            "timestamp": incident["opened_at"],
            "group": alert["environment"],
            "custom_details": {"details": [one_line(line, _LONGEST_LINE) for line in alert["lines"]]},
        }
