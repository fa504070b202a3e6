"""Findings in what failed: builds, tests, freshness checks and policies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from dbt_provenance import words
from dbt_provenance.analysis.why.answer import Kind
from dbt_provenance.analysis.why.edits import edit_between
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.series import Window
from dbt_provenance.graph.consumers import mentions
from dbt_provenance.graph.figures import Reading, Result
from dbt_provenance.graph.graph import Place, spelling
from dbt_provenance.graph.runs import Check

_LONGEST_ERROR = 200
_KINDS: dict[str, Kind] = {
    "unique": "duplicates",
    "unique_combination_of_columns": "duplicates",
    "duplicate_rate": "duplicates",
    "not_null": "nulls",
    "null_rate": "nulls",
    "row_count": "volume",
    "row_count_change": "volume",
    "freshness": "stale",
    "recency": "stale",
}


def build_failure(facts: Facts, node_id: str) -> Iterator[Finding]:
    attempts = [one for one in facts.past.readings.get(node_id, ()) if one.status != "skipped"]
    failed = list(takewhile(lambda one: one.status != "success", reversed(attempts)))
    if not failed or failed[0].turn <= facts.past.since:
        return
    latest, first = failed[0], failed[-1]
    good = attempts[-len(failed) - 1] if len(attempts) > len(failed) else None
    window = Window(good.turn if good else -1, latest.turn)
    yield from _missing_sources(facts, node_id, latest, window)
    label, since, diff = facts.graph.label(Place(node_id)), "", None
    if good and good.transformation_id != latest.transformation_id and latest.status == "error":
        edit = edit_between(facts, node_id, good, latest)
        what = "it" if edit.parts == [label] else words.listed(edit.parts)
        user = f" that {label} uses" if edit.is_indirect else ""
        since, diff = f" since {what}{user} {edit.verb}", edit.diff
    outcome = "was blocked by a policy" if latest.status == "blocked" else f"fails to build{since}"
    said = f"{label} {outcome}{_gist(latest.error)}"
    yield Finding(
        Place(node_id), "build_failure", "symptom", window, first.turn, said, stops_builds=True, diff=diff
    )


def check_failures(facts: Facts, node_id: str) -> Iterator[Finding]:
    by_check = defaultdict(list)
    for result in facts.past.results.get(node_id, ()):
        if result.check.status in ("pass", "warn", "fail"):
            by_check[result.check.check_id].append(result)
    for results in by_check.values():
        failed = list(takewhile(lambda one: one.check.status != "pass", reversed(results)))
        if failed and _is_news(facts, failed, has_passed=len(failed) < len(results)):
            good = results[-len(failed) - 1].turn if len(failed) < len(results) else -1
            yield _failed_check(facts, node_id, failed[0], Window(good, failed[-1].turn))


def _is_news(facts: Facts, failed: Sequence[Result], has_passed: bool) -> bool:
    """A check that has always warned, or that has since been deleted, explains no change."""
    latest = failed[0].check
    if latest.kind == "test" and latest.check_id not in facts.graph.nodes and failed[0].turn < facts.now:
        return False
    builds = facts.builds(latest.node_id or "")
    if (
        latest.kind == "policy"
        and builds
        and builds[-1].status == "success"
        and builds[-1].turn > failed[0].turn
    ):
        return False
    return failed[-1].turn > facts.past.since and (has_passed or latest.status == "fail")


def _failed_check(facts: Facts, node_id: str, result: Result, window: Window) -> Finding:
    check, test = result.check, facts.graph.nodes.get(result.check.check_id)
    column = check.column and (
        spelling(check.column.strip('"`'), facts.graph.columns(node_id)) or check.column
    )
    place = Place(node_id, column)
    name = test.details.get("test", "") if test and check.kind == "test" else check.name.split(" ")[0]
    kind = _KINDS.get(name, "test_failure")
    target = facts.latest(facts.scope.target.node)
    is_skipped = target is not None and target.turn == result.turn and target.status != "success"
    stops = check.status == "fail" and (is_skipped or check.kind == "policy")
    said = _check_words(facts, place, check)
    others = [parent for parent in (test.parents if test else ()) if parent != node_id]
    return Finding(
        place,
        kind,
        "symptom",
        Window(window.good, facts.now) if kind == "stale" else window,
        window.seen,
        said,
        0.5,
        (Place(node_id), place) if kind in ("duplicates", "stale", "volume") else (),
        stops,
        joined=others[0] if others else None,
        is_check=True,
        in_new_rows=kind in ("nulls", "test_failure") and bool(facts.growth(window)),
    )


def _check_words(facts: Facts, place: Place, check: Check) -> str:
    label = facts.graph.label(place)
    if check.kind == "freshness":
        return f"{label} is older than its freshness check allows"
    if check.kind == "policy":
        return f"{label} breaches its policy{_gist(check.message or check.name)}"
    rows = f" on {words.count(check.failures, 'row')}" if check.failures else ""
    return f"the test {check.name} of {label} {'warns' if check.status == 'warn' else 'fails'}{rows}"


def _missing_sources(facts: Facts, node_id: str, failure: Reading, window: Window) -> Iterator[Finding]:
    for parent_id in facts.graph.parents(node_id):
        relation, latest = facts.graph.nodes[parent_id].relation, facts.latest(parent_id)
        is_gone = latest and latest.rows is None and facts.counts(parent_id) and facts.is_origin(parent_id)
        if is_gone and relation and mentions(failure.error, relation.name):
            when = facts.when(failure.turn)
            said = f"{facts.graph.label(Place(parent_id))} could not be found {when}"
            yield Finding(Place(parent_id), "schema_change", "origin", window, failure.turn, said)


def _gist(message: str | None) -> str:
    """dbt's first line only names the node, and the lines after the cause quote the SQL."""
    lines = [line.strip() for line in (message or "").splitlines() if line.strip()]
    causes = [line for line in lines if " Error in " not in line] or lines
    return f" ({causes[0][:_LONGEST_ERROR].rstrip('.')})" if causes else ""
