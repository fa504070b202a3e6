"""What the detector finds, and its words."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

from dbt_provenance.analysis.detection.roles import is_identifier
from dbt_provenance.graph.measurements import MOST_CATEGORIES, PLAUSIBLE_YEARS, Measurement
from dbt_provenance.words import count, figure, percent, went

Kind = Literal["rows", "stale", "nulls", "repeats", "values", "categories"]
Scope = Literal["new", "whole"]

_RATES = {
    "null_rate": "is null in",
    "repeat_rate": "repeats a value in",
    "zero_rate": "is zero in",
    "far_rate": f"is before {PLAUSIBLE_YEARS[0]} or after {PLAUSIBLE_YEARS[-1]} in",
    "false_rate": "is false in",
    "true_rate": "is true in",
    "negative_rate": "is negative in",
    "misfit_rate": "has another length or case in",
}


@dataclass(frozen=True)
class Anomaly:
    """The figures are in the metric's own unit, and of the measurement at which it began."""

    node_id: str
    column: str | None
    kind: Kind
    metric: str
    """`text` words each one. `size` is the geometric mean."""
    direction: int
    expected: float
    observed: float
    low: float
    high: float
    """From `low` to `high` would have been ordinary."""
    size: float
    """From 0 to 1: roughly the share of the judged rows that is affected, or the relative move."""
    scope: Scope
    rows: int
    """How many rows were judged."""
    before: Measurement
    since: Measurement
    until: Measurement | None
    """The first measurement that was ordinary again."""
    is_held: bool
    """The table still has the bad rows, even if later loads are good."""
    surprise: float
    """The negative common logarithm of the chance of such a move in this one series."""
    is_sure: bool
    """It would be found with a hundredth of the false alarms."""
    bucket: int | None = None
    """For `mix`, the bucket whose share moved."""
    inputs: tuple[str, ...] = ()
    """For a ratio, the datasets whose rows are held against."""

    @property
    def is_new_value(self) -> bool:
        old = self.before.columns.get(self.column or "")
        was_there = old and old.buckets and old.buckets[self.bucket or 0]
        return self.metric == "mix" and not self.expected and not was_there

    @property
    def is_a_first(self) -> bool:
        """Whether the whole table had nothing of the kind."""
        old = self.before.columns.get(self.column or "")
        had_no_nulls = self.kind == "nulls" and old and old.values == self.before.scanned
        return bool(had_no_nulls or self.is_new_value or (self.metric, self.expected) == ("row_ratio", 1))

    @property
    def key_order(self) -> tuple[bool, int]:
        """A copied row repeats all of its unique columns. Its key is the first that is named as one."""
        name = self.column or ""
        return (
            (not is_identifier(name), list(self.since.columns).index(name))
            if self.kind == "repeats" and name
            else (False, 0)
        )

    @property
    def is_of_few_rows(self) -> bool:
        """Repeats in a column that is mostly null, which is no key."""
        sketch = self.since.columns.get(self.column or "")
        return bool(self.kind == "repeats" and sketch and sketch.values < self.since.scanned / 2)

    @property
    def is_rewritten(self) -> bool:
        """Whether it is of a load that was told by its time, and may hold changed rows."""
        is_sketched = self.column and self.scope == "new" and self.since.load and self.since.load.columns
        return self.metric == "written" or bool(is_sketched)

    @property
    def text(self) -> str:
        row = "row" if self.scope == "whole" else "new or changed row" if self.is_rewritten else "new row"
        sketch = self.since.columns.get(self.column or "")
        is_sparse = sketch and self.metric != "null_rate" and sketch.values < 0.9 * self.since.scanned
        rows = count(self.rows, row) + (" with a value" if is_sparse else "")
        observed, expected = self.observed, self.expected
        match self.metric:
            case "rows":
                before = self.before.rows or 0
                usual = f", where {figure(round(expected))} was expected" if observed == before else ""
                return f"row count {went(before, observed)} ({observed / max(before, 1) - 1:+.0%}){usual}"
            case "new_rows" | "written":
                return f"{rows if observed else f'no {row}s'} (usually {figure(round(expected))})"
            case "row_ratio":
                subject = "new rows out to new rows in" if self.scope == "new" else "rows out to rows in"
                return f"the ratio of {subject} went from {percent(expected)} to {percent(observed)}"
            case "peer_ratio":
                got, due = (round(one * self.rows) for one in (observed, expected))
                return f"{count(got, row)}, where {figure(due)} would have kept pace with"
            case "key_ratio":
                skipped = f"at least {percent(1 - observed)} of its numbers"
                return f"new rows seem to be missing, since its key skipped {skipped}"
            case "copy_ratio":
                return f"{percent(1 - observed)} of {rows} are copies of others"
            case "age":
                age, usual = (
                    figure(round(one / 3600)) if one > 1800 else "under 1" for one in (observed, expected)
                )
                return f"the newest {self.column} is {age} hours old (usually {usual})"
            case "size" | "mean":
                change = went(float(f"{expected:.2g}"), float(f"{observed:.2g}"))
                if self.metric == "mean":
                    return f"a few large values of {self.column} stand out, and its mean {change} in {rows}"
                is_negative = sketch and (sketch.negatives or 0) > sketch.values / 2
                return f"the typical {'size of ' * bool(is_negative)}{self.column} {change} in {rows}"
            case "distinct" if observed > MOST_CATEGORIES:
                return f"{self.column} has over {MOST_CATEGORIES} values (usually {figure(expected)})"
            case "distinct":
                return f"{self.column} has {count(round(observed), 'value')} (usually {figure(expected)})"
            case "mix":
                return self._mix_text(rows)
        return (
            f"{self.column} {_RATES[self.metric]} {percent(observed)} of {rows} (usually {percent(expected)})"
        )

    def _mix_text(self, rows: str) -> str:
        """Values may share a bucket."""
        old, new = self.before.columns.get(self.column or ""), self.since.columns[self.column or ""]
        gained = (new.distinct or 0) - ((old and old.distinct) or inf)
        if self.is_new_value:
            filled = sum(map(bool, new.buckets or ())) - sum(map(bool, (old and old.buckets) or ()))
            bound = "at least " if gained > filled and self.observed < 1 else ""
            return f"{self.column} has a new value in {bound}{percent(self.observed)} of {rows}"
        if self.direction > 0 and gained > 0:
            return (
                f"{self.column} has a new value in about {percent(self.observed - self.expected)} of {rows}"
            )
        is_shared = (new.distinct or 0) > sum(map(bool, new.buckets or ()))
        values = f"{'one or more values' if is_shared else 'a value'} of {self.column}"
        return f"{values} went from {percent(self.expected)} to {percent(self.observed)} of {rows}"


class Gap(NamedTuple):
    """What was not judged at the last measurement, and why. With no column it is about the dataset."""

    node_id: str
    column: str | None
    reason: str


class Detection(NamedTuple):
    anomalies: Sequence[Anomaly]
    gaps: Sequence[Gap]
    looked_at: Mapping[str, Set[str]]
    """The columns that were compared with an earlier measurement, for each dataset that was."""
