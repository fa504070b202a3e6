"""Alerts as JSON to any address."""

from dbt_provenance.exchange.alerts.alert import Alert
from dbt_provenance.exchange.alerts.service import Service


class Webhook(Service):
    def deliver(self, alert: Alert) -> None:
        headers = {str(name): str(value) for name, value in self.option("headers").items()}
        self.request("POST", self.url(), json=alert, headers={"Idempotency-Key": alert["id"], **headers})
