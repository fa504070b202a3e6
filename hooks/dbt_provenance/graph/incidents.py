"""A period in which one dataset breaches its policies."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal

Notice = Literal["opened", "escalated", "acknowledged", "closed"]
"""What an alert says of an incident."""


@dataclass(frozen=True, slots=True)
class Incident:
    """A row of `lineage.incidents`."""

    incident_id: str
    dataset_fqn: str
    status: str
    """`open`, `acknowledged`, `escalated` or `closed`."""
    opened_at: datetime
    reason: str | None = None
    action: str | None = None
    node_id: str | None = None
    column_name: str | None = None
    alert_channel: str | None = None
    breaches: list[Mapping[str, Any]] = field(default_factory=list)
    opened_run_id: str | None = None
    last_run_id: str | None = None
    breach_count: int = 1
    acknowledged_at: datetime | None = None
    acknowledged_by: str | None = None
    escalated_at: datetime | None = None
    closed_at: datetime | None = None
    resolution: str | None = None

    @property
    def channels(self) -> list[str]:
        """The `alert_channel` of each policy that is breached."""
        written = [self.alert_channel, *(breach.get("alert_channel") for breach in self.breaches)]
        names = (name for one in written if one for name in (one if isinstance(one, list) else [one]))
        return list(dict.fromkeys(map(str, names)))

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.incident_id, "node": self.node_id, **asdict(self)}
