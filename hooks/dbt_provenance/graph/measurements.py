"""What a run measured of a dataset: its rows, and a sketch of each column that holds no row's value."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timezone
from decimal import Decimal
from hashlib import md5
from math import copysign, exp, floor, log
from typing import Any, Literal, NamedTuple

SIZE_STEPS = 10
"""A number's *size* is its natural logarithm in tenths, rounded. That gives the number to within 5%."""
BUCKETS = 16
MOST_CATEGORIES = 50
"""A column with more distinct values holds no categories."""
PLAUSIBLE_YEARS = range(1971, 2200)
"""A time outside them, such as 1900-01-01, 1970-01-01 or 9999-12-31, may stand for none."""

Coverage = Literal["whole", "unchanged", "sample", "none"]


class Sketch(NamedTuple):
    """One column. All but `distinct` and `age` are sums over rows, so the difference between two sketches
    describes the rows that were added. A personal column has only `values` and `distinct`.
    """

    kind: str
    """`number`, `boolean`, `text` (a numeric code too), `time` or `other`."""
    values: int
    """The rows that are not null."""
    distinct: int | None = None
    """Counted for columns that may be keys or categories."""
    zeros: int | None = None
    """Or the rows that are false, or whose time is outside `PLAUSIBLE_YEARS`."""
    negatives: int | None = None
    sizes: float | None = None
    """The sum of the sizes of the numbers other than zero."""
    squares: float | None = None
    """The sum of the squares of those sizes."""
    total: float | None = None
    """The sum of the numbers, each rounded to its size."""
    buckets: tuple[int, ...] | None = None
    """For categories, how many rows fall in each of `BUCKETS`, by a digit of their MD5."""
    age: float | None = None
    """The seconds from the newest time until the measurement, rounded to their size."""
    skipped: int | None = None
    """For a source's key that counts up, how many numbers no row has, apart from long stretches of them."""
    length: int | None = None
    case: str | None = None
    misfits: int | None = None
    """For a source's codes, which at first had one `length` and perhaps one `case`, the rows that do not."""

    @property
    def mean(self) -> float | None:
        return self.total / self.values if self.total is not None and self.values else None


class Load(NamedTuple):
    """The rows that were written to a source since the measurement before, new or changed."""

    column: str
    """The time that tells them."""
    until: int
    """Seconds since 1970. The next load is the rows after that."""
    rows: int | None = None
    columns: Mapping[str, Sketch] = {}
    """Only where they are more than the table gained, so that the difference cannot describe them."""


@dataclass(frozen=True)
class Measurement:
    run_id: str
    at: datetime
    rows: int | None
    """None if the dataset was not counted exactly."""
    columns: Mapping[str, Sketch] = field(default_factory=dict)
    coverage: Coverage = "whole"
    """`unchanged`: its code and inputs were as before, so the sketches are the last ones."""
    sampled: int | None = None
    """The rows of a `sample`."""
    gap: str | None = None
    """Why less than the whole was measured, in words."""
    is_rejected: bool = False
    """A gate undid this build."""
    window: str | None = None
    """If the `sampled` rows are all those of the newest day, the column that tells them."""
    digest: str | None = None
    """Of a source or a seed, a few digits of a checksum of what was scanned."""
    load: Load | None = None
    distinct_rows: int | None = None
    """Of a source with no unique column, by the scanned columns other than a loader's times."""

    @property
    def is_rough(self) -> bool:
        """A sample of whole blocks, whose rows were loaded together."""
        return self.sampled is not None and not self.window

    @property
    def scanned(self) -> int:
        """The rows that the sketches describe."""
        return (self.rows if self.sampled is None else self.sampled) or 0


Histories = Mapping[str, Sequence[Measurement]]
"""By node id, oldest first."""


def measurement_of(run_id: str, at: datetime, columns: Mapping[str, Sequence[Any]]) -> Measurement:
    """What the macros would record of a table with these values. None stands for null."""
    rows = len(next(iter(columns.values()), ()))
    return Measurement(run_id, at, rows, {name: sketch_of(values, at) for name, values in columns.items()})


def sketch_of(column: Iterable[Any], at: datetime) -> Sketch:
    values = [value for value in column if value is not None]
    distinct = len(set(values))
    if not values:
        return Sketch("other", 0, 0)
    if isinstance(values[0], date):
        age = (at - _as_time(max(values))).total_seconds()
        far = sum(value.year not in PLAUSIBLE_YEARS for value in values)
        return Sketch(
            "time", len(values), zeros=far, age=exp(size_of(age) / SIZE_STEPS) if age >= 1 else None
        )
    if isinstance(values[0], bool):
        return Sketch("boolean", len(values), zeros=values.count(False))
    if isinstance(values[0], int | float | Decimal):
        sizes = [(size_of(float(value)), float(value)) for value in values if value]
        return Sketch(
            "number",
            len(values),
            distinct if isinstance(values[0], int) else None,
            zeros=len(values) - len(sizes),
            negatives=sum(value < 0 for value in values),
            sizes=sum(size for size, _ in sizes),
            squares=sum(size * size for size, _ in sizes),
            total=sum(copysign(exp(size / SIZE_STEPS), value) for size, value in sizes),
        )
    if distinct > MOST_CATEGORIES:
        return Sketch("text", len(values), distinct)
    places = {value: bucket_of(value) for value in set(values)}
    buckets = [0] * BUCKETS
    for value in values:
        buckets[places[value]] += 1
    return Sketch("text", len(values), distinct, buckets=tuple(buckets))


def size_of(number: float) -> int:
    return floor(log(abs(number)) * SIZE_STEPS + 0.5)


def bucket_of(category: object) -> int:
    """The fifteenth digit is the only one that tells apart 0 to 9, and pairs such as Y and N."""
    return int(md5(str(category).encode(), usedforsecurity=False).hexdigest()[14], BUCKETS)


def _as_time(value: date) -> datetime:
    time = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)
