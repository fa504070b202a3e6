"""Findings in the figures of one dataset: its rows, keys, nulls and values."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import log10

from dbt_provenance import words
from dbt_provenance.analysis.why import gauges
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding, Role
from dbt_provenance.analysis.why.series import Point, Series, Shift, Window
from dbt_provenance.graph.figures import Profile
from dbt_provenance.graph.graph import Place

_KEY_NAME = re.compile(r"(?i:(^|_)(id|key|pk|sk|uuid|guid|code|sku|number|no))$|[a-z](Id|ID|Key)$")
_CLEARLY_BROKEN = 0.2
_FEWEST_ROWS = 10
_FAR_OFF = 2 / 3


def data_findings(facts: Facts, node_id: str) -> Iterator[Finding]:
    """Where several are true of one change, only the most specific."""
    duplicates = list(_duplicates(facts, node_id))
    yield from duplicates
    if facts.is_origin(node_id):
        shifts = facts.rows(node_id).shifts
    else:
        flows = list(_flows(facts, node_id))
        yield from flows
        shifts = [one for one in _falls(facts, node_id) if not _during(one, flows)]
    for shift in shifts:
        if shift.size < 0 or not _during(shift, duplicates):
            yield repeated_rows(facts, node_id, shift.window, _role(facts, node_id)) or _volume(
                facts, node_id, shift
            )
    for column in facts.scope.columns.get(node_id, ()):
        place = Place(node_id, column)
        profiles = facts.profiles(place) if facts.graph.nodes[node_id].kind != "snapshot" else ()
        if any(one.nulls for one in profiles):
            yield from (_nulls(facts, place, shift) for shift in facts.nulls(place).shifts)
        if gauges.may_have_shifted([one.mean for one in profiles if one.mean is not None]):
            yield from (_values(facts, place, shift) for shift in facts.means(place).shifts)


def _is_key_name(column: str) -> bool:
    return bool(_KEY_NAME.search(column))


def repeated_rows(facts: Facts, node_id: str, window: Window, role: Role) -> Finding | None:
    """Rows that were added without one new value in any column are copies."""
    ends = [facts.around(Place(node_id, column), window) for column in facts.past.profiles.get(node_id, ())]
    known = [pair for pair in ends if pair]
    if not known or any(b.rows <= a.rows or b.distinct != a.distinct for a, b in known):
        return None
    before, after = known[0]
    said = (
        f"{facts.graph.label(Place(node_id))} {words.went(before.rows, after.rows)} rows "
        f"{facts.when(after.turn)} with no new value in any column, so rows were loaded twice"
    )
    return Finding(Place(node_id), "duplicates", role, window, after.turn, said, 1 - before.rows / after.rows)


def repeated_keys(facts: Facts, place: Place, before: Profile, after: Profile, role: Role) -> Finding:
    said = (
        f"{facts.graph.label(place)} stopped being unique{_when(facts, role, after.turn)}: "
        f"{words.count(after.values, 'row')} share {words.count(after.distinct, 'value')}"
    )
    window, size = Window(before.turn, after.turn), after.repeats / after.values
    return Finding(place, "duplicates", role, window, after.turn, said, size, (Place(place.node), place))


def more_nulls(facts: Facts, place: Place, before: Profile, after: Profile, role: Role) -> Finding:
    was, now = before.nulls / before.rows, after.nulls / after.rows
    said = (
        f"{facts.graph.label(place)} went from {words.percent(was) if was else 'no'} nulls to "
        f"{words.percent(now)} ({words.figure(after.nulls)} of {words.count(after.rows, 'row')})"
        f"{_when(facts, role, after.turn)}"
    )
    window, in_new_rows = (
        Window(before.turn, after.turn),
        after.nulls - before.nulls <= after.rows - before.rows,
    )
    return Finding(place, "nulls", role, window, after.turn, said, now - was, in_new_rows=in_new_rows)


def other_count(facts: Facts, node_id: str, before: Point, after: Point, role: Role) -> Finding:
    said = (
        f"{facts.graph.label(Place(node_id))} {words.went(before.rows, after.rows)} "
        f"row{'' if after.rows == 1 else 's'}{_when(facts, role, after.turn)}"
    )
    window = Window(before.turn, after.turn)
    size = 1 - min(before.rows, after.rows) / max(before.rows, after.rows)
    return Finding(
        Place(node_id), "volume", role, window, after.turn, said, size, is_gain=after.rows > before.rows
    )


def _falls(facts: Facts, node_id: str) -> list[Shift]:
    counts = list(facts.counts(node_id).values())
    return [] if counts == sorted(counts) else [one for one in facts.rows(node_id).shifts if one.size < 0]


def _volume(facts: Facts, node_id: str, shift: Shift) -> Finding:
    role = _role(facts, node_id)
    # As data moves on, a model such as `open_orders` shrinks and swells.
    is_slight = -shift.size < max(_CLEARLY_BROKEN * shift.good.rows, _FEWEST_ROWS)
    if role == "symptom" and is_slight and facts.growth(shift.window):
        role = "sign"
    return _lasting(other_count(facts, node_id, shift.good, shift.first, role), shift)


def _duplicates(facts: Facts, node_id: str) -> Iterator[Finding]:
    if facts.graph.nodes[node_id].kind == "snapshot" or not (key := _key_of(facts, node_id)):
        return
    points = [Point(one.turn, one.repeats, one.values, one) for one in facts.profiles(key)]
    for shift in Series(points, gauges.repeats_break, facts.past).shifts if points[-1].value else ():
        assert shift.good.profile and shift.first.profile
        found = repeated_keys(facts, key, shift.good.profile, shift.first.profile, _role(facts, node_id))
        yield _lasting(found, shift)


def _key_of(facts: Facts, node_id: str) -> Place | None:
    """The column that names a row. Others can be unique by chance, and stop without harm."""
    profiled = facts.past.profiles.get(node_id, {})
    unique = [
        column
        for column in facts.graph.columns(node_id)
        if any(one.values > 1 and not one.repeats for one in profiled.get(column, ()))
    ]
    declared = facts.graph.nodes[node_id].details.get("primary_key", ())
    first = next(iter(facts.graph.columns(node_id)), None)
    keys = [column for column in unique if [column] == list(declared) or column.lower() == "id"]
    keys += [column for column in unique if column == first and _is_key_name(column)]
    if facts.is_origin(node_id):
        keys += [column for column in unique if _is_key_name(column) or column == first]
    return Place(node_id, keys[0]) if keys else None


def _flows(facts: Facts, node_id: str) -> Iterator[Finding]:
    """Changes in the share of its input's rows that a model keeps."""
    counts = facts.counts(node_id)
    # Most models have just the rows of one parent, which takes no look at their SQL to see.
    if len(counts) < 2 or any(facts.counts(parent) == counts for parent in facts.graph.parents(node_id)):
        return
    for shift in facts.yields(node_id).shifts:
        if not facts.keeps_rows(node_id):
            return
        was, now = shift.good, shift.first
        driver = facts.graph.label(Place(facts.driver(node_id) or node_id))
        said = (
            f"{facts.graph.label(Place(node_id))} has {words.count(round(now.value * now.rows), 'row')} for "
            f"{words.figure(now.rows)} in {driver}, where it had {words.figure(round(was.value * was.rows))} "
            f"for {words.figure(was.rows)}"
        )
        share = abs(now.value / was.value - 1)
        in_new_rows = shift.size < 0 and round(now.value * now.rows) >= round(was.value * was.rows)
        yield Finding(
            Place(node_id),
            "duplicates" if shift.size > 0 and (now.value > 1 or _has_lookups(facts, node_id)) else "volume",
            "sign" if in_new_rows and share < _CLEARLY_BROKEN else "symptom",
            shift.window,
            now.turn,
            said,
            min(share, 1),
            flow="lost" if shift.size < 0 else "multiplied",
            share=share,
            in_new_rows=in_new_rows,
            is_gain=shift.size > 0,
        )


def _has_lookups(facts: Facts, node_id: str) -> bool:
    lineage = facts.graph.lineage.get(node_id)
    return lineage is not None and any(one.subtype == "JOIN" for one in lineage.rows)


def _nulls(facts: Facts, place: Place, shift: Shift) -> Finding:
    before, after = shift.good.profile, shift.first.profile
    assert before and after
    found = _lasting(more_nulls(facts, place, before, after, _role(facts, place.node)), shift)
    # New rows that have no match yet, such as customers who have not ordered, are no fault.
    return replace(found, role="sign") if found.role == "symptom" and found.in_new_rows else found


def _values(facts: Facts, place: Place, shift: Shift) -> Finding:
    before, after = shift.good.profile, shift.first.profile
    assert before and after and before.mean is not None and after.mean is not None
    role, label = _role(facts, place.node), facts.graph.label(place)
    when = _when(facts, role, after.turn)
    added = gauges.mean_of_new_rows(before, after) if role == "origin" else None
    if added and not gauges.scale_of(before, after):
        said = (
            f"the rows that {label} gained{when} average {words.figure(added)}, against "
            f"{words.figure(before.mean)} for those before{_as_unit(before.mean, added)}"
        )
    else:
        unit = _as_unit(before.mean, after.mean) if role == "origin" else ""
        said = f"the mean of {label} {words.went(before.mean, after.mean)}{when}{unit}"
    size = min(abs(after.mean - before.mean) / max(abs(after.mean), abs(before.mean)), 1)
    if role == "symptom" and size < _FAR_OFF and facts.growth(shift.window):
        role = "sign"
    return Finding(place, "value_shift", role, shift.window, after.turn, said, size)


def _as_unit(before: float, after: float) -> str:
    """A factor near a power of ten looks like cents and dollars, or grams and kilograms."""
    power = log10(after / before) if after * before > 0 else 0
    if round(power) == 0 or abs(power - round(power)) > 0.1:
        return ""
    size = "smaller" if power < 0 else "larger"
    return f", about {10 ** abs(round(power)):,} times {size}, which looks like a change of unit"


def _role(facts: Facts, node_id: str) -> Role:
    return "origin" if facts.is_origin(node_id) else "symptom"


def _when(facts: Facts, role: Role, turn: int) -> str:
    return "" if role in ("symptom", "sign") else f" {facts.when(turn)}"


def _lasting(finding: Finding, shift: Shift) -> Finding:
    return replace(finding, window=shift.window)


def _during(shift: Shift, findings: list[Finding]) -> bool:
    return any(shift.window.overlaps(finding.window) for finding in findings)
