"""Compares one dataset: its figures, the segments that differences are confined to, and examples."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from dbt_provenance.analysis import segments
from dbt_provenance.analysis.data_diff.answer import ColumnDiff, DatasetDiff, Example, Figures, RowCounts
from dbt_provenance.analysis.data_diff.keys import RowKey
from dbt_provenance.analysis.data_diff.matching import Multiset, Totals, parts_of
from dbt_provenance.analysis.data_diff.tables import Tables, all_at, at
from dbt_provenance.analysis.data_diff.values import AFTER, BEFORE, PairedColumn
from dbt_provenance.graph.project import Schema
from dbt_provenance.warehouses import union_all

_FEWEST_FOR_A_SEGMENT = 3
_MOST_SHOWN = 200
_SIGNIFICANT = "{:.13g}"
"""The order in which floats are added shows in the digits beyond."""


class DatasetComparison:
    """`reached` are the columns to report on. `whole` are those that tell rows apart without a key."""

    def __init__(
        self,
        tables: Tables,
        key: RowKey | None,
        reached: Sequence[PairedColumn],
        whole: Sequence[PairedColumn],
    ) -> None:
        self._tables, self._key, self._whole = tables, key, whole
        self._parts = parts_of(tables, key, reached, whole)
        self._columns = {one.name: one for one in self._parts[0].columns}

    def run(self, node_id: str) -> DatasetDiff:
        totals: Totals = defaultdict(float)
        for part in self._parts:
            part.add_to(totals)
        return DatasetDiff(
            node_id,
            RowCounts(*(int(totals[name]) for name in RowCounts._fields)),
            key=tuple(one.name for one in self._key.columns) if self._key else (),
            key_from=self._key.origin if self._key else None,
            has_keyless_rows=isinstance(self._parts[-1], Multiset),
            retyped=frozenset(one.name.casefold() for one in self._tables.columns if one.is_retyped),
            columns=[_column_diff(one, totals) for one in self._columns.values()],
        )

    def add_segments(self, diff: DatasetDiff, candidates: Callable[[], Schema]) -> None:
        """One more pass, and only if a difference touches some rows and not others."""
        rows = diff.rows
        partly = [one for one in diff.moved if _FEWEST_FOR_A_SEGMENT <= one.changed < rows.matched]
        partly = [one for one in partly if not (one.is_personal or one.always_differs)][:_MOST_SHOWN]
        has_other_rows = rows.matched and max(rows.added, rows.removed) >= _FEWEST_FOR_A_SEGMENT
        allowed = candidates() if partly or has_other_rows else {}
        changed = {one.name for one in diff.columns if one.changed}
        labels = [
            one
            for one in self._whole
            if one.name in allowed and one.name not in changed and one.kinds[BEFORE] == one.kinds[AFTER]
        ][:_MOST_SHOWN]
        if not labels:
            return
        # Columns that each differ in every changed row differ in the same rows, so one stands for them all.
        everywhere = [one.name for one in partly if one.changed == rows.changed]
        measured = {one.name: everywhere[0] if one.name in everywhere else one.name for one in partly}
        names = list(dict.fromkeys(measured.values()))
        columns = [self._columns[name] for name in names]
        query = union_all([part.differences(labels, columns) for part in self._parts])
        measures = [at("weight"), at("added"), at("removed"), *all_at("changed", columns)]
        types = {one.name: allowed[one.name] for one in labels}
        tallies = segments.tally(self._tables.warehouse, query, measures, types)

        def segment_of(measure: int) -> segments.Segment | None:
            cells = {
                name: {value: segments.Cell.of_counts(sums[measure], sums[0]) for value, sums in one.items()}
                for name, one in tallies.items()
            }
            return segments.best_segment(cells)

        diff.added_segment, diff.removed_segment = segment_of(1), segment_of(2)
        for column in partly:
            column.segment = segment_of(3 + names.index(measured[column.name]))

    def examples(self, diff: DatasetDiff, most: int) -> list[Example]:
        changed = [self._columns[one.name] for one in diff.changed_columns]
        return [one for part in self._parts for one in part.examples(changed[:_MOST_SHOWN], most)][:most]


def _column_diff(column: PairedColumn, totals: Totals) -> ColumnDiff:
    name = column.name
    sums = [float(_SIGNIFICANT.format(totals[name, f"sum {side}"])) for side in ("before", "after")]
    has_sums = column.is_quantity and all(map(math.isfinite, sums))
    before, after = (
        Figures(int(totals[name, f"values {side}"]), total if has_sums else None)
        for side, total in zip(("before", "after"), sums, strict=True)
    )
    changed, gained, lost = (int(totals[name, figure]) for figure in ("changed", "gained", "lost"))
    return ColumnDiff(name, column.names[BEFORE], column.types, changed, gained, lost, before, after)
