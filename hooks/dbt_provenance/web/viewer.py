"""The questions that both the page and the API put to the store, answered for one kind of caller."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from dbt_provenance.analysis.health import Health, read_health
from dbt_provenance.analysis.history import History, HistoryChange, read_history
from dbt_provenance.analysis.why import Cause, Explanation, why, why_at
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.incidents import Incident
from dbt_provenance.graph.runs import Run
from dbt_provenance.store.incidents import read_incidents
from dbt_provenance.store.moments import parse_time, resolve_moment
from dbt_provenance.store.node_history import resolve_with_former
from dbt_provenance.store.run_reader import read_scheduled_runs
from dbt_provenance.web.edition import WITHHELD, Edition
from dbt_provenance.web.revision import Revision

_MOST_RUNS = 1000
_KINDS_THAT_QUOTE_SQL = ("code_change", "build_failure")


@dataclass(frozen=True)
class Viewer:
    """A `restricted` viewer sees no SQL, no database error and no tagged column."""

    revision: Revision
    restricted: bool = False

    def edition(self, version: str | None = None) -> Edition:
        return self.revision.edition(version, restricted=self.restricted)

    def moment(self, as_of: str | None) -> datetime | None:
        if as_of is None:
            return None
        return parse_time(as_of.strip()) or self.revision.ask(lambda store: resolve_moment(store, as_of))

    def edition_at(self, moment: datetime | None) -> Edition:
        return self.edition(self._version_at(moment))

    def sensitive(self, text: str | None) -> str | None:
        """Text that may quote SQL or a value, such as a database's error, as this viewer may see it."""
        return WITHHELD if text and self.restricted else text

    def runs(self) -> list[Run]:
        """The latest, newest first. The invocations of one scheduled run are one run."""

        def read() -> list[Run]:
            return self.revision.ask(lambda store: read_scheduled_runs(store, _MOST_RUNS))[::-1]

        return self.revision.results.get("runs", read) if self.revision.has_store else []

    def health(self, moment: datetime | None = None) -> dict[str, Health]:
        if not self.revision.has_store or not (version := self.revision.version_at(moment)):
            return {}
        edition = self.edition(version)
        # A dataset is no sounder because the test that it failed is hidden.
        graph = self.revision.edition(version).graph

        def screened(node_id: str, one: Health) -> Health:
            column = None if edition.hides(node_id, one.column) else one.column
            return replace(one, reason=edition.screened(one.reason), column=column)

        def read() -> dict[str, Health]:
            found = self.revision.ask(lambda store: read_health(store, graph, moment))
            return {key: screened(key, one) for key, one in found.items() if key in edition.graph.nodes}

        return self.revision.results.get(("health", moment, self.restricted), read)

    def incidents(self, closed_too: bool = False) -> list[Incident]:
        """Newest first."""
        if not self.revision.has_store:
            return []
        found = self.revision.ask(lambda store: read_incidents(store, closed_too))
        return [self._screened_incident(incident) for incident in reversed(found)]

    def history(self, name: str, moment: datetime | None = None) -> History:
        edition = self.edition_at(moment)
        place = self.revision.ask(lambda store: resolve_with_former(store, edition.graph, name))
        history = self.revision.ask(lambda store: read_history(store, place, moment))
        if not self.restricted:
            return history
        builds = [replace(build, error=self.sensitive(build.error)) for build in history.builds]
        changes = [_screened(edition, one) for one in history.changes]
        restores = [one._replace(reason=edition.screened(one.reason)) for one in history.restores]
        return replace(history, builds=builds, changes=changes, restores=restores)

    def why(self, name: str, since: str | None = None) -> Explanation:
        if self.restricted:
            return self.why_at(self.edition().names.place(name), since)
        graph = self.edition().graph
        return self.revision.ask(lambda store: why(store, graph, name, since))

    def why_at(self, place: Place, since: str | None = None, as_of: datetime | None = None) -> Explanation:
        """A fault may pass through a hidden column, so it is sought in the whole graph."""
        version = self._version_at(as_of)
        edition, graph = self.edition(version), self.revision.edition(version).graph
        found = self.revision.ask(lambda store: why_at(store, graph, place, since, as_of=as_of))
        if not self.restricted:
            return found
        causes = tuple(_screened_cause(edition, cause) for cause in found.causes)
        is_open = [one.evidence for one in causes] == [one.evidence for one in found.causes]
        summary = edition.screened(found.summary) if is_open else WITHHELD
        notes = tuple(note for note in found.notes if not edition.mentions_hidden(note))
        return replace(found, summary=summary or "", causes=causes, notes=notes)

    def _version_at(self, moment: datetime | None) -> str:
        version = self.revision.version_at(moment)
        if version is None:
            raise ProvenanceError(f"Nothing had been recorded by {moment:%Y-%m-%d %H:%M:%S} UTC.")
        return version

    def _screened_incident(self, incident: Incident) -> Incident:
        edition = self.edition()
        said = [incident.reason, incident.column_name, incident.resolution]
        said += (str(value) for breach in incident.breaches for value in breach.values())
        if not any(map(edition.mentions_hidden, filter(None, said))):
            return incident
        return replace(incident, reason=WITHHELD, column_name=None, breaches=[], resolution=None)


def _screened(edition: Edition, change: HistoryChange) -> HistoryChange:
    def shown(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(text for text in texts if not edition.mentions_hidden(text))

    if change.kind in ("sql", "derivation"):
        return HistoryChange(change.run_id, change.at, change.kind, WITHHELD)
    diff = "\n".join(shown(change.diff.splitlines()))
    lists = {key: shown(getattr(change, key)) for key in ("added", "removed", "retyped")}
    return HistoryChange(change.run_id, change.at, change.kind, diff or WITHHELD, **lists)


def _screened_cause(edition: Edition, cause: Cause) -> Cause:
    is_hidden = edition.hides(cause.node, cause.column)
    is_open = not (
        is_hidden or cause.kind in _KINDS_THAT_QUOTE_SQL or edition.mentions_hidden(cause.evidence)
    )
    column = None if is_hidden else cause.column
    return replace(cause, column=column, evidence=cause.evidence if is_open else WITHHELD, diff=None)
