"""Findings of data that did not arrive: a source that stopped loading, a table that was not rebuilt."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise

from dbt_provenance.analysis.why import words
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding, Role
from dbt_provenance.analysis.why.series import Window
from dbt_provenance.graph.figures import Profile
from dbt_provenance.graph.graph import Place
from dbt_provenance.words import count

_FEWEST_ROWS_A_LOAD = 5
_MISSED_BY_ALL = 3
_USUALLY = 0.8


class Loads:
    """A run in which no source had new data says little: someone may just have run dbt again."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def findings(self, node_id: str) -> Iterator[Finding]:
        if not self._facts.is_origin(node_id):
            found = self._left_behind(node_id)
        else:
            found = self._gone_back(node_id) or self._stopped(node_id)
        if found and found.window.seen > self._facts.past.since:
            yield found

    @cached_property
    def _gains(self) -> dict[str, dict[int, bool]]:
        """For each source in the project, whether it had new data at each reading."""
        facts = self._facts
        origins = (one for one in facts.past.readings if one in facts.graph.nodes and facts.is_origin(one))
        return {node_id: self._gains_of(node_id) for node_id in origins}

    @cached_property
    def _loading_turns(self) -> set[int]:
        return {turn for gains in self._gains.values() for turn, gained in gains.items() if gained}

    def _gains_of(self, node_id: str) -> dict[int, bool]:
        counts = self._facts.counts(node_id)
        gains, most = {}, 0
        for before, turn in pairwise(counts):
            most = max(most, counts[before])
            if counts[turn] == counts[before] or counts[turn] > most:
                gains[turn] = counts[turn] > most
        for _, times in _time_columns(self._facts, node_id):
            gains.update({b.turn: True for a, b in pairwise(times) if (b.high or 0) > (a.high or 0)})
        shifts = self._facts.rows(node_id)
        ordinary = (turn for turn in sorted(gains) if not gains[turn] or not shifts.is_upset(turn))
        return {turn: gains[turn] for turn in ordinary}

    def _stopped(self, node_id: str) -> Finding | None:
        facts, gains = self._facts, self._gains.get(node_id, {})
        loads = [turn for turn, gained in gains.items() if gained]
        last = loads[-1] if loads else facts.now
        idle = [turn for turn in facts.counts(node_id) if turn > last]
        if not idle or not is_unchanged(facts, node_id, Window(last, facts.now)):
            return None
        missed = [turn for turn in idle if turn in self._loading_turns]
        earlier = [gained for turn, gained in gains.items() if turn <= last and turn in self._loading_turns]
        longest_pause = max((len(list(run)) for gained, run in groupby(earlier) if not gained), default=0)
        counts = facts.counts(node_id)
        per_load = (counts.get(last, 0) - next(iter(counts.values()))) / len(loads)
        is_regular = per_load >= _FEWEST_ROWS_A_LOAD or len(loads) > 3 or (not per_load and len(loads) > 1)
        if is_regular and len(missed) > 2 * longest_pause and (len(loads) > 1 or len(missed) <= 3):
            others = f"{count(len(missed), 'run')} in which other sources did load"
            return self._stale(node_id, last, missed[0], f"nothing new in {others}", per_load, 0.5)
        if len(loads) >= _MISSED_BY_ALL and self._is_overdue(loads, idle) and len(idle) > 2 * longest_pause:
            return self._stale(
                node_id, last, idle[0], f"nothing new in {count(len(idle), 'run')}", per_load, 0
            )
        return None

    def _is_overdue(self, loads: list[int], idle: list[int]) -> bool:
        runs = self._facts.past.runs
        longest = max(runs[b].started_at - runs[a].started_at for a, b in pairwise(loads))
        waited = runs[idle[-1]].started_at - runs[loads[-1]].started_at
        return waited > (2 if len(idle) >= _MISSED_BY_ALL - 1 else 30) * longest or len(idle) >= len(loads)

    def _stale(
        self, node_id: str, last: int, first: int, since: str, per_load: float, size: float
    ) -> Finding:
        facts = self._facts
        habit = (
            f", where it used to gain about {count(round(per_load), 'row')} a run" if per_load >= 1 else ""
        )
        said = (
            f"{facts.graph.label(Place(node_id))} stopped loading after the run "
            f"{words.when(facts.past, last)}: {since}{habit}{_newest(facts, node_id)}"
        )
        return Finding(Place(node_id), "stale", "origin", Window(last, facts.now), first, said, size)

    def _gone_back(self, node_id: str) -> Finding | None:
        """The newest rows are gone, as when an old copy was loaded. A large loss is told as one of volume."""
        facts = self._facts
        columns = [(name, times) for name, times in _time_columns(facts, node_id) if len(times) > 1]
        for column, times in columns if not facts.rows(node_id).shifts else ():
            peak = max(reversed(times), key=lambda one: one.high or 0)
            later = [one for one in times if one.turn > peak.turn]
            earlier = [one.high or 0 for one in times if one.turn <= peak.turn]
            if later and later[0].rows < peak.rows and earlier == sorted(earlier):
                said = (
                    f"the newest {column} in {facts.graph.label(Place(node_id))} went back from "
                    f"{words.moment(peak.high or 0)} to {words.moment(later[0].high or 0)} "
                    f"{words.when(facts.past, later[0].turn)}"
                )
                window = Window(peak.turn, later[0].turn)
                return Finding(Place(node_id), "stale", "origin", window, window.seen, said, 0.3)
        return None

    def _left_behind(self, node_id: str) -> Finding | None:
        """A table that used to be built whenever its inputs changed, and no longer is."""
        facts, latest = self._facts, self._facts.latest(node_id)
        if facts.is_live(node_id) or not latest or latest.status != "success" or latest.turn == facts.now:
            return None
        driver = facts.driver(node_id)
        counts = facts.counts(driver) if driver else {}
        changes = [turn for before, turn in pairwise(counts) if counts[turn] != counts[before]]
        built = {build.turn for build in facts.builds(node_id)}
        earlier = [turn in built for turn in changes if turn <= latest.turn]
        missed = [turn for turn in changes if turn > latest.turn]
        ends = facts.counts_around(driver or "", Window(latest.turn, facts.now))
        if not missed or not ends or ends[0] == ends[1] or sum(earlier) < _USUALLY * len(earlier):
            return None
        change = f", though {facts.graph.label(Place(driver or ''))} {words.went(*ends)} rows"
        return not_rebuilt(facts, node_id, missed[0], "origin", change)


def not_rebuilt(facts: Facts, node_id: str, turn: int, role: Role, though: str = "") -> Finding:
    last = facts.builds(node_id)[-1].turn
    said = (
        f"{facts.graph.label(Place(node_id))} has not been built since the run {words.when(facts.past, last)}"
    )
    return Finding(Place(node_id), "stale", role, Window(last, facts.now), turn, said + though, 0.3)


def standing_still(facts: Facts, node_id: str, window: Window, turn: int, though: str) -> Finding:
    rows = count(next(reversed(facts.counts(node_id).values())), "row")
    said = (
        f"{facts.graph.label(Place(node_id))} got no new rows {words.when(facts.past, turn)} (still {rows})"
    )
    return Finding(Place(node_id), "stale", "hint", Window(window.good, facts.now), turn, said + though, 0.3)


def is_unchanged(facts: Facts, node_id: str, window: Window) -> bool:
    counts = facts.counts_around(node_id, window)
    ends = (facts.around(Place(node_id, column), window) for column in facts.past.profiles.get(node_id, ()))
    return bool(counts and counts[0] == counts[1]) and all(a[1:6] == b[1:6] for a, b in filter(None, ends))


def _time_columns(facts: Facts, node_id: str) -> Iterator[tuple[str, list[Profile]]]:
    for column, profiles in facts.past.profiles.get(node_id, {}).items():
        if times := [one for one in profiles if one.is_time and one.high is not None]:
            yield column, times


def _newest(facts: Facts, node_id: str) -> str:
    advancing = [
        (name, times[-1].high)
        for name, times in _time_columns(facts, node_id)
        if times[0].high != times[-1].high
    ]
    return "".join(
        f", and its newest {name} is still {words.moment(high or 0)}" for name, high in advancing[:1]
    )
