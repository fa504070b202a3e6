"""Where messages wait until a receiver confirms them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from dbt_provenance.graph.messages import Message, Receipt
from dbt_provenance.iterables import batched


class Queue(Protocol):
    """The messages for one destination. `store.outbox.OutboxQueue` keeps them in the warehouse."""

    def waiting(self, batch_size: int) -> Iterator[list[Message]]:
        """What has no receipt, oldest first. Each batch is read when it is asked for."""

    def settle(self, receipts: Sequence[Receipt]) -> None: ...

    def tidy(self) -> int:
        """Called when sending stops. Gives the number of messages that still wait."""


class MemoryQueue:
    """For a file, which needs no outbox, and for a run that cannot write to the warehouse."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self.messages = {message.id: message for message in messages}

    def waiting(self, batch_size: int) -> Iterator[list[Message]]:
        remaining = (message for message in list(self.messages.values()) if message.id in self.messages)
        return batched(remaining, batch_size)

    def settle(self, receipts: Sequence[Receipt]) -> None:
        for receipt in receipts:
            self.messages.pop(receipt.message_id, None)

    def tidy(self) -> int:
        return len(self.messages)
