"""Findings in what failed or did not happen: builds, tests, freshness checks and policies."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile, groupby, pairwise, takewhile
from statistics import median

from dbt_provenance import words
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.why.answer import Kind
from dbt_provenance.analysis.why.edits import edit_between
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import Finding, Role, Signal, any_fault_at, faults_at
from dbt_provenance.graph.consumers import mentions
from dbt_provenance.graph.figures import Result
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.project import BUILT_KINDS
from dbt_provenance.graph.runs import REPORTED_CHECK
from dbt_provenance.iterables import reachable
from dbt_provenance.tracing.project.incremental import LATER_RUNS
from dbt_provenance.tracing.project.jinja.holes import VARIES

_LONGEST_ERROR = 200
_LEAST_LOAD = 10
_LEAST_RELOADS = 4
_EXPECTATIONS = {
    "expect_column_values_to_not_be_null": "not_null",
    "expect_column_values_to_be_unique": "unique",
    "expect_compound_columns_to_be_unique": "unique_combination_of_columns",
    "expect_table_row_count_to_be_between": "row_count",
    "expect_table_row_count_to_equal": "row_count",
}
"""Great Expectations' names, which dbt-expectations has too."""
_MEANINGS: dict[str, tuple[Kind, tuple[Signal, ...]]] = {
    **dict.fromkeys(("unique", "duplicate_rate"), ("duplicates", ("repeats", "copies"))),
    "unique_combination_of_columns": ("duplicates", ("copies",)),
    **dict.fromkeys(("not_null", "null_rate"), ("nulls", ("nulls",))),
    **dict.fromkeys(("row_count", "row_count_change"), ("volume", ("fewer", "more"))),
    **dict.fromkeys(("freshness", "recency"), ("stale", ("stale",))),
}


def build_failure(facts: Facts, node_id: str) -> Iterator[Finding]:
    attempts = [one for one in facts.past.readings.get(node_id, ()) if one.status != "skipped"]
    failed = list(takewhile(lambda one: one.status != "success", reversed(attempts)))
    if not failed:
        return
    latest, first = failed[0], failed[-1]
    good = attempts[-len(failed) - 1] if len(attempts) > len(failed) else None
    turns = good.turn if good else -1, max(first.turn, min(facts.past.since + 1, latest.turn))
    for parent_id in facts.graph.parents(node_id):
        relation, seen = facts.graph.nodes[parent_id].relation, facts.latest(parent_id)
        is_gone = seen and seen.rows is None and facts.counts(parent_id) and facts.is_origin(parent_id)
        if is_gone and relation and mentions(latest.error, relation.name):
            place, said = Place(parent_id), f"{facts.label(parent_id)} could not be found"
            yield Finding(place, "schema_change", "origin", *turns, said, faults_at(place, "gone"))
    label, since, diff = facts.label(node_id), "", None
    if good and good.transformation_id != latest.transformation_id and latest.status == "error":
        edit = edit_between(facts, node_id, good, latest)
        what = "it" if edit.parts == [label] else words.listed(edit.parts)
        user = f" that {label} uses" if edit.is_indirect else ""
        since, diff = f" since {what}{user} {edit.verb}", edit.diff
    outcome = "was blocked by a policy" if latest.status == "blocked" else f"fails to build{since}"
    said, place = f"{label} {outcome}{_gist(latest.error)}", Place(node_id)
    yield Finding(
        place,
        "build_failure",
        "symptom",
        *turns,
        said,
        faults_at(place, "stale"),
        stops_builds=True,
        diff=diff,
    )


def check_failures(facts: Facts, node_id: str) -> Iterator[Finding]:
    """A check that has warned alike since the record began explains no change, so it is only a hint."""
    by_check = defaultdict(list)
    for result in facts.past.results.get(node_id, ()):
        if result.check.status in ("pass", "warn", "fail"):
            by_check[result.check.check_id].append(result)
    for results in by_check.values():
        failed = list(takewhile(lambda one: one.check.status != "pass", reversed(results)))[::-1]
        if not failed or not _still_holds(facts, node_id, failed[-1]):
            continue
        # One that was warning is news again when it fails, or finds far more rows.
        worse = [
            b
            for a, b in pairwise(failed)
            if (b.check.failures or 0) > 3 * (a.check.failures or 0) + 3
            or (a.check.status, b.check.status) == ("warn", "fail")
        ]
        first = (worse or failed[:1])[-1]
        good = max((one.turn for one in results if one.turn < first.turn), default=-1)
        has_past = good >= 0 or any(one.turn < first.turn for one in facts.builds(node_id))
        is_old = first.check.status == "warn" and len(results) > 1 and not has_past
        yield _failed_check(facts, node_id, failed[-1], good, first.turn, is_old)


def left_behind(facts: Facts, node_id: str) -> Iterator[Finding]:
    """A table that used to be built when its inputs changed, and has now missed more changes than ever."""
    latest = facts.latest(node_id)
    if facts.is_live(node_id) or not latest or latest.status != "success" or node_id in facts.past.unknown:
        return
    built = {one.turn for one in facts.builds(node_id)}
    for input_id in facts.inputs(node_id) if latest.turn < facts.now else ():
        counts = facts.counts(input_id)
        moves = [
            turn for before, turn in pairwise(counts) if counts[turn] != counts[before] and turn > min(built)
        ]
        missed = [turn for turn in moves if turn > latest.turn]
        waits = groupby(turn in built for turn in moves if turn <= latest.turn)
        if len(missed) > 2 * max((len(list(turns)) for is_built, turns in waits if not is_built), default=0):
            was, place = facts.at(input_id, latest.turn), Place(node_id)
            said = (
                f"{facts.label(node_id)} has not been built since {facts.when(latest.turn)}, though "
                f"{facts.label(input_id)} {words.went((was and was.rows) or 0, counts[missed[-1]])} rows"
            )
            yield Finding(place, "stale", "origin", latest.turn, missed[0], said, faults_at(place, "stale"))
            return


def stopped_loading(facts: Facts, node_id: str) -> Iterator[Finding]:
    """A source that changed in each run in which others grew, and now does not. That needs no calendar."""
    if not facts.is_origin(node_id):
        return
    measured, place = facts.measured(node_id), Place(node_id)
    loads = Loads(list(measured.values()))
    gains = {turn: loads.growth(n) or 0 for n, turn in enumerate(measured) if n}
    is_growing = loads.appends and any(gain >= _LEAST_LOAD for gain in gains.values())
    changed = [
        turn
        for n, turn in enumerate(measured)
        if n and (gains[turn] if is_growing else not loads.is_rerun(n))
    ]
    if len(changed) < 2:
        return
    earlier = [turn for turn in gains if turn <= changed[-1] and turn in facts.loading_turns]
    # A run that follows sooner than any load did may have come to repair another source.
    due = measured[changed[-1]].at + min(measured[b].at - measured[a].at for a, b in pairwise(changed)) / 2
    missed = [turn for turn in gains if measured[turn].at >= due and turn in facts.loading_turns]
    if not missed or len(earlier) < 2:
        return
    if min(gains[turn] for turn in earlier) >= _LEAST_LOAD:
        what = f"got no new rows (usually {words.figure(round(median(gains[turn] for turn in earlier)))})"
    elif len(earlier) >= _LEAST_RELOADS and set(earlier) <= set(changed) and not loads.appends:
        what = "was not replaced"
    else:
        return
    said = f"{facts.label(node_id)} {what} in {words.count(len(missed), 'run')} in which others grew"
    yield Finding(place, "stale", "symptom", changed[-1], missed[0], said, faults_at(place, "stale"), 1)


def ahead_of_the_clock(facts: Facts, node_id: str) -> Iterator[Finding]:
    """One time in the future keeps every later row out of an incremental model that goes by the newest."""
    for column in facts.scope.columns.get(node_id, ()) if facts.is_origin(node_id) else ():
        times = {turn: sketch_in(one, column) for turn, one in facts.measured(node_id).items()}
        ages = {turn: one.age for turn, one in times.items() if one and one.kind == "time" and one.values}
        ahead, place = list(dropwhile(ages.get, ages)), Place(node_id, column)
        if 1 < len(ahead) < len(ages) and not any(map(ages.get, ahead)) and _is_a_watermark(facts, place):
            good = max(turn for turn in ages if turn < ahead[0])
            said = f"{facts.graph.label(place)} has a time in the future, which holds up an incremental model"
            yield Finding(place, "value_shift", "origin", good, ahead[0], said, faults_at(place, "values"))


def _is_a_watermark(facts: Facts, time: Place) -> bool:
    def made_of(place: Place) -> list[Place]:
        return [one.child for one in facts.scope.steps.get(place, ()) if one.child.column]

    steps = (step for place in reachable([time], made_of) for step in facts.scope.steps.get(place, ()))
    for reader in {one.child.node for one in steps if one.subtype == "FILTER"}:
        # A query's result is on record only as a value that varies.
        later = [one.sql.lower() for one in facts.graph.steps_of(reader) if one.phase == LATER_RUNS]
        is_incremental = facts.graph.nodes[reader].materialization == "incremental"
        if is_incremental and (not later or any("max(" in one or VARIES in one for one in later)):
            return True
    return False


def unknown_builds(facts: Facts, node_id: str) -> Iterator[Finding]:
    """What a run that did not finish may have built is unknown, and may be where a change began."""
    place, built = Place(node_id), [one.turn for one in facts.builds(node_id) if one.status == "success"]
    columns = (Place(node_id, column) for column in facts.scope.columns.get(node_id, ()))
    faults = any_fault_at(place, *columns) if facts.past.unfinished else ()
    for run in facts.past.unfinished if facts.graph.nodes[node_id].kind in BUILT_KINDS else ():
        if run.may_have_built(node_id) and (turn := facts.turns.get(run.id)) is not None:
            good = max((one for one in built if one < turn), default=-1)
            until = next((one for one in built if one >= turn), None)
            said = f"the build of {facts.label(node_id)} is unknown: {run.doubt}"
            yield Finding(place, "unknown_build", "hint", good, turn, said, faults, size=1, until=until)


def _still_holds(facts: Facts, node_id: str, result: Result) -> bool:
    """Not if the check has since been removed, or what it judged has been replaced."""
    check = result.check
    if result.turn == facts.now:
        return True
    if check.kind == "test":
        return check.check_id in facts.graph.nodes or check.check_id.startswith(REPORTED_CHECK)
    if check.kind == "policy":
        return not any(one.status == "success" and one.turn > result.turn for one in facts.builds(node_id))
    then, now = facts.at(node_id, result.turn), facts.at(node_id, facts.now)
    return "freshness" in facts.graph.nodes[node_id].details and (
        not then or not now or then.rows == now.rows
    )


def _failed_check(facts: Facts, node_id: str, result: Result, good: int, turn: int, is_old: bool) -> Finding:
    check, test = result.check, facts.graph.nodes.get(result.check.check_id)
    place = facts.column(node_id, check.column and check.column.strip('"`'))
    name = test.details.get("test", "") if test and check.kind == "test" else check.name.split(" ")[0]
    kind, signals = _MEANINGS.get(
        "freshness" if check.kind == "freshness" else _EXPECTATIONS.get(name, name),
        ("test_failure", ("values",) if place.column else ("fewer", "more")),
    )
    target = facts.latest(facts.target.node)
    is_skipped = target is not None and target.turn == result.turn and target.status != "success"
    label = facts.graph.label(place)
    if check.kind == "freshness":
        said = f"{label} is older than its freshness check allows"
    elif check.kind == "policy":
        said = f"{label} breaches its policy{_gist(check.message or check.name)}"
    else:
        rows = f" on {words.count(check.failures, 'row')}" if check.failures else ""
        said = f"the test {check.name} of {label} {'warns' if check.status == 'warn' else 'fails'}{rows}"
    stops = check.status == "fail" and (is_skipped or check.kind == "policy")
    role: Role = "hint" if is_old else "symptom"
    return Finding(
        place, kind, role, good, turn, said, faults_at(place, *signals), check=check, stops_builds=stops
    )


def _gist(message: str | None) -> str:
    """dbt's first line only names the node, and the lines after the cause quote the SQL."""
    lines = [line.strip() for line in (message or "").splitlines() if line.strip()]
    causes = [line for line in lines if " Error in " not in line] or lines
    return f" ({causes[0][:_LONGEST_ERROR].rstrip('.')})" if causes else ""
