"""What a transport must do, and the answers that it may give."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from dbt_provenance.graph.messages import Message

Verdict = Literal["delivered", "refused", "too_large", "failed", "unavailable"]
"""`failed` may be this message's fault, so others go on. `unavailable` holds for all of them."""


class Outcome(NamedTuple):
    verdict: Verdict
    reason: str | None = None
    retry_after: float = 0.0


DELIVERED = Outcome("delivered")


class Sender:
    """A transport overrides `send_one`, or `send` if it takes batches."""

    concurrency = 1
    """How many threads may call `send` at once."""
    batch_size = 1

    def send(self, messages: Sequence[Message]) -> list[Outcome]:
        """Try each message once. Answer `delivered` only for what the receiver has confirmed."""
        return [self.send_one(message) for message in messages]

    def send_one(self, message: Message) -> Outcome:
        raise NotImplementedError

    def close(self) -> None:
        """Let go of any connections. A `send` may still be under way."""
