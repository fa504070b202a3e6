"""A comparison of data arranged for reading. The terminal, the comment and the page all show this."""

from dataclasses import dataclass

from dbt_provenance.analysis.data_diff.answer import Causes, ColumnDiff, DataDiff, DatasetDiff
from dbt_provenance.analysis.review.changes import Review
from dbt_provenance.analysis.segments import Segment
from dbt_provenance.cli.render.review_outline import OutlineEntry, Section, label_of, sections
from dbt_provenance.graph.graph import Place
from dbt_provenance.words import count, figure, percent

_MOST_COLUMNS = 12
_MANY_TIMES = 10


@dataclass(frozen=True)
class DataOutline:
    """What `is_shared`, as a comment is, gives no row's value away and no figure of a personal column."""

    review: Review
    data: DataDiff
    is_shared: bool

    def headline(self) -> tuple[str | None, str]:
        """What moved most, and how. Nothing is named if nothing moved."""
        data = self.data
        if data.differs:
            diff = data.datasets[0]
            column = diff.lead
            if column:
                causes, moved = column.causes, self._movement(diff, column) or self._changed(diff, column)
            else:
                causes, moved = diff.row_causes, _rows_moved(diff)
            unexplained = "" if causes.edits else ", which no edit explains"
            return self._label(diff.node, column.name if column else None), f"{moved}{unexplained}"
        compared = [one for one in data.datasets if one.status == "compared"]
        same = f"{count(len(compared), 'model')} compared, no value changed" if compared else "none compared"
        if any(one.is_partial for one in compared):
            same += " in the part compared"
        elif any(one.skips_columns for one in compared):
            same += " in the columns that the edits reach"
        if any(column.always_differs for one in compared for column in one.columns):
            same += " but those that differ in every build"
        if data.left_out:
            return None, f"{count(len(data.left_out), 'model')} left out, {same}"
        if not compared:
            return None, f"No edit reaches any data{' that both versions have' if data.datasets else ''}"
        return None, same

    def sections(self) -> list[Section]:
        """What breaks, what the data shows, the rest of the code's changes, and what proved the same."""
        explained: list[OutlineEntry] = []
        unexplained: list[OutlineEntry] = []
        same: list[OutlineEntry] = []
        for diff in self.data.datasets:
            is_same = diff.status == "compared" and not (diff.differs or diff.moved)
            (same if is_same else explained if diff.edits else unexplained).append(self._entry(diff))
        left_out = [
            OutlineEntry(self._label(one.node), one.reason, is_prose=True) for one in self.data.left_out
        ]
        of_code = list(sections(self.review, self.data))
        found = [
            *(one for one in of_code if one.is_severe),
            Section("Data", explained),
            Section("Differences that no edit explains", unexplained),
            Section("Left out", left_out),
            *(one for one in of_code if not one.is_severe),
            Section("Same data", same),
        ]
        return [one for one in found if one.entries]

    def coverage(self) -> str:
        data = self.data
        compared = f"Compared {count(data.rows_read, 'row')} of {count(len(data.datasets), 'dataset')}"
        spared = f" Not compared: {len(data.spared):,} downstream, which no edit's difference reaches."
        return f"{compared}, within a budget of {count(data.budget, 'row')}.{spared if data.spared else ''}"

    def _entry(self, diff: DatasetDiff) -> OutlineEntry:
        facts = {
            "added rows are confined to": self._segment(diff.added_segment),
            "removed rows are confined to": self._segment(diff.removed_segment),
            **self._causes(diff.row_causes if diff.has_other_rows else Causes()),
            "matched by": list(diff.key) if diff.differs else [],
            "reaches": [self._label(one) for one in diff.reaches],
        }
        moved = diff.moved
        parts = [self._column_entry(diff, one) for one in moved[:_MOST_COLUMNS]]
        facts["also changed"] = [one.name for one in moved[_MOST_COLUMNS:]]
        summary = ". ".join([_rows(diff), *(note.rstrip(".") for note in diff.notes)])
        return OutlineEntry(self._label(diff.node), summary, facts=facts, parts=parts, is_prose=True)

    def _column_entry(self, diff: DatasetDiff, column: ColumnDiff) -> OutlineEntry:
        said = [self._changed(diff, column) if column.changed else "", self._movement(diff, column)]
        if not (self.is_shared and column.is_personal):
            nulls = {"gained": column.nulls_gained, "lost": column.nulls_lost}
            said += [
                self._means(diff, column),
                *(f"{count(n, 'null')} {how}" for how, n in nulls.items() if n),
            ]
        facts = {"confined to": self._segment(column.segment), **self._causes(column.causes)}
        return OutlineEntry(
            column.name, "; ".join(filter(None, said)), facts=facts, is_prose=True, bars=column.distribution
        )

    def _changed(self, diff: DatasetDiff, column: ColumnDiff) -> str:
        if self.is_shared and column.is_personal:
            return "changed, and may be personal, so no figure is shown"
        return f"changed in {column.changed:,} of {count(diff.rows.matched, 'row')}"

    def _movement(self, diff: DatasetDiff, column: ColumnDiff) -> str:
        old, new = column.before.total, column.after.total
        if old is None or new is None or not column.movement:
            return ""
        words = ["sum", "fell" if new < old else "rose"]
        if old > 0 and new >= 0:
            words.append(
                f"{new / old:,.0f}-fold" if new >= _MANY_TIMES * old else percent(abs(new - old) / old)
            )
        said = " ".join(words)
        return f"{said}, from {_apart(old, new)}" if self._may_show(diff, column) else said

    def _means(self, diff: DatasetDiff, column: ColumnDiff) -> str:
        old, new = column.before.mean, column.after.mean
        if old is None or new is None or figure(old) == figure(new) or not self._may_show(diff, column):
            return ""
        return f"mean from {figure(old)} to {figure(new)}"

    def _may_show(self, diff: DatasetDiff, column: ColumnDiff) -> bool:
        return not self.is_shared or diff.hides_rows(column)

    def _segment(self, segment: Segment | None) -> list[str]:
        if segment is None:
            return []
        return [
            f"{count(len(segment.values), 'value')} of {segment.column}" if self.is_shared else str(segment)
        ]

    def _causes(self, causes: Causes) -> dict[str, list[str]]:
        return {
            "caused by": [label_of(self.review, edit) for edit in causes.ordered_edits],
            "also" if causes.edits else "no edit explains it": [
                other.text for other in sorted(causes.others)
            ],
        }

    def _label(self, node_id: str, column: str | None = None) -> str:
        return label_of(self.review, Place(node_id, column))


def _rows(diff: DatasetDiff) -> str:
    rows = diff.rows
    if diff.status != "compared":
        return f"{'new, with' if diff.status == 'added' else 'removed, and had'} {count(max(rows), 'row')}"
    if not (rows.changed or diff.has_other_rows):
        where = ", in the columns that the edits reach" if diff.skips_columns else ""
        return f"no value changed in {count(rows.after, 'row')}{where}"
    size = count(rows.after, "row")
    if rows.before != rows.after:
        size = f"{rows.before:,} → {size}"
    counts = {"added": rows.added, "removed": rows.removed, "changed": rows.changed}
    said = ", ".join([size, *(f"{number:,} {how}" for how, number in counts.items() if number)])
    return said if diff.key_from else f"{said}. With no key, a changed row counts as removed and added"


def _rows_moved(diff: DatasetDiff) -> str:
    counts = {"added": diff.rows.added, "removed": diff.rows.removed}
    said = " and ".join(f"{count(number, 'row')} {how}" for how, number in counts.items() if number)
    return f"{said}, of {diff.rows.before:,}"


def _apart(old: float, new: float) -> str:
    """With digits enough to differ."""
    is_alike = figure(old) == figure(new)
    return f"{old:,.13g} to {new:,.13g}" if is_alike else f"{figure(old)} to {figure(new)}"
