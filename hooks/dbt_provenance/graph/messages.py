"""What waits in the outbox, and what became of it."""

from typing import Literal, NamedTuple


class Message(NamedTuple):
    """One thing to deliver. Messages of one `job` arrive in order."""

    id: str
    job: str
    key: str
    """What a partitioned receiver, such as Kafka, groups it by."""
    body: str


class Receipt(NamedTuple):
    """The last word on a message. `reason` says why it was refused, or what it was delivered without."""

    message_id: str
    status: Literal["delivered", "refused", "requeued"]
    reason: str | None = None
