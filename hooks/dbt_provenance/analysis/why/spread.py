"""Follows a finding downstream, as far as lineage lets it go and the figures do not rule it out."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from dbt_provenance.analysis.why.edits import is_lost
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.joins import fed_by, join_keys, partners
from dbt_provenance.analysis.why.series import Window
from dbt_provenance.graph.consumers import mentions
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.steps import Step


class Effect(NamedTuple):
    """A change in a column's values or, for a place with no column, in which rows a dataset has."""

    place: Place
    window: Window
    may_multiply: bool = False
    """Whether a key may now repeat, so that even an outer join gains rows."""
    previous: "Effect | None" = None

    @property
    def path(self) -> list[str]:
        nodes = []
        effect: Effect | None = self
        while effect:
            nodes.append(effect.place.node)
            effect = effect.previous
        return list(dict.fromkeys(reversed(nodes)))


class Spread:
    """`effects` holds each place reached, and `broken` each model that fails for want of a column."""

    def __init__(self, facts: Facts, finding: Finding) -> None:
        self.effects: dict[Place, Effect] = {}
        self.broken: dict[str, Effect] = {}
        self._facts = facts
        self._finding = finding
        self._pending: deque[Effect] = deque()
        self._is_absence = finding.kind in ("stale", "build_failure")
        # Figures that stand still are just what missing data looks like.
        self._trusts_figures = not (self._is_absence or finding.in_new_rows)
        may_multiply = finding.kind in ("duplicates", "code_change") or finding.is_gain
        for place in finding.places:
            start = Effect(place, finding.window, may_multiply)
            if finding.kind in ("code_change", "schema_change"):
                self._arrive(start)
            else:
                self._add(start)
        while self._pending:
            self._pass_on(self._pending.popleft())

    @property
    def arrival(self) -> Effect | None:
        """Its effect on what was asked about, if it has one."""
        return next((one for place, one in self.effects.items() if self._facts.scope.is_target(place)), None)

    def at(self, place: Place) -> Effect | None:
        """Other rows mean other values in every column."""
        return self.effects.get(place) or self.effects.get(Place(place.node))

    def _add(self, effect: Effect) -> None:
        known = self.effects.get(effect.place)
        if known is None or (effect.may_multiply and not known.may_multiply and effect.place.column is None):
            self.effects[effect.place] = effect
            self._pending.append(effect)

    def _pass_on(self, effect: Effect) -> None:
        facts = self._facts
        self._break_readers(effect)
        for step in facts.scope.steps.get(effect.place, ()):
            if window := self._window_at(step.child.node, effect.window):
                for place in self._places_after(step, effect):
                    self._arrive(
                        Effect(place, window, effect.may_multiply and not self._groups(step), effect)
                    )

    def _groups(self, step: Step) -> bool:
        """Grouping leaves one row for each key, however many came in."""
        lineage = self._facts.graph.lineage.get(step.child.node)
        is_grouped = lineage is not None and any(one.subtype == "GROUP_BY" for one in lineage.rows)
        return is_grouped and len(self._facts.graph.parents(step.child.node)) == 1

    def _window_at(self, node_id: str, window: Window) -> Window | None:
        """A table shows a change from its next build on. None if it has had none."""
        facts = self._facts
        builds = facts.builds(node_id)
        if builds and builds[-1].turn > window.good:
            later = bisect_left(builds, window.seen, key=attrgetter("turn"))
            return Window(window.good, builds[later].turn) if later < len(builds) else window
        return window if facts.is_live(node_id) or self._is_absence else None

    def _places_after(self, step: Step, effect: Effect) -> Iterator[Place]:
        facts, parent, child = self._facts, step.parent.node, step.child.node
        if step.effect == "dataset" and self._only_adds_keys(parent, child):
            return
        if step.effect not in ("dataset", "rows"):
            yield step.child
        elif facts.is_optional(parent, child):
            yield from self._from_optional(step, effect)
        elif step.subtype == "JOIN" and (sides := self._optional_partners(step)):
            yield from (place for side in sides for place in self._looked_up(side, child))
        else:
            yield step.child

    def _only_adds_keys(self, parent_id: str, child_id: str) -> bool:
        """New rows in a table that is looked up by a unique key spoil nothing."""
        facts = self._facts
        if self._finding.kind != "volume" or not self._finding.is_gain or facts.driver(child_id) == parent_id:
            return False
        keys = [facts.profiles(key) for key in join_keys(facts, child_id) if key.node == parent_id]
        is_unique = bool(keys) and all(one and not one[-1].repeats for one in keys)
        return is_unique and not facts.use(parent_id, child_id).leads

    def _optional_partners(self, step: Step) -> list[str]:
        facts, child = self._facts, step.child.node
        sides = [partner.node for partner in partners(facts, child, step.parent)]
        return sides if all(facts.is_optional(side, child) for side in sides) else []

    def _from_optional(self, step: Step, effect: Effect) -> Iterator[Place]:
        """A table that is only looked up changes what is looked up, unless it repeats rows or steers them."""
        facts, parent, child = self._facts, step.parent.node, step.child.node
        use = facts.use(parent, child)
        yield from self._looked_up(parent, child)
        columns = (
            facts.scope.columns.get(parent, ()) if step.effect == "dataset" else [step.parent.column or ""]
        )
        steps = [one for name in columns for one in facts.scope.steps.get(Place(parent, name), ())]
        steering = {str(one.subtype) for one in steps if one.effect == "rows" and one.child.node == child}
        multiplies = effect.may_multiply and "GROUP_BY" not in use.confined
        if multiplies or steering - use.confined - {"JOIN"}:
            yield step.child
        for key in (one.parent for one in steps if one.subtype == "JOIN" and one.child.node == child):
            chained = (one.node for one in partners(facts, child, key) if facts.is_optional(one.node, child))
            yield from (place for side in chained for place in self._looked_up(side, child))

    def _looked_up(self, parent_id: str, child_id: str) -> Iterator[Place]:
        facts = self._facts
        yield from fed_by(facts, parent_id, child_id)
        if facts.use(parent_id, child_id).collapsed:
            # `count(*)` has no inputs.
            places = (Place(child_id, column) for column in facts.scope.columns.get(child_id, ()))
            yield from (one for one in places if (traced := facts.graph.traced(one)) and not traced.inputs)

    def _arrive(self, effect: Effect) -> None:
        facts, place = self._facts, effect.place
        if place in self.effects and not effect.may_multiply:
            return
        if place.column is not None:
            if (
                not self._trusts_figures
                or is_lost(facts, place)
                or facts.verdict(place, effect.window) != "same"
            ):
                self._add(effect)
        elif not self._has_usual_rows(effect):
            self._add(effect)
        elif self._may_change_values(effect):
            for column in facts.scope.columns.get(place.node, ()):
                self._arrive(effect._replace(place=Place(place.node, column), may_multiply=False))

    def _has_usual_rows(self, effect: Effect) -> bool:
        facts, node_id = self._facts, effect.place.node
        rows = facts.rows(node_id).verdict(effect.window)
        if rows is None or (rows == "same" and self._trusts_figures):
            return rows == "same"
        yields = facts.yields(node_id).verdict(effect.window)
        if facts.driver(node_id) in effect.path:
            # The model made up for the change in its input, as one that removes duplicates does.
            return (
                self._trusts_figures
                and rows == "steady"
                and yields in ("moved", "shifted")
                and not facts.keeps_rows(node_id)
            )
        return yields == "same" and self._finding.kind != "build_failure"

    def _may_change_values(self, effect: Effect) -> bool:
        """Whether values may differ though the number of rows is as usual."""
        shape, previous = self._facts.shape(effect.place.node), effect.previous
        if previous is None or previous.place.column is not None or self._finding.kind == "code_change":
            return True
        return shape is None or shape.summarises

    def _break_readers(self, effect: Effect) -> None:
        """A column that is gone breaks whatever names it, and is gone from whatever took it through `*`."""
        facts, (node_id, column) = self._facts, effect.place
        if self._finding.kind not in ("schema_change", "code_change"):
            return
        for child in facts.graph.children(node_id):
            latest = facts.latest(child) if child in facts.node_ids else None
            if (
                latest
                and latest.status == "error"
                and self._is_named(effect.place, child, latest.error or "")
            ):
                self.broken.setdefault(child, Effect(Place(child), effect.window, previous=effect))
            elif latest and is_lost(facts, effect.place) and is_lost(facts, Place(child, column)):
                self._add(
                    Effect(Place(child, column), Window(effect.window.good, facts.now), previous=effect)
                )

    def _is_named(self, place: Place, child: str, error: str) -> bool:
        facts, lineage = self._facts, self._facts.graph.lineage.get(child)
        if place.column is None:
            return self._finding.kind == "schema_change" and place == self._finding.place
        named = [*lineage.reads, *lineage.missing] if lineage else []
        is_read = any(
            column.casefold() == place.column.casefold() and facts.graph.node_of(table, child) == place.node
            for table, column in named
        )
        return mentions(error, place.column) or (
            is_read and (self._finding.kind == "schema_change" or is_lost(facts, place))
        )
