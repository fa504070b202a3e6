"""The `alerts` setting, and which channels hear of an incident."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from dbt_provenance.words import did_you_mean

_PLACE = "vars.provenance.alerts"


@dataclass(frozen=True)
class Channel:
    """`options` are as written: `${NAME}` is looked up only when an alert is sent."""

    name: str
    type: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Alerts:
    channels: Mapping[str, Channel] = field(default_factory=dict)
    default: Sequence[str] | None = None
    owners: Mapping[str, Sequence[str]] = field(default_factory=dict)
    escalate_to: Sequence[str] = ()
    escalate_after: timedelta = timedelta(minutes=30)
    problems: Sequence[str] = ()
    """What was ignored, and why. One mistake must not silence the other channels."""

    def named(self, name: str) -> list[str]:
        """The channels that a policy means by a name: `#data` is `data`, and `slack` is each of that type."""
        wanted = name.lstrip("#").casefold()
        same_name = [one for one in self.channels if one.lstrip("#").casefold() == wanted]
        return same_name or [one.name for one in self.channels.values() if one.type == wanted]

    def route(self, policy_channels: Iterable[str], owners: Iterable[str]) -> list[str]:
        """The policy's channels, or else the default ones, and those of each owner."""
        asked = [channel for name in policy_channels for channel in self.named(name)]
        owned = [channel for owner in owners for channel in self._of_owner(owner)]
        if asked or self.default is not None:
            return list(dict.fromkeys([*(asked or self.default or ()), *owned]))
        reserved = {*self.escalate_to, *(name for names in self.owners.values() for name in names)}
        unreserved = [one for one in self.channels if one not in reserved]
        return list(dict.fromkeys(owned or unreserved or self.channels))

    def _of_owner(self, owner: str) -> Sequence[str]:
        return self.owners.get(owner.casefold()) or [
            one for one in self.channels if one.casefold() == owner.casefold()
        ]


def read_alerts(written: Mapping[str, Any] | None) -> Alerts:
    if not written:
        return Alerts()
    # Here, so that a project without alerts does not wait for pydantic.
    from dbt_provenance.exchange.alerts.models import AlertSettings
    from dbt_provenance.validation import valid_part

    settings, problems = valid_part(AlertSettings, written, _PLACE)
    channels = {
        name: Channel(name, one.type, one.model_dump(exclude_none=True))
        for name, one in settings.channels.items()
    }

    def known(names: Sequence[str], key: str) -> list[str]:
        for name in names:
            if name not in channels:
                hint = did_you_mean(name, channels, cutoff=0)
                problems.append(f"{_PLACE}.{key} names no channel '{name}'. {hint}".strip())
        return [name for name in names if name in channels]

    return Alerts(
        channels,
        # An empty list silences the default. A list of mistakes does not.
        default=(known(settings.default, "default") or None) if settings.default else settings.default,
        owners={name.casefold(): known(names, f"owners.{name}") for name, names in settings.owners.items()},
        escalate_to=known(settings.escalate_to, "escalate_to"),
        escalate_after=timedelta(minutes=settings.escalate_after_minutes),
        problems=problems,
    )
