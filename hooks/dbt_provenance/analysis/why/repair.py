"""The dbt commands that rebuild what a cause has reached, once its origin is mended."""

import shlex
from collections.abc import Sequence

from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.project import BUILT_KINDS
from dbt_provenance.graph.walks import walk_down, walk_up

_HARMLESS = ("stale", "gone")
"""Faults that leave no bad rows behind."""


def repair(facts: Facts, suspects: Sequence[Suspect], reached: set[str]) -> str | None:
    """A full refresh loses any history that only a table holds, so it spares those with no bad rows."""
    graph, suspect = facts.graph, suspects[0]
    origin = graph.nodes[suspect.finding.place.node]
    if origin.kind not in (*BUILT_KINDS, "source") or origin.project:
        return None
    starts = list(dict.fromkeys(one.finding.ephemeral or one.finding.place.node for one in suspects))
    below = {*starts, *walk_down(graph, map(Place, starts)).by_node}
    incrementals = {one for one in below if graph.nodes[one].materialization == "incremental"}
    holders = incrementals & _spoilt(facts, suspects, reached)
    prefix = "source:" if origin.kind == "source" else ""
    build = ["dbt", "build", "--select", *(f"{prefix}{graph.nodes[one].name}+" for one in starts)]
    if not holders:
        return shlex.join(build)
    spared = incrementals - holders
    commands = [[*build, "--full-refresh"]]
    commands[0] += ["--exclude", *sorted(graph.nodes[one].name for one in spared)] if spared else []
    if suspect.stops or suspect.finding.kind == "stale":
        # Those that are spared have rows to catch up on, before or after the others.
        above, later = (walk(graph, map(Place, holders)).by_node for walk in (walk_up, walk_down))
        earlier = spared.intersection(above).difference(later)
        first = [*build, "--exclude", *sorted(f"{graph.nodes[one].name}+" for one in holders)]
        commands = [*[first] * bool(earlier), *commands, *[build] * bool(spared - earlier)]
    return " && ".join(map(shlex.join, commands))


def _spoilt(facts: Facts, suspects: Sequence[Suspect], reached: set[str]) -> set[str]:
    suspect, finding = suspects[0], suspects[0].finding
    spoilt = {one.place.node for each in suspects for one in each.effects if one.signal not in _HARMLESS}
    # Of what is not upstream of the question, only the lineage is known.
    beside = reached.difference(facts.scope.nodes) if not suspect.stops else set()
    if finding.faults[0].signal != "gone" and any(one.signal not in _HARMLESS for one in finding.faults):
        return spoilt | beside
    # Rows that came late are missing for good from what was joined to them.
    return spoilt | {one for one in beside if finding.kind == "stale" and len(facts.graph.parents(one)) > 1}
