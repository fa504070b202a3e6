"""Sends what waits in the outbox, outside a dbt run."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

from dbt_provenance.exchange.delivery.dispatch import Dispatch
from dbt_provenance.exchange.delivery.drain import DeliveryReport, Limits
from dbt_provenance.exchange.delivery.routes import Destination
from dbt_provenance.exchange.delivery.sender import Outcome, Sender
from dbt_provenance.graph.messages import Message
from dbt_provenance.store.outbox import Held, Outbox


@dataclass(frozen=True)
class Flushed:
    reports: list[DeliveryReport]
    """One for each destination that is configured."""
    held: list[Held]
    """What is still in the outbox, whether or not its destination is configured."""

    @property
    def delivered(self) -> int:
        return sum(report.delivered for report in self.reports)

    def count(self, status: str) -> int:
        return sum(held.messages for held in self.held if held.status == status)

    def explained(self) -> list[Held]:
        """`held`, with the reason for waiting as well as that for a refusal."""
        problems = {report.destination: report.problem for report in self.reports}
        unknown = "no destination of this name is configured"
        return [
            one._replace(reason=one.reason or problems.get(one.destination, unknown)) for one in self.held
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "delivered": self.delivered,
            "waiting": self.count("waiting"),
            "refused": self.count("refused"),
            "destinations": [asdict(report) for report in self.reports],
            "outbox": [held._asdict() for held in self.explained()],
        }


class _FailureAsRefusal(Sender):
    """Takes a failure that may be the message's fault for a refusal."""

    def __init__(self, sender: Sender) -> None:
        self.concurrency = sender.concurrency
        self.batch_size = sender.batch_size
        self._sender = sender

    def send(self, messages: Sequence[Message]) -> list[Outcome]:
        outcomes = self._sender.send(messages)
        return [one._replace(verdict="refused") if one.verdict == "failed" else one for one in outcomes]

    def close(self) -> None:
        self._sender.close()


def flush(
    outbox: Outbox,
    destinations: Sequence[Destination],
    batch_size: int,
    patience: float,
    *,
    retry_refused: bool = False,
    set_aside_failing: bool = False,
) -> Flushed:
    """Go on for as long as receivers keep confirming. One that is silent for `patience` seconds is left."""
    if retry_refused:
        for destination in destinations:
            outbox.to(destination.name).requeue_refused(batch_size)
    if set_aside_failing:
        destinations = [one._replace(sender=_FailureAsRefusal(one.sender)) for one in destinations]
    with closing(Dispatch(destinations, batch_size)) as dispatch:
        reports = dispatch.flush(outbox, Limits(patience))
    return Flushed(reports, outbox.contents())
