"""Who asked the server what, and who exported the graph."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone

from dbt_provenance.errors import WarehouseError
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


def log_export(append: Callable[[dict[str, list[Row]]], None], environment: str, export: Access) -> None:
    """A role that may only read can still export, with a warning."""
    try:
        append({"access_log": [export.to_row(environment)]})
    except WarehouseError as error:
        logging.getLogger("dbt_provenance").warning("Warning: this export could not be logged: %s", error)
