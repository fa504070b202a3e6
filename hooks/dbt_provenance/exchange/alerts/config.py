"""The `alerts` setting, and which channels hear of an incident."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from dbt_provenance.words import did_you_mean

_PLACE = "vars.provenance.alerts"
_KEYS = ("channels", "default", "owners", "escalate_to", "escalate_after_minutes")
_REQUIRED = {"slack": ("url",), "jira": ("url", "project", "token"), "webhook": ("url",)}
_OPTIONAL = {"slack": (), "jira": ("user", "issue_type", "fields"), "webhook": ("headers",)}
_MAPPINGS = ("headers", "fields")
_ESCALATE_AFTER = timedelta(minutes=30)
_MOST_MINUTES = 10_000_000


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
    escalate_after: timedelta = _ESCALATE_AFTER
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
        return (
            list(dict.fromkeys(owned))
            or [one for one in self.channels if one not in reserved]
            or [*self.channels]
        )

    def _of_owner(self, owner: str) -> Sequence[str]:
        return self.owners.get(owner.casefold()) or [
            one for one in self.channels if one.casefold() == owner.casefold()
        ]


def read_alerts(written: Mapping[str, Any] | None) -> Alerts:
    if not written:
        return Alerts()
    reader = _Reader()
    reader.check_keys(written, _KEYS, _PLACE)
    for name, options in reader.mapping(written, "channels").items():
        reader.add_channel(str(name), options)
    owners = reader.mapping(written, "owners")
    return Alerts(
        reader.channels,
        default=reader.default(written.get("default")),
        owners={
            str(owner).casefold(): reader.names(names, f"owners.{owner}") for owner, names in owners.items()
        },
        escalate_to=reader.names(written.get("escalate_to") or [], "escalate_to"),
        escalate_after=reader.duration(written.get("escalate_after_minutes")),
        problems=reader.problems,
    )


class _Reader:
    """Its messages quote keys and channel names, never values, which may be secret."""

    def __init__(self) -> None:
        self.channels: dict[str, Channel] = {}
        self.problems: list[str] = []

    def check_keys(self, written: Mapping[str, Any], known: Sequence[str], place: str) -> None:
        for key in written:
            if key not in known:
                self.problems.append(f"{place} has no key '{key}'. {did_you_mean(key, known, cutoff=0)}")

    def mapping(self, written: Mapping[str, Any], key: str, place: str = _PLACE) -> Mapping[str, Any]:
        found = written.get(key) or {}
        if isinstance(found, Mapping):
            return found
        self.problems.append(f"{place}.{key} must be a mapping. It is ignored.")
        return {}

    def add_channel(self, name: str, written: object) -> None:
        place = f"{_PLACE}.channels.{name}"
        options = written if isinstance(written, Mapping) else {}
        kind = str(options.get("type", name)).lower()
        if kind not in _REQUIRED:
            self.problems.append(f"{place} needs a `type`: slack, jira or webhook. It is ignored.")
            return
        self.check_keys(options, ("type", *_REQUIRED[kind], *_OPTIONAL[kind]), place)
        if missing := [key for key in _REQUIRED[kind] if key not in options]:
            self.problems.append(f"{place} needs `{'` and `'.join(missing)}`. It is ignored.")
            return
        mappings = {key: self.mapping(options, key, place) for key in _MAPPINGS}
        self.channels[name] = Channel(name, kind, {**options, **mappings})

    def names(self, written: object, key: str) -> list[str]:
        names = [str(name) for name in (written if isinstance(written, list) else [written])]
        for name in names:
            if name not in self.channels:
                hint = did_you_mean(name, self.channels, cutoff=0)
                self.problems.append(f"{_PLACE}.{key} names no channel '{name}'. {hint}".strip())
        return [name for name in names if name in self.channels]

    def default(self, written: object) -> list[str] | None:
        """An empty list silences the default. A list of mistakes does not."""
        if written == []:
            return []
        return None if written is None else self.names(written, "default") or None

    def duration(self, minutes: Any) -> timedelta:
        if minutes is None:
            return _ESCALATE_AFTER
        with suppress(TypeError, ValueError):
            if 0 <= float(minutes) <= _MOST_MINUTES:
                return timedelta(minutes=float(minutes))
        self.problems.append(
            f"{_PLACE}.escalate_after_minutes must be a number, zero or more. It is ignored."
        )
        return _ESCALATE_AFTER
