"""Who asked the server what, and who exported the graph."""

import uuid
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone

from dbt_provenance.store.warehouse import Row


@dataclass(frozen=True, slots=True)
class Access:
    """A row of `lineage.access_log`."""

    actor: str | None
    """A token's name, or the user of this machine. None if a request was refused before anyone was known."""
    action: str
    """A request's method and path, or a command."""
    parameters: str = ""
    role: str | None = None
    client: str | None = None
    status: int | None = None
    occurred_at: datetime = field(default_factory=lambda: datetime.now(timezone.utc))
    access_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def to_row(self, environment: str) -> Row:
        return {**asdict(self), "environment": environment}
