"""A composite transport with `continue_on_success: false`."""

from collections.abc import Sequence

from dbt_provenance.exchange.delivery.sender import Outcome, Sender
from dbt_provenance.graph.messages import Message


class FailoverSender(Sender):
    """Offers each message to one sender after another, until one of them delivers it."""

    def __init__(self, senders: Sequence[Sender]) -> None:
        self.concurrency = min(sender.concurrency for sender in senders)
        self._senders = senders

    def close(self) -> None:
        for sender in self._senders:
            sender.close()

    def send_one(self, message: Message) -> Outcome:
        failures = []
        for sender in self._senders:
            [outcome] = sender.send([message])
            if outcome.verdict == "delivered":
                return outcome
            failures.append(outcome)
        # It is refused only if none of them might still take it.
        return next((outcome for outcome in failures if outcome.verdict != "refused"), failures[0])
