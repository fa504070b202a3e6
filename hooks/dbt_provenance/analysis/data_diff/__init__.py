"""Compares the data that two versions of a project have built, as far as their edits can reach.

`causes` knows what may differ, and why. Each dataset's `relations` give its `tables`, cut to `subsets`.
`keys` finds what pairs their rows, and `matching` has the SQL that counts them.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from dbt_provenance.analysis.data_diff import subsets
from dbt_provenance.analysis.data_diff.answer import (
    Causes,
    DataDiff,
    DatasetDiff,
    LeftOut,
    OtherCause,
    RowCounts,
)
from dbt_provenance.analysis.data_diff.attribution import attribute
from dbt_provenance.analysis.data_diff.causes import CauseTracker
from dbt_provenance.analysis.data_diff.dataset import DatasetComparison
from dbt_provenance.analysis.data_diff.distributions import add_distributions
from dbt_provenance.analysis.data_diff.incremental import require_tried
from dbt_provenance.analysis.data_diff.keys import GIVEN, KeyCandidate, KeyCandidates, find_key
from dbt_provenance.analysis.data_diff.privacy import Privacy
from dbt_provenance.analysis.data_diff.relations import BuiltRelations
from dbt_provenance.analysis.data_diff.request import LastBuild, NotComparableError, Request, Target
from dbt_provenance.analysis.data_diff.tables import Tables
from dbt_provenance.analysis.data_diff.values import AFTER, BEFORE
from dbt_provenance.analysis.review.changes import Review
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.analysis.rows.reading import cause_of
from dbt_provenance.errors import ProvenanceError, WarehouseBusyError, WarehouseError
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.graph.project import AUDIT_COLUMNS, BUILT_KINDS
from dbt_provenance.iterables import reachable
from dbt_provenance.store.store import Store
from dbt_provenance.tracing.project.query import dialect_of
from dbt_provenance.words import listed

OnProgress = Callable[[str, int, int], None]
"""It is told the name of the dataset in hand, how many are done, and how many there may be."""

_SAMPLED = OtherCause("sample", "the branch was built with --sample, so it lacks rows outside the window")


class DataComparison:
    def __init__(
        self, review: Review, sides: Sides, targets: tuple[Target, Target], store: Store, request: Request
    ) -> None:
        self._graph, self._nodes, self._request = sides.after.graph, review.nodes, request
        self._sides, self._tracker = sides, CauseTracker(sides, review.changes)
        self._edited = [one for one, possible in self._tracker.by_node.items() if possible.is_reached]
        self._order = sides.in_build_order(reachable(self._edited, self._graph.children))
        built = [one for one in self._order if self._nodes[one].kind in BUILT_KINDS]
        self._relations = BuiltRelations(store, targets, built)
        self._datasets = [
            one for one in built if any(self._relations.node(side, one) for side in (BEFORE, AFTER))
        ]
        self._privacy = Privacy(sides, self._datasets)
        self._candidates = KeyCandidates(
            self._graph, targets[AFTER], dialect_of(sides.after.version.project.adapter)
        )
        self._conditions = [subsets.parsed_condition(one, store.engine) for one in request.conditions]
        self._keys = [self._given_key(one) for one in request.keys]
        self._rows_read = 0
        self._errors: list[str] = []

    def run(self, progress: OnProgress) -> DataDiff:
        self._require_known_columns()
        found, left_out, spared = [], [], []
        positions = {node_id: position for position, node_id in enumerate(self._datasets)}
        for node_id in self._order:
            if node_id not in positions:
                if self._nodes[node_id].kind in ("source", "external"):
                    self._tracker.pass_through(node_id)
                continue
            progress(self._nodes[node_id].name, positions[node_id], len(self._datasets))
            if not self._tracker.by_node[node_id].is_reached:
                with suppress(NotComparableError):
                    self._require_comparable(node_id)
                    spared.append(node_id)
                continue
            try:
                with self._refusals(node_id):
                    found.append(self._compare(node_id))
            except NotComparableError as reason:
                left_out.append(LeftOut(node_id, str(reason)))
                self._tracker.pass_through(node_id)
        for diff in found:
            places = [Place(diff.node, one.name) for one in diff.changed_columns]
            if diff.has_other_rows:
                places.append(Place(diff.node))
            diff.reaches = self._tracker.consumers_of(places)
        # Of two that moved alike, the one further downstream is nearer to what people look at.
        ranked = sorted(found, key=lambda one: (one.differs, one.weight(one.lead)))[::-1]
        return DataDiff(
            tuple(ranked),
            tuple(left_out),
            tuple(spared),
            self._request.budget,
            self._rows_read,
            tuple(self._errors),
        )

    def _require_comparable(self, node_id: str) -> None:
        above = set(self._edited).intersection(reachable(self._graph.parents(node_id), self._graph.parents))
        self._relations.require_comparable(node_id, [self._nodes[one] for one in sorted(above)])

    def _compare(self, node_id: str) -> DatasetDiff:
        self._require_comparable(node_id)
        possible = self._tracker.by_node[node_id]
        tables = self._relations.tables(node_id, possible.renames, self._request.tolerance)
        sides = [side for side in (BEFORE, AFTER) if self._relations.node(side, node_id)]
        if len(sides) == 2:
            return self._compare_both(node_id, tables)
        [rows] = self._counted(tables, sides)
        self._tracker.pass_through(node_id)
        if sides == [AFTER]:
            return DatasetDiff(node_id, RowCounts(0, rows, added=rows), "added", row_causes=possible.rows)
        return DatasetDiff(node_id, RowCounts(rows, 0, removed=rows), "removed", row_causes=possible.rows)

    def _compare_both(self, node_id: str, tables: Tables) -> DatasetDiff:
        possible = self._tracker.by_node[node_id]
        notes: list[str] = []
        tables, other_causes = self._narrowed(tables, node_id, notes)
        build_kind = self._relations.build_kind(node_id)
        if build_kind == "incremental":
            notes.append("It was built incrementally, so an edit shows only in the rows of that run.")
        is_partial = bool(notes)
        self._counted(tables, [BEFORE, AFTER])

        key = find_key(tables, self._key_candidates(node_id, tables), notes)
        reached = [one for one in tables.columns if possible.covers(one.name)]
        whole = tables.columns
        if key is None or max(key.null_rows) > 1:
            whole = [one for one in whole if not self._always_differs(Place(node_id, one.name))]
            if varying := [one.name for one in tables.columns if one not in whole]:
                notes.append(
                    f"Rows without a key are compared without {listed(varying)}, which always differs."
                )
        for one in reached:
            if one.is_retyped:
                notes.append(f"{one.name} was {one.types[BEFORE]} and is {one.types[AFTER]}.")

        comparison = DatasetComparison(tables, key, reached, whole)
        diff = comparison.run(node_id)
        diff.is_partial, diff.notes = is_partial, notes
        diff.skips_columns = bool(key and any(one not in (*reached, *key.columns) for one in tables.columns))
        if diff.key:
            self._candidates.found[node_id] = diff.key
        self._privacy.hide_personal_sums(diff)
        attribute(diff, self._tracker, other_causes)
        if not (diff.differs and diff.edits):
            require_tried(self._sides, node_id, possible, build_kind)
        if diff.differs:
            self._add_details(diff, comparison, tables)
        return diff

    def _narrowed(self, tables: Tables, node_id: str, notes: list[str]) -> tuple[Tables, Causes]:
        """The rows and columns to compare, and what is known to differ between the builds besides edits."""
        node, relations = self._graph.nodes[node_id], self._relations
        filters = subsets.where_filters(tables, self._graph, node_id, self._conditions)
        earlier, outcome = (
            relations.outcome(side, node_id) or LastBuild("unknown") for side in (BEFORE, AFTER)
        )
        others = set(self._tracker.loads(node_id, earlier.source_rows, outcome.source_rows))
        if (base := relations.node(BEFORE, node_id)) and base.materialization == "view":
            others.clear()
        if filters:
            notes.append("Only the rows that --where names are compared.")
        elif outcome.mode == "sample" and subsets.is_sampled(self._graph, node):
            filters = [subsets.window_filter(tables, self._graph, node, outcome.window)]
            notes.append("Only the rows in the window of --sample are compared.")
            others.add(_SAMPLED)
        if current := subsets.current_rows(tables, node):
            notes.append("Only the snapshot's current rows are compared.")
        stamps = {name.casefold() for name in (*AUDIT_COLUMNS, *subsets.snapshot_columns(node))}
        columns = [one for one in tables.columns if one.name.casefold() not in stamps]
        return replace(tables, columns=columns).where(*filters, *current), Causes(others=frozenset(others))

    def _counted(self, tables: Tables, sides: list[int]) -> list[int]:
        room = self._request.budget - self._rows_read
        counts = tables.count(sides, room)
        if sum(counts) > room:
            raise NotComparableError(f"it has more than the {room:,} rows that are left of the budget")
        self._rows_read += sum(counts)
        return counts

    def _always_differs(self, place: Place) -> bool:
        return bool(self._tracker.varies(place)) and not self._tracker.of_column(place).edits

    def _add_details(self, diff: DatasetDiff, comparison: DatasetComparison, tables: Tables) -> None:
        """The counts stand even if the warehouse refuses one of these."""
        try:
            with self._refusals(diff.node):
                schema = self._relations.schema(AFTER, diff.node) or {}
                comparison.add_segments(diff, lambda: self._privacy.labels(diff.node, schema))
                if self._request.examples:
                    diff.examples = comparison.examples(diff, self._request.examples)
                if self._request.wants_distributions:
                    add_distributions(diff, tables)
        except NotComparableError as reason:
            diff.notes.append(f"Some details are missing, since {reason}.")

    def _key_candidates(self, node_id: str, tables: Tables) -> Iterable[KeyCandidate]:
        for owner in (node_id, None):
            if given := [(names, GIVEN) for one, names in self._keys if one == owner and tables.named(names)]:
                return given
        possible = self._tracker.by_node[node_id]
        return self._candidates.of(node_id, tables, lambda name: bool(possible.of(name).edits))

    def _given_key(self, text: str) -> tuple[str | None, list[str]]:
        first, *others = text.split(",")
        model, _, column = first.rpartition(".")
        return resolve_node(self._graph, model) if model else None, [column, *others]

    def _require_known_columns(self) -> None:
        """A mistyped option must not be ignored."""
        wanted = [("--key", *key) for key in self._keys]
        wanted += [("--where", None, sorted(subsets.names_in(one))) for one in self._conditions]
        for option, owner, names in wanted:
            built = [
                one for one in self._datasets if owner in (one, None) and self._relations.schema(AFTER, one)
            ]
            schemas = (
                {name.casefold() for name in self._relations.schema(AFTER, one) or ()} for one in built
            )
            folded = {name.strip().strip('"`').casefold() for name in names}
            if built and not any(folded <= schema for schema in schemas):
                where = self._nodes[owner].name if owner else "any dataset that the change reaches"
                raise ProvenanceError(f"{option} names {listed(names)}, which is not in {where}.")

    @contextmanager
    def _refusals(self, node_id: str) -> Iterator[None]:
        """The warehouse's message may quote a row's value, so it is kept out of the reason."""
        try:
            yield
        except WarehouseBusyError:
            raise
        except WarehouseError as error:
            self._errors.append(f"{self._nodes[node_id].name}: {cause_of(error)}")
            raise NotComparableError("the warehouse refused a query") from error
